package turn

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

const (
	// maxOutage is how long a turn waits for a model.
	maxOutage = 24 * time.Hour
	// Between these bounds, a turn pauses for a quarter of the time that it has waited so far.
	minOutagePause = 3 * time.Second
	maxOutagePause = 5 * time.Minute
	// maxFetchWait is how long it waits for an attachment, which holds up the messages behind it.
	maxFetchWait = 10 * time.Minute
	// lateAfter is the wait beyond which a job's result says that it is late.
	lateAfter = 2 * time.Minute
)

// waitOut puts the turn to sleep in the database until its next try, or ends it
// if the model has been away for too long.
func (s *session) waitOut(ctx context.Context, outage harness.Outage) error {
	s.modelFailure.Store(outage.Failure.Advice)
	if outage.Failure.RetryAfter > maxOutage {
		return s.Exhausted(ctx, outage.Failure)
	}
	err := s.commit(ctx, func(tx *store.Tx, c *store.Conversation) error {
		if err := s.outbox.RemovePreview(tx, c); err != nil {
			return err
		}
		if c.Outage == nil {
			if err := s.announceOutage(tx, c, outage.Failure.Advice); err != nil {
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
		return sleep(tx, c, max(pauseAfter(waited), outage.Failure.RetryAfter))
	})
	return cmp.Or(err, errParked)
}

func (s *session) announceOutage(tx *store.Tx, c *store.Conversation, cause string) error {
	switch t := s.place.Task; {
	case t == nil:
		return s.outbox.Tell(tx, c, c.Target, s.T("⏳ %s Your answer will follow when the model is back, within a day. /stop cancels that.", cause))
	case !t.Quiet && (t.Source == store.FromSchedule || t.Source == store.FromTrigger):
		return s.outbox.Tell(tx, c, c.Target, s.T("⏳ %s The result of **%s** will follow when the model is back.", cause, md.Text(t.Description)))
	}
	return nil
}

// waitToFetch is waitOut for an attachment. A failure that passes at the first further try goes unmentioned.
func (s *session) waitToFetch(ctx context.Context, waited time.Duration, cause error) error {
	s.log.Warn("an attachment cannot be had yet", "turn", turnID(s.conversation), "error", cause)
	return cmp.Or(s.commit(ctx, func(tx *store.Tx, c *store.Conversation) (err error) {
		if c.Outage == nil && waited > minOutagePause {
			c.Outage = &store.Outage{}
			err = s.outbox.Tell(tx, c, c.Target, s.T("⏳ I cannot get at your attachment yet. I will keep trying for ten minutes; /stop cancels that."))
		}
		return errors.Join(err, sleep(tx, c, pauseAfter(waited)))
	}), errParked)
}

func pauseAfter(waited time.Duration) time.Duration {
	return max(min(waited/4, maxOutagePause), minOutagePause)
}

func sleep(tx *store.Tx, c *store.Conversation, pause time.Duration) error {
	c.Attempts = 0
	return tx.WakeAt(c, tx.Now().Add(pause))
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
