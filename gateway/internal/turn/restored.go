package turn

import (
	"cmp"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
)

// CloseRestored ends what was under way in a backup, at the first start after
// it has been restored. Going on could repeat actions that have run since.
func (r *Runner) CloseRestored(tx *store.Tx) error {
	if restored, err := tx.TakeRestored(); !restored {
		return err
	}
	busy, err := tx.AllBusy()
	for _, id := range busy {
		if err := r.closeRestored(tx, id); err != nil {
			return err
		}
	}
	return cmp.Or(err, r.Clock.SkipMissed(tx, "it may have run after the backup was made"))
}

func (r *Runner) closeRestored(tx *store.Tx, conversation int64) error {
	c, err := tx.Conversation(conversation)
	if err != nil || c.State == store.Idle {
		return err
	}
	actor, err := tx.Person(c.Actor)
	if err != nil {
		return err
	}
	_, unanswered, err := r.clearAhead(tx, c, store.Person{Name: "ohmo"})
	if err == nil {
		err = r.end(tx, c, unanswered, r.People.Language(actor).T(
			"I have been restored from a backup, in which this was still under way. It may have been done since, so I stopped. Ask again if it was not."))
	}
	return cmp.Or(err, tx.Save(c))
}
