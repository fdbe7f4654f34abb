package mcp

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/ohmo-dev/ohmo/internal/files/atomicfile"
	"github.com/ohmo-dev/ohmo/internal/files/textfile"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/text/redact"
)

// credentialFile is the path of the file with the servers' credentials.
type credentialFile string

// credentialsByServer is the content of the [credentialFile]. Its JSON form is stored, and stays
// readable.
type credentialsByServer map[string]credentials

type credentials struct {
	// For is the [target] that they were given for. No other gets them.
	For     string            `json:"for"`
	Headers map[string]string `json:"headers,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	Login   login             `json:"oauth,omitzero"`
	// Issuer is the login service that first took the entry's client credentials. No other gets them.
	Issuer string `json:"client_credentials_issuer,omitempty"`
}

// target identifies a server's address or program, without repeating a key in it.
func target(entry settings.MCPServer) string {
	if entry.Type == "stdio" {
		return fmt.Sprintf("%x", sha256.Sum256([]byte(entry.Command)))
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(entry.URL)))
}

func (k credentialsByServer) of(name string, entry settings.MCPServer) credentials {
	if c := k[name]; c.For == target(entry) {
		return c
	}
	return credentials{For: target(entry)}
}

func (v credentialFile) read() (credentialsByServer, error) {
	stored := credentialsByServer{}
	text, err := textfile.Read(string(v))
	if err == nil && strings.TrimSpace(text.Content) != "" && (json.Unmarshal([]byte(text.Content), &stored) != nil || stored == nil) {
		return nil, fmt.Errorf("%s is damaged; repair or delete it", v)
	}
	return stored, err
}

// edit holds a lock against other processes, since a refresh token works only once.
func (v credentialFile) edit(ctx context.Context, change func(credentialsByServer) error) error {
	unlock, err := atomicfile.Lock(ctx, string(v))
	if err != nil {
		return err
	}
	defer unlock()
	stored, err := v.read()
	if err == nil {
		err = change(stored)
	}
	if err != nil {
		return err
	}
	return atomicfile.WriteJSON(string(v), stored)
}

func (s *server) editCredentials(ctx context.Context, change func(*credentials) error) error {
	return s.credentialFile.edit(ctx, func(stored credentialsByServer) error {
		c := stored.of(s.name, s.entry)
		err := change(&c)
		stored[s.name] = c
		return err
	})
}

// Forget removes what is stored for a server, which need not exist any more.
func (p *Pool) Forget(ctx context.Context, name string) (had bool, err error) {
	p.mu.Lock()
	file := credentialFile(p.config.AuthFile)
	p.mu.Unlock()
	if stored, err := file.read(); err != nil || stored[name].For == "" {
		return false, err
	}
	defer p.resync()
	return true, file.edit(ctx, func(stored credentialsByServer) error {
		delete(stored, name)
		return nil
	})
}

func (c credentials) secrets() []string {
	secrets := slices.AppendSeq([]string{c.Login.Access, c.Login.Refresh, c.Login.ClientSecret}, maps.Values(c.Env))
	for _, value := range c.Headers {
		secrets = append(secrets, withoutScheme(value))
	}
	return secrets
}

var (
	credentialName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(^|[_-])(auth|authorization|cookie|credentials?|pat|key|apikey|token|secret|password|passwd)($|[_-])`)
	})
	scheme = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^(bearer|basic|token) +`) })
)

func withoutScheme(value string) string { return scheme().ReplaceAllString(value, "") }

// secretsOf returns the values in an entry that are named like credentials.
func secretsOf(entry settings.MCPServer) []string {
	secrets, query := []string{entry.OAuth.ClientSecret}, map[string]string{}
	if address, err := url.Parse(entry.URL); err == nil {
		secrets = append(secrets, redact.InURL(entry.URL)...)
		for name := range address.Query() {
			query[name] = address.Query().Get(name)
		}
	}
	for _, table := range []map[string]string{entry.Env, entry.Headers, query} {
		for name, value := range table {
			if credentialName().MatchString(name) && !filepath.IsAbs(value) {
				secrets = append(secrets, withoutScheme(value))
			}
		}
	}
	return secrets
}
