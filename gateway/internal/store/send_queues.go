package store

import (
	"crypto/rand"
	"errors"
	"strings"
	"time"
)

// sideMark parts the name of a chat's send queue from the random end of a side queue's.
const sideMark = " side "

// OwnSendQueue locks a sender's send queue, or returns ErrFenced.
func (tx *Tx) OwnSendQueue(job DeliveryJob) error {
	queue, err := First(tx, Column[string], `SELECT id FROM lanes WHERE id = $1 AND epoch = $2 AND busy`+tx.ForUpdate(), job.Queue, job.Epoch)
	if queue == nil && err == nil {
		return ErrFenced
	}
	return err
}

// ReleaseSendQueue marks an owned send queue as having nothing to send. A side queue is removed.
func (tx *Tx) ReleaseSendQueue(job DeliveryJob) error {
	chat, _, isSide := strings.Cut(job.Queue, sideMark)
	if !isSide {
		return tx.Exec(`UPDATE lanes SET busy = FALSE, replica_id = NULL WHERE id = $1`, job.Queue)
	}
	return errors.Join(tx.Exec(`UPDATE outbox SET lane_id = $2 WHERE lane_id = $1`, job.Queue, chat), tx.Exec(`DELETE FROM lanes WHERE id = $1`, job.Queue))
}

// HandOverSendQueue gives a send queue to a new job that starts after delay, unless it has
// already passed from job.
func (tx *Tx) HandOverSendQueue(job DeliveryJob, delay time.Duration) error {
	ours, err := tx.Changed(`UPDATE lanes SET epoch = epoch + 1, replica_id = NULL WHERE id = $1 AND epoch = $2 AND busy`, job.Queue, job.Epoch)
	if err != nil || !ours {
		return err
	}
	return tx.Enqueue(DeliveryJob{job.Queue, job.Epoch + 1}, delay)
}

// restartSendQueue fences the sender of a locked send queue, and has what is left of it sent at once.
func (tx *Tx) restartSendQueue(job DeliveryJob) error {
	next, err := tx.NextDelivery(job.Queue)
	if err != nil {
		return err
	}
	if next == nil {
		return tx.ReleaseSendQueue(job)
	}
	return tx.HandOverSendQueue(job, 0)
}

// MoveAside takes the first message of an owned send queue to a side queue of its own, so that
// later messages pass it. replica is that send queue's sender, in the name of the returned claim.
func (tx *Tx) MoveAside(job DeliveryJob, d *Delivery, replica string) (claim DeliveryJob, err error) {
	claim.Queue = job.Queue + sideMark + rand.Text()[:10]
	if err := tx.Exec(`INSERT INTO lanes (id, busy, replica_id) VALUES ($1, TRUE, $2)`, claim.Queue, replica); err != nil {
		return claim, err
	}
	messages := 1
	if d.Message.Leads {
		messages = 2
	}
	err = tx.Exec(`UPDATE outbox SET lane_id = $2 WHERE id IN
		(SELECT id FROM outbox WHERE lane_id = $1 AND state = 'pending' AND id >= $3 ORDER BY id LIMIT $4)`, job.Queue, claim.Queue, d.ID, messages)
	if err != nil {
		return claim, err
	}
	return claim, tx.restartSendQueue(job)
}

// lockSendQueueOf locks the send queue that a message is in, and returns both as they then stand.
func (tx *Tx) lockSendQueueOf(id int64) (d Delivery, job DeliveryJob, err error) {
	for locked := false; ; {
		if d, err = tx.Delivery(id); err != nil || locked && d.Queue == job.Queue {
			return d, job, err
		}
		// Until the lock is ours, the send queue's sender may move the message.
		queue, err := First(tx, (*DeliveryJob).fields, `SELECT id, epoch FROM lanes WHERE id = $1`+tx.ForUpdate(), d.Queue)
		if err != nil {
			return d, job, err
		}
		if locked = queue != nil; locked {
			job = *queue
		}
	}
}

// Dismiss gives up a message that is pending or has failed, and reports whether it was
// either. If it is being sent, that sender is fenced.
func (tx *Tx) Dismiss(id int64) (d Delivery, dismissed bool, err error) {
	d, queue, err := tx.lockSendQueueOf(id)
	if err != nil || d.State != Pending && d.State != Undeliverable {
		return d, false, err
	}
	head, err := tx.NextDelivery(queue.Queue)
	if err != nil {
		return d, false, err
	}
	d.State = Dismissed
	if err := tx.SaveDelivery(&d); err != nil || head == nil || head.ID != id {
		return d, true, err
	}
	return d, true, tx.restartSendQueue(queue)
}
