// Package personal gives each person's agent that person's mail and calendars.
package personal

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/agents"
	"github.com/ohmo-dev/ohmo/gateway/internal/feature"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/secrets"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/harness/accounts"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/calendar"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/mail"
	"github.com/ohmo-dev/ohmo/internal/harness/vault"
)

// Service finds a person's accounts in the vault, whose own feature masks and erases them.
type Service struct {
	workspace config.Workspace
	people    people.Directory
	vault     *vault.Vault
}

// New returns a Service.
func New(w config.Workspace, p people.Directory, v *vault.Vault) *Service { return &Service{w, p, v} }

// Register adds the two tools.
func (s *Service) Register(r *feature.Registry) {
	r.AddTools(func(t agents.Turn, tools *agents.Tools) {
		user := s.User(t.Person, t.Conversation.Shared)
		user.Turn = fmt.Sprint(t.Conversation.ID, ".", t.Conversation.TurnSeq)
		mailTool := mail.New(user, s.attachmentsOf(t.Person, t.Conversation.Persona))
		tools.Deferred, tools.Equip = append(tools.Deferred, mailTool, calendar.New(user)), append(tools.Equip, mailTool.Equip)
	})
}

// User returns a person's access to their accounts, in a group or in private.
func (s *Service) User(p store.Person, inGroup bool) accounts.User {
	return accounts.User{Vault: s.vault, Holder: secrets.HolderOf(p), Program: "ohmo", InGroup: inGroup, Zone: func() *time.Location { return s.people.Location(p) }}
}

// attachmentsOf is beside what the person sends in private chats, and is kept, closed and erased with that.
func (s *Service) attachmentsOf(p store.Person, persona string) string {
	if p.Owner {
		return filepath.Join(s.workspace.AttachmentsOf(persona), "mail")
	}
	return filepath.Join(s.workspace.Member(p.ID).Dir, "attachments", "mail")
}

// NewMail is [mail.NewSince] for a person's account that the filter names.
func (s *Service) NewMail(ctx context.Context, p store.Person, inGroup bool, filter mail.Filter, cursor string) (text, next string, _ error) {
	user := s.User(p, inGroup)
	account, err := user.One(vault.Mail, filter.Account)
	if err != nil {
		return "", cursor, err
	}
	text, next, err = mail.NewSince(ctx, account, filter, cursor)
	return text, next, user.Explain(account, err)
}
