// Package kit gives an agent what `oh` has: ohmo's tools, and the user's rules,
// sandbox, instructions, skills, hooks, plugins and MCP servers.
package kit

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/login"
	"github.com/ohmo-dev/ohmo/internal/harness/loader"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/browser"
	"github.com/ohmo-dev/ohmo/internal/harness/vault"
	"github.com/ohmo-dev/ohmo/internal/text/redact"
)

// Equip adds all that to an agent whose Dir is set, as the user's files are now.
// It keeps the agent's tools, prompt and closed paths. It replaces Policy.Rules,
// Environ, Redact, Secret, Hooks, MoreTools and Sizes, so change those afterwards. stop
// ends the programs that it has started.
func Equip(a *harness.Agent) (stop func(), err error) {
	if !filepath.IsAbs(a.Dir) {
		return nil, errors.New("set the agent's Dir to the full path of its working folder")
	}
	s, err := settings.LoadUsual()
	if err != nil {
		return nil, err
	}
	if a.Policy.Home, err = os.UserHomeDir(); err != nil {
		return nil, err
	}
	secrets := &redact.Secrets{}
	secrets.Add(slices.Concat(s.Secrets(), login.Secrets(s), redact.InEnviron(os.Environ()))...)
	a.Environ, a.Redact = secrets.Scrub(os.Environ()), secrets.Remove
	a.Policy.Rules, a.Policy.Closed = s.Permission, slices.Concat(a.Policy.Closed, s.SecretPaths())
	if config, enabled := s.Sandbox(nil); enabled {
		if a.OutputDir != "" {
			// The harness writes there, and would follow a link that a command had left.
			config.Filesystem.DenyWrite = append(slices.Clip(config.Filesystem.DenyWrite), a.OutputDir)
		}
		a.Sandbox = config
	}
	stored := vault.Open(settings.SecretsDir(s.Dir()))
	secrets.Add(stored.Values(vault.Owner)...)
	a.Secret = stored.Lookup(vault.Owner, secrets.Add)
	k := loader.New(loader.Options{Secrets: secrets.Add})
	k.Configure(s, a.Environ)
	k.StartMCP(nil)
	browsers := browser.NewPool(settings.SecretsDir(s.Dir()), func() (browser.Config, error) {
		return browser.Config{Web: s.Web(), DeniedTools: a.Policy.DeniedTools}, nil
	})
	browsing := &browser.Session{Pool: browsers, Profile: browser.Owner, Window: rand.Text(), Agent: a}
	k.At(loader.Place{Dir: a.Dir, Resolve: a.Policy.Resolver(a.Dir), Deferred: []tool.Tool{stored.Tool(vault.Owner, vault.AskToRun("oh")), browsing.Tool()}}).Equip(a)
	return func() {
		browsers.Close()
		k.Close()
	}, nil
}
