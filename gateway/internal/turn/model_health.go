package turn

import (
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// ModelFailure returns why this replica's latest call of a model failed, or "" if it did not.
func (r *Runner) ModelFailure() string {
	cause, _ := r.modelFailure.Load().(string)
	return cause
}

// ModelWorks withdraws the failure, once a trial of the model has passed.
func (r *Runner) ModelWorks() { r.modelFailure.Store("") }

// noteModel follows the entries that a turn has stored together.
func (r *Runner) noteModel(tx *store.Tx, c *store.Conversation, entries []harness.Entry) error {
	switch e := entries[0]; {
	case e.Kind == harness.AssistantEntry && !e.Direct:
		r.modelFailure.Store("")
	// A refusal of one message's content comes after the marks that set the message aside.
	case e.Ending == harness.ModelFailed:
		r.modelFailure.Store(e.Text)
		return r.tellOwnerOfModel(tx, c, e.Text)
	}
	return nil
}

// tellOwnerOfModel passes on, once a day, a failure that only the owner can put right and would not see.
func (r *Runner) tellOwnerOfModel(tx *store.Tx, c *store.Conversation, cause string) error {
	owner, err := tx.Owner()
	if owner == nil || !owner.Met {
		return err
	}
	if t, err := tx.TaskOf(c); err != nil || c.Actor == owner.ID && (t == nil || !t.Quiet) {
		return err
	}
	if first, err := tx.FirstSight("model-failure:" + tx.Now().UTC().Format(time.DateOnly)); !first {
		return err
	}
	to, err := r.people.ReachNow(tx, *owner)
	if err != nil {
		return err
	}
	return r.outbox.Say(tx, store.Target{To: to}, r.people.Language(*owner).T("⚠️ The model has failed for someone else, or in the background:")+"\n\n"+md.Lines(cause))
}
