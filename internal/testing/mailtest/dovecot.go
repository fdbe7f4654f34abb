// Package mailtest gives tests mailboxes on a real Dovecot, each with a stand-in for its SMTP server.
// The package's TestMain must call [daemon.StopAll].
package mailtest

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"math/big"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"time"

	"github.com/ohmo-dev/ohmo/internal/testing/daemon"
)

// Password is that of every mailbox.
const Password = "mail-Pass-7c41e9"

// Host is the name in the servers' certificate. Only a test's own dialer leads it to them.
const Host = "mail.test"

const configuration = `
base_dir = %[1]s/run
state_dir = %[1]s/state
log_path = %[1]s/log
protocols = imap
listen = 127.0.0.1
default_internal_user = %[2]s
default_login_user = %[2]s
default_internal_group = %[3]s
first_valid_uid = 1
mail_location = maildir:~/Maildir
mail_fsync = never
mail_max_userip_connections = 100
auth_failure_delay = 0
imap_id_log = *
ssl_cert = <%[1]s/cert.pem
ssl_key = <%[1]s/key.pem
passdb {
  driver = static
  args = password=%[4]s
}
userdb {
  driver = static
  args = uid=%[2]s gid=%[3]s home=%[1]s/mail/%%u
}
namespace inbox {
  inbox = yes
  separator = /
  mailbox "Sent Messages" {
    auto = create
    special_use = \Sent
  }
  mailbox Drafts {
    auto = create
  }
  mailbox Bin {
    auto = create
    special_use = \Trash
  }
}
service anvil {
  chroot =
  unix_listener anvil-auth-penalty {
    mode = 0
  }
}
service imap-login {
  chroot =
  service_count = 0
  inet_listener imap {
    port = %[5]d
  }
  inet_listener imaps {
    port = %[6]d
  }
}
`

var (
	dovecot     = daemon.Daemon{Program: "dovecot", Ports: 2, Prepare: prepare}
	certificate tls.Certificate
)

func prepare(dir string, ports []int) ([]string, error) {
	runsAs, err := user.LookupId(strconv.Itoa(daemon.UID()))
	if err != nil {
		return nil, err
	}
	group, err := user.LookupGroupId(runsAs.Gid)
	if err != nil {
		return nil, err
	}
	file := filepath.Join(dir, "dovecot.conf")
	text := fmt.Sprintf(configuration, dir, runsAs.Username, group.Name, Password, ports[0], ports[1])
	return []string{"-F", "-c", file}, errors.Join(os.WriteFile(file, []byte(text), 0o600), os.Mkdir(filepath.Join(dir, "mail"), 0o700), writeCertificate(dir))
}

func writeCertificate(dir string) error {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return err
	}
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), DNSNames: []string{Host, "imap.163.com"}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
	}
	signed, signErr := x509.CreateCertificate(rand.Reader, template, template, public, private)
	key, keyErr := x509.MarshalPKCS8PrivateKey(private)
	certPEM, keyPEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})
	certificate, err = tls.X509KeyPair(certPEM, keyPEM)
	return errors.Join(signErr, keyErr, err, os.WriteFile(filepath.Join(dir, "cert.pem"), certPEM, 0o600), os.WriteFile(filepath.Join(dir, "key.pem"), keyPEM, 0o600))
}

// Roots trusts the servers' certificate. It is for use after [New].
func Roots() *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AddCert(certificate.Leaf)
	return pool
}
