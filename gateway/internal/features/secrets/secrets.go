// Package secrets gives each person's agent that person's stored secrets, and lets it ask for one
// through a link that it never sees.
package secrets

import (
	"errors"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/agents"
	"github.com/ohmo-dev/ohmo/gateway/internal/commands"
	"github.com/ohmo-dev/ohmo/gateway/internal/feature"
	"github.com/ohmo-dev/ohmo/gateway/internal/outbox"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/harness/vault"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
	"github.com/ohmo-dev/ohmo/internal/text/redact"
)

// Service keeps the secrets in the workspace, which all replicas share.
type Service struct {
	*vault.Vault
	people people.Directory
	outbox *outbox.Outbox
	masked *redact.Secrets
	// address is where this gateway serves HTTP, or "" if it does not.
	address func() string
}

// New returns a Service, which adds the owner's values to masked.
func New(w config.Workspace, p people.Directory, o *outbox.Outbox, masked *redact.Secrets, address func() string) *Service {
	return &Service{vault.Open(w.SecretsDir()), p, o, masked, address}
}

// HolderOf returns a person's name in the vault.
func HolderOf(p store.Person) string {
	if p.Owner {
		return vault.Owner
	}
	return p.ID
}

// Register adds /secret and the tool, and equips every agent.
func (s *Service) Register(r *feature.Registry) {
	r.Commands = append(r.Commands, s.commands)
	r.Started = append(r.Started, func(*store.Tx) error {
		s.masked.Add(s.Values(vault.Owner)...)
		return s.Create()
	})
	r.Turn.Restored = append(r.Turn.Restored, removeLinks)
	r.AddTools(func(t agents.Turn, tools *agents.Tools) {
		tools.Deferred = append(tools.Deferred, s.Tool(HolderOf(t.Person), s.ask(t)))
		tools.Equip = append(tools.Equip, func(a *harness.Agent) { s.equip(a, t.Person) })
	})
}

func (s *Service) equip(a *harness.Agent, p store.Person) {
	s.masked.Add(s.Values(vault.Owner)...)
	if p.Owner {
		a.Secret = s.Lookup(vault.Owner, s.masked.Add)
		return
	}
	// A member's values are masked only for their own agent. Masked everywhere, one could be
	// chosen so as to hide part of a command in the prompt that the owner is shown.
	own, common := new(redact.Secrets), a.Redact
	own.Add(s.Values(p.ID)...)
	a.Secret, a.Redact = s.Lookup(p.ID, own.Add), func(text string) string { return own.Remove(common(text)) }
}

func (s *Service) commands(l lang.Lang) []commands.Handler {
	return []commands.Handler{slash.Handle(s.command, slash.Command{Name: "secret", Usage: "[remove NAME]", Description: l.T("List your secrets' names, or delete one")})}
}

func (s *Service) command(r *commands.Request) (string, error) {
	holder := HolderOf(r.Sender)
	switch {
	case r.Verb == "remove" && r.Rest != "":
		if err := s.Remove(holder, r.Rest); err != nil {
			return md.Text(Explain(r.Lang, err)), nil
		}
		return r.T("Removed the secret %s.", md.Code(r.Rest)), nil
	case r.Verb != "" && r.Verb != "list":
		return r.T("Never type a secret in a chat; if you have, delete the message and replace the secret. Tell me what it is for, and I will send you a link to enter it."), nil
	}
	secrets, err := s.Of(holder)
	if err != nil {
		return md.Text(err.Error()), nil // Trying the message again would not mend the file.
	}
	if len(secrets) == 0 {
		return r.T("You have no secrets. When a task needs one, I will send you a link to enter it."), nil
	}
	var lines []string
	for _, secret := range secrets {
		lines = append(lines, "- "+md.Code(secret.Name)+": "+md.Code(strings.Join(secret.Hosts, ", ")))
	}
	return strings.Join(lines, "\n"), nil
}

// Explain words an error of the vault in the reader's language, if it is a refusal.
func Explain(l lang.Lang, err error) string {
	if refusal, ok := errors.AsType[vault.Refusal](err); ok {
		err = refusal.Reason
	}
	return l.Explain(err)
}
