package turn

import (
	"context"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
)

const (
	// maxOutage is how long a turn waits for a model.
	maxOutage = 24 * time.Hour
	// Between these bounds, a turn pauses for a quarter of the time that it has waited so far.
	minOutagePause = 3 * time.Second
	maxOutagePause = 5 * time.Minute
	// lateAfter is the wait beyond which a job's result says that it is late.
	lateAfter = 2 * time.Minute
)

// waitOut puts the turn to sleep in the database until its next try, or ends it
// if the model has been away for too long.
func (s *session) waitOut(ctx context.Context, outage harness.Outage) error {
	if outage.Failure.RetryAfter > maxOutage {
		return s.Exhausted(ctx, outage.Failure)
	}
	err := s.commit(ctx, func(tx *store.Tx, c *store.Conversation) error {
		if err := s.outbox.RemovePreview(tx, c); err != nil {
			return err
		}
		if c.Outage == nil && !c.Background {
			err := s.outbox.Tell(tx, c, c.Target, s.T("⏳ %s Your answer will follow when the model is back, within a day. /stop cancels that.", outage.Failure.Advice))
			if err != nil {
				return err
			}
		}
		if c.Outage == nil || c.Outage.Since.IsZero() {
			c.Outage = &store.Outage{Since: tx.Now()}
		}
		waited := tx.Now().Sub(c.Outage.Since)
		if err := noteOutage(tx, c, waited); err != nil {
			return err
		}
		if waited >= maxOutage {
			return s.abandon(tx, c, s.T("The model has not come back within a day, so I have stopped waiting. %s", outage.Notice))
		}
		c.Attempts = 0
		return tx.WakeAt(c, tx.Now().Add(max(min(waited/4, maxOutagePause), minOutagePause, outage.Failure.RetryAfter)))
	})
	if err != nil {
		return err
	}
	return errParked
}

// noteOutage records in a conversation's task, if it has one, why it is late or has failed.
func noteOutage(tx *store.Tx, c *store.Conversation, waited time.Duration) error {
	t, err := tx.TaskOf(c)
	if t == nil || waited < lateAfter {
		return err
	}
	if t.ModelDown = waited >= maxOutage; t.Late.IsZero() {
		t.Late = c.Outage.Since
	}
	return tx.SaveTask(t)
}
