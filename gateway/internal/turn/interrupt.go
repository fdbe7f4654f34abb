package turn

import (
	"cmp"
	"context"
	"slices"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// clearAhead withdraws a conversation's open request, and empties its inbox.
func (r *Runner) clearAhead(tx *store.Tx, c *store.Conversation, by store.Person) (waiting []store.Item, unanswered []harness.Entry, err error) {
	if err := r.withdraw(tx, c, by); err != nil {
		return nil, nil, err
	}
	if waiting, err = tx.Inbox(c.ID); err == nil {
		unanswered, err = take(tx, c, waiting)
	}
	return waiting, unanswered, err
}

// withdraw closes a conversation's open request, if it has one.
func (r *Runner) withdraw(tx *store.Tx, c *store.Conversation, by store.Person) error {
	if c.State != store.Parked {
		return nil
	}
	a, err := tx.OpenApproval(c)
	if err != nil {
		return err
	}
	a.Ruling = store.Withdrawn
	return r.approvals.Close(tx, a, by)
}

// Restart hands a running turn to a new job, which sees the conversation afresh.
// The caller saves c.
func (r *Runner) Restart(tx *store.Tx, c *store.Conversation) error {
	if c.State != store.Running {
		return nil
	}
	job := store.TurnJob{Conversation: c.ID, Epoch: c.Epoch}
	tx.AfterCommit(func() { r.cancel(job) })
	return tx.Wake(c)
}

// GiveWay ends a locked conversation's running turn in favour of a new message,
// whose answer stands for both. The caller saves c.
func (r *Runner) GiveWay(tx *store.Tx, c *store.Conversation) error {
	closing, err := r.fence(tx, c, nil, "Interrupted by the user's next message.")
	if err != nil {
		return err
	}
	if err := tx.Append(c, closing...); err != nil {
		return err
	}
	if err := r.outbox.RemovePreview(tx, c); err != nil {
		return err
	}
	return tx.EndTurn(c)
}

// Expire denies an approval that nobody answered. Its turn ends there, or the
// model could ask again every week.
func (r *Runner) Expire(ctx context.Context, job store.ExpiryJob) error {
	return r.db.Update(ctx, func(tx *store.Tx) error {
		a, c, err := tx.LockApproval(job.Approval)
		if err != nil || a == nil || a.Ruling != store.Undecided {
			return err
		}
		if job.Renewed {
			return r.approvals.Release(tx, a.Token)
		}
		a.Ruling = store.Expired
		if err := r.approvals.Close(tx, *a, store.Person{}); err != nil {
			return err
		}
		requester, err := tx.Person(c.Actor)
		if err != nil {
			return err
		}
		notice := r.people.Language(requester).T("Nobody answered my request in time, so I took it as denied and stopped.")
		if err := r.end(tx, c, nil, notice); err != nil {
			return err
		}
		return tx.Save(c)
	})
}

// end closes the turn from outside the harness, with a notice to the chat.
func (r *Runner) end(tx *store.Tx, c *store.Conversation, unanswered []harness.Entry, notice string) error {
	closing, err := r.fence(tx, c, unanswered, notice)
	if err != nil {
		return err
	}
	return r.record(tx, c, lang.English, closing) // the notice is already in the reader's language
}

// fence returns the entries that close the turn, and cancels its job once they
// are committed. A job on another replica learns of it from CancelFenced.
func (r *Runner) fence(tx *store.Tx, c *store.Conversation, unanswered []harness.Entry, notice string) ([]harness.Entry, error) {
	turn, err := tx.Entries(c.ID, c.TurnSeq)
	if err != nil {
		return nil, err
	}
	unanswered = slices.DeleteFunc(unanswered, func(e harness.Entry) bool { return e.Kind != harness.UserEntry })
	for i, e := range unanswered {
		unanswered[i].Text = cmp.Or(e.Text, "[An attachment that was not fetched.]")
	}
	job := store.TurnJob{Conversation: c.ID, Epoch: c.Epoch}
	tx.AfterCommit(func() { r.cancel(job) })
	return harness.Interrupt(turn, unanswered, notice), nil
}
