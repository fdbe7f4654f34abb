package sandbox

import (
	"cmp"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/ohmo-dev/ohmo/internal/harness/exec/proxy"
)

// swapsSecrets reports whether the command has placeholders, for which the proxy puts in values.
func (j *job) swapsSecrets() bool { return len(j.secrets) > 0 && !j.reveal }

func (j *job) giveSecrets() {
	for _, secret := range j.secrets {
		if j.reveal {
			j.setenv(secret.Value, secret.Name)
		} else {
			j.setenv(proxy.Placeholder(secret), secret.Name)
		}
	}
}

// trustVariables each name a file of authorities. Most programs then trust no others.
var trustVariables = []string{
	"SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS", "npm_config_cafile", "REQUESTS_CA_BUNDLE", "PIP_CERT", "CARGO_HTTP_CAINFO", "AWS_CA_BUNDLE",
}

// systemAuthorities are where Debian, Fedora, openSUSE and macOS keep theirs.
var systemAuthorities = []string{"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}

// trustAuthority has the command trust its session's authority, beside those that it trusted before.
func (j *job) trustAuthority() error {
	var files []string
	for _, name := range trustVariables {
		files = append(files, j.getenv(name))
	}
	if i := slices.IndexFunc(systemAuthorities, exists); i >= 0 {
		files = append(files, cmp.Or(files[0], systemAuthorities[i]))
	}
	slices.Sort(files)
	bundle := j.session.Certificate()
	for _, file := range slices.Compact(files) {
		rest, _ := os.ReadFile(file) // A program would have found nothing in it either.
		// Such a file may hold a key too.
		for block, rest := pem.Decode(rest); block != nil; block, rest = pem.Decode(rest) {
			if block.Type == "CERTIFICATE" {
				bundle = append(bundle, pem.EncodeToMemory(block)...)
			}
		}
	}
	var err error
	j.certificates, err = j.scratchFolder("")
	file, wgetrc := filepath.Join(j.certificates, "authorities.pem"), filepath.Join(j.certificates, "wgetrc")
	if err == nil {
		err = errors.Join(os.WriteFile(file, bundle, 0o600), os.WriteFile(wgetrc, []byte("ca_certificate = "+file+"\n"), 0o600))
	}
	if err != nil {
		return fmt.Errorf("cannot write the certificates for the secrets' hosts: %w", err)
	}
	j.setenv(file, trustVariables...)
	j.setenv(wgetrc, "WGETRC")
	return nil
}
