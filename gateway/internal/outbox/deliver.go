package outbox

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/retry"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
)

const maxBackoff = 15 * time.Second

// Deliver sends a lane's letters in order, until it is empty or must wait.
func (o *Outbox) Deliver(ctx context.Context, job store.DeliveryJob) error {
	return o.deliver(ctx, job, true)
}

// deliver is told whether its first message may already have been sent. A job's
// may: it follows a failure or a crash.
func (o *Outbox) deliver(ctx context.Context, job store.DeliveryJob, inDoubt bool) error {
	var next *store.Delivery
	err := retry.Do(ctx, o.Log, "read the outbox", func() (err error) {
		next, err = o.DB.Read(ctx).FirstDelivery(job)
		return err
	})
	for ; err == nil && next != nil; inDoubt = false {
		next, err = o.step(ctx, job, next, inDoubt)
	}
	if errors.Is(err, store.ErrFenced) {
		return nil
	}
	return err
}

// step sends one message and records it. It returns the letter to go on with, if any.
func (o *Outbox) step(ctx context.Context, job store.DeliveryJob, d *store.Delivery, inDoubt bool) (next *store.Delivery, err error) {
	sendErr := o.send(ctx, d, inDoubt)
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
			if err := o.followUp(tx, d); err != nil {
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

// followUp tidies after a letter that is done with.
func (o *Outbox) followUp(tx *store.Tx, d *store.Delivery) error {
	l := d.Letter
	if d.State != store.Pending && l.Spooled != "" {
		tx.AfterCommit(func() {
			if err := errors.Join(os.Remove(l.Spooled), os.Remove(filepath.Dir(l.Spooled))); err != nil {
				o.Log.Warn("could not remove a file from the outbox", "error", err)
			}
		})
	}
	if d.State == store.Undeliverable && l.IfRefused != "" {
		return o.Say(tx, *cmp.Or(l.Asker, &l.Target), l.IfRefused)
	}
	return nil
}
