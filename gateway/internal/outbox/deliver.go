package outbox

import (
	"context"
	"errors"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/retry"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
)

// slowUpload is how long a file may keep its chat waiting. It then goes on in a side queue.
const slowUpload = 10 * time.Second

// Deliver sends a send queue's messages in order, until it is empty or must wait.
func (o *Outbox) Deliver(ctx context.Context, job store.DeliveryJob) error {
	return o.deliver(ctx, job, true)
}

// sender works on one send queue.
type sender struct {
	*Outbox
	job store.DeliveryJob
	// release, if set, ends the claim on a side queue that it has moved to.
	release func()
}

// deliver is told whether its first message may already have been sent. A job's
// may: it follows a failure or a crash.
func (o *Outbox) deliver(ctx context.Context, job store.DeliveryJob, inDoubt bool) error {
	s := &sender{Outbox: o, job: job, release: func() {}}
	defer func() { s.release() }()
	var next *store.Delivery
	err := retry.Do(ctx, o.Log, "read the outbox", func() (err error) {
		next, err = o.DB.Read(ctx).FirstDelivery(job)
		return err
	})
	for ; err == nil && next != nil; inDoubt = false {
		next, err = s.step(ctx, next, inDoubt)
	}
	if errors.Is(err, store.ErrFenced) {
		return nil
	}
	return err
}

// step sends one message and records it. It returns the message to go on with, if any.
func (s *sender) step(ctx context.Context, d *store.Delivery, inDoubt bool) (next *store.Delivery, err error) {
	sendErr := s.try(ctx, d, inDoubt)
	if sendErr != nil && ctx.Err() != nil {
		return nil, ctx.Err()
	}
	result, cause := s.judge(ctx, d, sendErr), ""
	if sendErr != nil {
		cause = d.LastError
	}
	// A platform's request to slow down is no fault, and nor is failing to tidy a message that may have been deleted.
	if failure, _ := errors.AsType[*channels.SendError](sendErr); sendErr == nil || !tidies(d.Message) && (failure == nil || failure.RetryAfter == 0) {
		result.channelIsDown = s.streaks.note(d.Message.To.Channel, cause) >= stuckAfter
	}
	// What was sent is recorded even while stopping, or it would be sent again.
	err = retry.Do(ctx, s.Log, "record a delivery", func() error {
		return s.DB.Update(context.WithoutCancel(ctx), func(tx *store.Tx) (err error) {
			if next, err = s.record(tx, d, result); err != nil || !result.channelIsDown {
				return err
			}
			return s.tellOwnerOfChannel(tx, d.Message.To.Channel, cause)
		})
	})
	return next, err
}

func (s *sender) record(tx *store.Tx, d *store.Delivery, result outcome) (next *store.Delivery, err error) {
	job := s.job
	if err := tx.OwnSendQueue(job); err != nil {
		return nil, err
	}
	if err := tx.SaveDelivery(d); err != nil {
		return nil, err
	}
	if err := s.followUp(tx, d); err != nil {
		return nil, err
	}
	if result.moveAside {
		if job, err = tx.MoveAside(job, d, s.Replica); err != nil {
			return nil, err
		}
	}
	if result.wait > 0 {
		return nil, tx.HandOverSendQueue(job, result.wait)
	}
	if next, err = tx.NextDelivery(job.Queue); next != nil || err != nil {
		return next, err
	}
	return nil, tx.ReleaseSendQueue(job)
}

// try is send for a message that may be dismissed meanwhile, or take long to upload.
func (s *sender) try(ctx context.Context, d *store.Delivery, inDoubt bool) error {
	if d.Message.FileName() == "" {
		return s.send(ctx, d, inDoubt)
	}
	upload, cancel := context.WithCancel(ctx)
	defer cancel()
	s.uploads.Store(d.ID, cancel)
	defer s.uploads.Delete(d.ID)
	if d.Aside() {
		return s.send(upload, d, inDoubt)
	}
	before, done := *d, make(chan error, 1)
	go func() { done <- s.send(upload, d, inDoubt) }()
	select {
	case err := <-done:
		return err
	case <-time.After(slowUpload):
	}
	s.goAside(ctx, &before)
	err := <-done
	d.Queue = s.job.Queue
	return err
}

// goAside moves the sender, with the file that it is uploading, to a side queue.
func (s *sender) goAside(ctx context.Context, d *store.Delivery) {
	err := s.DB.Update(ctx, func(tx *store.Tx) error {
		if err := tx.OwnSendQueue(s.job); err != nil {
			return err
		}
		claim, err := tx.MoveAside(s.job, d, s.Replica)
		tx.AfterCommit(func() { s.job, s.release = claim, s.DB.Sending(claim) })
		return err
	})
	if err != nil && !errors.Is(err, store.ErrFenced) {
		s.Log.Warn("later messages cannot pass a slow upload", "delivery", d.ID, "error", err)
	}
}
