package turn

import (
	"cmp"
	"context"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/network/backoff"
)

const (
	// maxRelay is how long after an answer its turn is offered to the replicas, and relayPause the time between offers.
	maxRelay   = 15 * time.Second
	relayPause = 50 * time.Millisecond
)

// PassOn implements [harness.Relay]. A call that has put a question waits on the replica that
// started it, but any replica may take the turn's next job. So the others put the job back.
func (s *session) PassOn(ctx context.Context, callID string) error {
	if !s.db.Shared() {
		return nil
	}
	if recent, err := s.db.Read(ctx).DecidedWithin(s.conversation.ID, callID, maxRelay); err != nil || !recent {
		return err
	}
	if err := backoff.Sleep(ctx, relayPause); err != nil {
		return err
	}
	return cmp.Or(s.commit(ctx, func(tx *store.Tx, c *store.Conversation) error {
		c.Attempts = 0
		return tx.Requeue(c, 0)
	}), errParked)
}
