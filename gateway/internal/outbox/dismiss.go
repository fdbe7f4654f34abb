package outbox

import (
	"context"
	"errors"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
)

// GiveUp dismisses a message at the owner's word, and reports whether it was waiting or had failed.
// If it was a prompt, or a prompt's details, the chat that waits for that is told.
func (o *Outbox) GiveUp(tx *store.Tx, id int64) (bool, error) {
	d, err := tx.Delivery(id)
	if err == nil && d.State == store.Pending && d.Message.Leads {
		var prompt *store.Delivery
		if prompt, err = tx.DeliveryAfter(d); prompt != nil {
			_, err = o.GiveUp(tx, prompt.ID)
		}
	}
	if err != nil {
		return false, err
	}
	dismissed, err := o.dismiss(tx, id)
	if err == nil && dismissed && d.State == store.Pending && len(d.Message.Buttons) > 0 {
		d.LastError = "the owner dismissed it"
		err = o.reportFailure(tx, &d)
	}
	return dismissed, err
}

func (o *Outbox) dismiss(tx *store.Tx, id int64) (bool, error) {
	d, dismissed, err := tx.Dismiss(id)
	if err != nil || !dismissed {
		return false, err
	}
	tx.AfterCommit(func() {
		if cancel, ok := o.uploads.Load(id); ok {
			cancel.(context.CancelFunc)()
		}
	})
	return true, o.followUp(tx, &d)
}

// DismissAll gives up the messages that match, in silence, and returns them. They should
// come latest first, so that none starts to be sent as the one ahead of it goes.
func (o *Outbox) DismissAll(tx *store.Tx, messages []store.Delivery, match func(store.Delivery) bool) (gone []store.Delivery, err error) {
	for _, d := range messages {
		if match(d) {
			dismissed, dismissErr := o.dismiss(tx, d.ID)
			if err = errors.Join(err, dismissErr); dismissed {
				gone = append(gone, d)
			}
		}
	}
	return gone, err
}
