package memory

import (
	"context"
	"database/sql"
	"errors"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
)

// setAside gives up a background job that the gateway keeps crashing on, and moves past the
// messages that it was reading, so that the next background job does not meet them.
func (k *Service) setAside(ctx context.Context, job job) error {
	w := &worker{Service: k, conversation: &store.Conversation{ID: job.Conversation}}
	err := w.update(ctx, func(m Memory) error {
		c := m.Conversation
		c.Memory.Active, c.Memory.Extracted = 0, c.NextSeq
		return k.Outbox.Tell(m.Tx, c, store.Target{To: c.Target.To}, k.People.Language(m.Person).T(
			"⚠️ I kept crashing while updating my notes from this conversation, so I have skipped that. Your messages and notes are kept."))
	})
	if errors.Is(err, sql.ErrNoRows) {
		return nil // Its person has been erased.
	}
	return err
}
