// Package browsing gives each person's agent a browser with that person's own profile.
package browsing

import (
	"cmp"
	"errors"
	"strconv"

	"github.com/ohmo-dev/ohmo/gateway/internal/agents"
	"github.com/ohmo-dev/ohmo/gateway/internal/feature"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/browser"
	"github.com/ohmo-dev/ohmo/internal/harness/vault"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

var errInGroup = errors.New("the browser holds the user's own sign-ins, so it is closed in groups; use web_fetch, or ask them to write to you in private")

// Service keeps the profiles in the workspace, which all replicas share.
type Service struct {
	*browser.Pool
	config *config.Config
	vault  *vault.Vault
	// address is where this gateway serves HTTP, or "" if it does not.
	address func() string
}

// New returns a Service, which starts nothing.
func New(w config.Workspace, c *config.Config, factory *agents.Factory, secrets *vault.Vault, address func() string) *Service {
	pool := browser.NewPool(w.SecretsDir(), func() (browser.Config, error) {
		setup, err := factory.Setup()
		if err != nil {
			return browser.Config{}, err
		}
		return browser.Config{Web: setup.Settings.Web(), DeniedTools: setup.Settings.Permission.DeniedTools}, nil
	})
	return &Service{pool, c, secrets, address}
}

// ProfileOf returns the name of a person's profile.
func ProfileOf(p store.Person) string {
	if p.Owner {
		return browser.Owner
	}
	return p.ID
}

// Register adds the tool.
func (s *Service) Register(r *feature.Registry) {
	r.Stopped = append(r.Stopped, s.Close)
	r.AddTools(func(t agents.Turn, tools *agents.Tools) {
		session := &browser.Session{Pool: s.Pool, Profile: ProfileOf(t.Person), Window: strconv.FormatInt(t.Conversation.ID, 10)}
		if session.HandOver = s.handOver(t.Person, session.Window); t.Conversation.Shared {
			session.Closed = errInGroup
		}
		tools.Deferred = append(tools.Deferred, session.Tool())
		tools.Equip = append(tools.Equip, func(a *harness.Agent) { session.Agent = a })
	})
}

func (s *Service) handOver(p store.Person, window string) func(lang.Lang) (string, error) {
	return func(l lang.Lang) (string, error) {
		switch {
		case s.address() == "":
			return "", errors.New("taking over the page needs the console, which `ohmo gateway start` serves; for a one-time code, ask the user for it and type it")
		case !p.Owner:
			return l.T("The owner can take over the page in the console, under Browser."), nil
		}
		link := cmp.Or(s.config.HTTP.PublicURL, "http://"+s.address()) + "/#/browser/" + window
		return l.T("Take over the page in the console, and then tell me here: %s", link), nil
	}
}

// Live returns a page for the console to show and work.
func (s *Service) Live(page browser.Page) *browser.Session {
	holder := page.Profile
	if holder == browser.Owner {
		holder = vault.Owner
	}
	// Bringing the page back may type a secret again.
	agent := &harness.Agent{Secret: s.vault.Lookup(holder, func(...string) {})}
	return &browser.Session{Pool: s.Pool, Profile: page.Profile, Window: page.Window, Agent: agent}
}
