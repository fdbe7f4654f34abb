// Package redact keeps known secrets out of text, logs and child processes.
package redact

import (
	"cmp"
	"io"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// Mask stands in for a secret.
const Mask = "[redacted]"

// Secrets is a growing set of secret values. The zero value is empty and ready
// for concurrent use.
type Secrets struct {
	mu     sync.RWMutex
	values []string // longest first, so that no secret leaves the tail of another
}

// Add remembers values. Placeholders such as "none" or "postgres" are left out,
// since masking them would garble ordinary text.
func (s *Secrets) Add(values ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, v := range values {
		if v = strings.TrimSpace(v); !placeholder(v) && !slices.Contains(s.values, v) {
			s.values = append(s.values, v)
		}
	}
	slices.SortFunc(s.values, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
}

func placeholder(v string) bool {
	isWord := !strings.ContainsFunc(v, func(r rune) bool { return !unicode.IsLower(r) })
	return len(v) < 6 || isWord && len(v) < 16
}

// Remove masks every secret in text.
func (s *Secrets) Remove(text string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, v := range s.values {
		text = strings.ReplaceAll(text, v, Mask)
	}
	return text
}

// RemoveSoFar is Remove for text that is still growing: it also holds back an
// ending that may turn out to be the start of a secret.
func (s *Secrets) RemoveSoFar(text string) string {
	text = s.Remove(text)
	s.mu.RLock()
	defer s.mu.RUnlock()
	held := 0
	for _, v := range s.values {
		for n := min(len(v)-1, len(text)); n > held; n-- {
			if strings.HasSuffix(text, v[:n]) {
				held = n
			}
		}
	}
	return text[:len(text)-held]
}

// Writer masks secrets in each write to w, which suits a logger's whole lines.
func (s *Secrets) Writer(w io.Writer) io.Writer { return writer{s, w} }

type writer struct {
	secrets *Secrets
	out     io.Writer
}

func (w writer) Write(p []byte) (int, error) {
	_, err := io.WriteString(w.out, w.secrets.Remove(string(p)))
	return len(p), err
}

// Unwrap returns the writer beneath, so that a caller can tell a terminal from a file.
func (w writer) Unwrap() io.Writer { return w.out }

var linkCode = regexp.MustCompile(`(/secret#|/#code=)[A-Z2-7]{26}`)

// LinkCodes masks the codes of the links that take a secret, or sign in to the console.
func LinkCodes(text string) string { return linkCode.ReplaceAllString(text, "${1}"+Mask) }

var secretName = regexp.MustCompile(`(?i)(^|_)(API_?KEY|ACCESS_KEY|PRIVATE_KEY|RECOVERY_KEY|TOKEN|SECRET|PASSWD)(_|$)|PASSWORD|^OHMO_DATABASE_URL$`)

// Scrub returns environ without the variables that hold a known secret or are
// named like one.
func (s *Secrets) Scrub(environ []string) []string {
	return slices.DeleteFunc(slices.Clone(environ), func(pair string) bool {
		name, value, _ := strings.Cut(pair, "=")
		return secretName.MatchString(name) || s.Remove(value) != value
	})
}

// InEnviron returns the values of the variables that are named like secrets.
func InEnviron(environ []string) []string {
	var values []string
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		if secretName.MatchString(name) && !strings.HasPrefix(value, "/") {
			values = append(values, value)
		}
	}
	return values
}

// InURL returns the password in a URL, as written and decoded.
func InURL(address string) []string {
	u, err := url.Parse(address)
	if err != nil {
		return []string{address}
	}
	password, ok := u.User.Password()
	if !ok {
		return u.Query()["password"]
	}
	_, written, _ := strings.Cut(u.User.String(), ":")
	return []string{password, written}
}
