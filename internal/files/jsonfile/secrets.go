package jsonfile

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/ohmo-dev/ohmo/internal/files/textfile"
	"github.com/ohmo-dev/ohmo/internal/text/redact"
	"github.com/ohmo-dev/ohmo/internal/text/suggest"
)

var secretName = regexp.MustCompile(`(?i)(token|secret|password|passwd|authorization|cookie|(api|access|encrypt|private|recovery|secret)[_-]?key)$`)

// isSecret reports whether a key of this name holds a credential. It goes by
// the name so as to cover keys that this version does not know, and misspelt ones.
func isSecret(name string) bool {
	_, misspelt := suggest.Nearest(name, []string{"token", "bot_token", "app_token", "api_key", "app_secret"})
	return misspelt || secretName.MatchString(name)
}

// Secrets returns every credential in the file, passwords in URLs included,
// with variables filled in.
func (f *File) Secrets() []string {
	var secrets []string
	if f.below != nil {
		secrets = f.below.Secrets()
	}
	eachString(&f.root, "", func(name string, _ *hujson.Value, text string) {
		text, _ = expand(text)
		secrets = append(secrets, secretsIn(name, text)...)
	})
	return secrets
}

func secretsIn(name, text string) []string {
	switch text = textfile.Trim(text); {
	case text == "":
		return nil
	case isSecret(name) && strings.HasPrefix(text, "Bearer "):
		return []string{strings.TrimPrefix(text, "Bearer ")}
	case isSecret(name):
		return []string{text}
	case strings.EqualFold(name, "proxy"), strings.HasSuffix(strings.ToLower(name), "url"):
		return Passwords(text)
	}
	return nil
}

var writtenPassword = regexp.MustCompile(`://[^/:]*:([^/]*)@`)

// Passwords returns the password in an address, which may lack its scheme.
func Passwords(address string) []string {
	if address = strings.TrimSpace(address); !strings.Contains(address, "://") {
		address = "http://" + address
	}
	found := redact.InURL(address)
	if len(found) == 1 && found[0] == address {
		// It does not parse, so any part of it may be the password.
		_, found[0], _ = strings.Cut(address, "://")
	} else if written := writtenPassword.FindStringSubmatch(address); written != nil {
		found = append(found, written[1]) // Its escapes may be unusual ones.
	}
	return slices.DeleteFunc(found, func(password string) bool { return password == "" })
}

// mask hides the credentials in v. A bare ${VAR} gives nothing away, and stays.
func mask(v *hujson.Value, name string) {
	eachString(v, name, func(name string, at *hujson.Value, text string) {
		// A reference would make an address unparsable, and all of it would be hidden.
		for _, secret := range secretsIn(name, reference.ReplaceAllString(text, "")) {
			if !strings.Contains(text, secret) && reference.MatchString(text) {
				secret = text // It is in pieces around a reference.
			}
			text = strings.ReplaceAll(text, secret, redact.Mask)
		}
		at.Value = hujson.String(text)
	})
}

// eachString visits the strings in v, each with the name of the nearest key.
func eachString(v *hujson.Value, name string, visit func(name string, at *hujson.Value, text string)) {
	switch inner := v.Value.(type) {
	case *hujson.Object:
		for i, m := range inner.Members {
			eachString(&inner.Members[i].Value, nameOf(m), visit)
		}
	case *hujson.Array:
		for i := range inner.Elements {
			eachString(&inner.Elements[i], name, visit)
		}
	case hujson.Literal:
		if inner.Kind() == '"' || inner.Kind() == '0' && isSecret(name) {
			visit(name, v, inner.String())
		}
	}
}
