package turn

import (
	"cmp"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// CloseRestored ends what was under way in a backup, at the first start after
// it has been restored. Going on could repeat actions that have run since.
func (r *Runner) CloseRestored(tx *store.Tx) error {
	if restored, err := tx.TakeRestored(); !restored {
		return err
	}
	if err := r.holdUnsent(tx); err != nil {
		return err
	}
	busy, err := tx.AllBusy()
	for _, id := range busy {
		if err := r.closeRestored(tx, id); err != nil {
			return err
		}
	}
	for _, restored := range r.hooks.Restored {
		err = cmp.Or(err, restored(tx))
	}
	return err
}

// holdUnsent keeps the backup's outbox from being sent, and tells each chat that had a reply in it.
func (r *Runner) holdUnsent(tx *store.Tx) error {
	unsent, err := tx.HoldUnsent()
	told := map[channels.Address]bool{}
	for _, d := range unsent {
		l := d.Message
		if told[l.To] || l.Silent || l.Deletes != "" || l.Call != nil || len(l.Buttons) > 0 {
			continue
		}
		told[l.To] = true
		err = cmp.Or(err, r.outbox.Say(tx, store.Target{To: l.To}, lang.Lang(r.people.Config.Language).T(
			"I have been restored from a backup, in which a reply to you was still on its way. It may have arrived since, so I am not sending it again. Ask again if it did not.")))
	}
	return err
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
	return r.End(tx, c, r.people.Language(actor).T(
		"I have been restored from a backup, in which this was still under way. It may have been done since, so I stopped. Ask again if it was not."))
}
