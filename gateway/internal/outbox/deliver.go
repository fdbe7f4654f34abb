package outbox

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/retry"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
)

const (
	sendTimeout = 30 * time.Second
	maxBackoff  = 15 * time.Second
)

// Deliver sends a lane's letters in order, until it is empty or must wait.
func (o *Outbox) Deliver(ctx context.Context, job store.DeliveryJob) error {
	var next *store.Delivery
	err := retry.Do(ctx, o.Log, "read the outbox", func() (err error) {
		next, err = o.DB.Read(ctx).FirstDelivery(job)
		return err
	})
	for err == nil && next != nil {
		next, err = o.step(ctx, job, next)
	}
	if errors.Is(err, store.ErrFenced) {
		return nil
	}
	return err
}

// step sends one message and records it. It returns the letter to go on with, if any.
func (o *Outbox) step(ctx context.Context, job store.DeliveryJob, d *store.Delivery) (next *store.Delivery, err error) {
	sendErr := o.send(ctx, d)
	if sendErr != nil && ctx.Err() != nil {
		return nil, ctx.Err()
	}
	wait := o.account(d, sendErr)
	// What was sent is recorded even while stopping, or it would be sent again.
	err = retry.Do(ctx, o.Log, "record a delivery", func() error {
		return o.DB.Update(context.WithoutCancel(ctx), func(tx *store.Tx) (err error) {
			if err := tx.OwnLane(job); err != nil {
				return err
			}
			if err := tx.SaveDelivery(d); err != nil {
				return err
			}
			if wait > 0 {
				return tx.HandOverLane(job, wait)
			}
			if next, err = tx.NextDelivery(job.Lane); next != nil || err != nil {
				return err
			}
			return tx.ReleaseLane(job)
		})
	})
	return next, err
}

// account notes a try's result in d, and returns how long the lane must wait.
func (o *Outbox) account(d *store.Delivery, sendErr error) time.Duration {
	channel := d.Letter.To.Channel
	if sendErr == nil {
		o.Metrics.Sends.WithLabelValues(channel, "sent").Inc()
		d.Failures, d.LastError = 0, ""
		return 0
	}
	d.Failures++
	d.LastError = o.Secrets.Remove(sendErr.Error())
	failure, ok := errors.AsType[*channels.SendError](sendErr)
	if ok && failure.Permanent {
		o.Metrics.Sends.WithLabelValues(channel, "failed").Inc()
		o.Log.Error("a message cannot be delivered", "channel", channel, "letter", d.ID, "error", sendErr)
		d.State = store.Undeliverable
		return 0
	}
	wait := min(time.Second<<min(d.Failures-1, 4), maxBackoff)
	if ok {
		wait = max(wait, failure.RetryAfter)
	}
	o.Metrics.Sends.WithLabelValues(channel, "retried").Inc()
	o.Log.Warn("a send failed; trying again", "channel", channel, "letter", d.ID, "in", wait, "error", sendErr)
	return wait
}

// send does the next piece of a letter, and on success advances d.
func (o *Outbox) send(ctx context.Context, d *store.Delivery) (err error) {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	l := d.Letter
	channel, ok := o.Channels[l.To.Channel]
	if !ok {
		return fmt.Errorf("the channel %s is not enabled", l.To.Channel)
	}
	switch {
	case l.Deletes != "":
		if editor, ok := channel.(channels.Editor); ok {
			err = editor.Delete(ctx, l.To, l.Deletes)
		}
	case l.File != nil:
		sender, ok := channel.(channels.FileSender)
		if !ok {
			return &channels.SendError{Permanent: true, Err: errors.New("the channel takes no files")}
		}
		d.MessageID, err = sender.SendFile(ctx, l.To, *l.File)
	default:
		err = o.sendPart(ctx, channel, d)
	}
	if err == nil && len(d.Unsent) == 0 {
		d.State, d.Unsent = store.Sent, nil
	}
	return err
}

func (o *Outbox) sendPart(ctx context.Context, channel channels.Channel, d *store.Delivery) error {
	l, parts := d.Letter, d.Unsent
	if d.PartsSent == 0 {
		if parts = channel.Split(l.Text); len(parts) == 0 {
			return nil
		}
		if l.Amends != 0 {
			parts = parts[len(parts)-1:]
		}
	}
	m := channels.Outgoing{To: l.To, Part: parts[0], Silent: l.Silent || d.PartsSent > 0, Key: partKey(d)}
	if len(parts) == 1 {
		m.Buttons = l.Buttons
	}
	var over string
	if d.PartsSent == 0 {
		m.ReplyTo, over = l.ReplyTo, l.Replaces
		if l.Amends != 0 {
			earlier, err := o.DB.Read(ctx).Delivery(l.Amends)
			if err != nil {
				return err
			}
			over = earlier.MessageID
		}
	}
	id, err := editOrSend(ctx, channel, over, m)
	if err != nil {
		return err
	}
	d.MessageID, d.Unsent, d.PartsSent = id, parts[1:], d.PartsSent+1
	return nil
}

// editOrSend writes m over a message, or as a new one where that cannot be done.
func editOrSend(ctx context.Context, channel channels.Channel, over string, m channels.Outgoing) (id string, err error) {
	if editor, ok := channel.(channels.Editor); ok && over != "" {
		err := editor.Edit(ctx, over, m)
		failure, refused := errors.AsType[*channels.SendError](err)
		if cannot := errors.Is(err, channels.ErrGone) || refused && failure.Permanent; !cannot {
			return over, err
		}
	}
	return channel.Send(ctx, m)
}

// partKey holds the letter's time, because ids start over in a new database.
func partKey(d *store.Delivery) string {
	return strconv.FormatInt(d.CreatedAt, 36) + "-" + strconv.FormatInt(d.ID, 36) + "-" + strconv.Itoa(d.PartsSent)
}
