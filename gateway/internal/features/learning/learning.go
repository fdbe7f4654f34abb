// Package learning offers to keep a procedure as a skill, after a long task or a correction.
//
// A turn's answer only notes that it may be worth it. Once the conversation is quiet a job asks a model for the
// text, and stores that with the offer. The tap keeps what is stored. Each step is one transaction on a [Lesson].
package learning

import (
	"context"
	"log/slog"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/agents"
	"github.com/ohmo-dev/ohmo/gateway/internal/commands"
	"github.com/ohmo-dev/ohmo/gateway/internal/feature"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/ledger"
	"github.com/ohmo-dev/ohmo/gateway/internal/jobs"
	"github.com/ohmo-dev/ohmo/gateway/internal/outbox"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/redact"
)

const (
	day = 24 * time.Hour
	// offerLifetime is how long an offer waits for its tap.
	offerLifetime = 7 * day
)

// Service learns for every person.
type Service struct {
	db      *store.DB
	people  people.Directory
	agents  *agents.Factory
	ledger  *ledger.Ledger
	outbox  *outbox.Outbox
	secrets *redact.Secrets
	log     *slog.Logger
}

// New returns a Service.
func New(db *store.DB, directory people.Directory, factory *agents.Factory, budget *ledger.Ledger, out *outbox.Outbox, secrets *redact.Secrets, log *slog.Logger) *Service {
	return &Service{db, directory, factory, budget, out, secrets, log}
}

// Register adds the learned skills, /learned, and the hook, job and buttons of an offer.
func (s *Service) Register(r *feature.Registry) {
	r.Learned = InUse
	r.Turn.Answered, r.Buttons[button] = append(r.Turn.Answered, s.noteTurn), s.click
	jobs.HandleOrGiveUp(r.Jobs, s.review, func(ctx context.Context, j job) error {
		return s.db.Update(ctx, func(tx *store.Tx) error {
			return tx.Exec(`DELETE FROM lessons WHERE id = $1 AND state = $2`, j.Lesson, Noted)
		})
	})
	r.Commands = append(r.Commands, func(l lang.Lang) []commands.Handler {
		return []commands.Handler{slash.Handle(commands.InConversation(serve), slash.Command{
			Name: "learned", Usage: "[NAME|undo NAME|remove NAME]", Description: l.T("Show the skills that you have taught me, or take one back"),
		})}
	})
	r.Pruned = append(r.Pruned, func(tx *store.Tx) error {
		return tx.Exec(`DELETE FROM lessons WHERE state <> $1 AND changed_at < $2`, Kept, tx.Now().Add(-offerLifetime).UnixMilli())
	})
	r.Linked = append(r.Linked, func(tx *store.Tx, p, former store.Person) (string, error) {
		return "", tx.Exec(`UPDATE lessons SET person_id = $1 WHERE person_id = $2`, p.ID, former.ID)
	})
}
