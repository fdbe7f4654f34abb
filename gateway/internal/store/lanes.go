package store

import (
	"crypto/rand"
	"errors"
	"strings"
	"time"
)

// sideMark parts the name of a chat's lane from the random end of a side lane's.
const sideMark = " side "

// OwnLane locks a sender's lane, or returns ErrFenced.
func (tx *Tx) OwnLane(job DeliveryJob) error {
	lane, err := first(tx, column[string], `SELECT id FROM lanes WHERE id = $1 AND epoch = $2 AND busy`+tx.db.dialect.forUpdate, job.Lane, job.Epoch)
	if lane == nil && err == nil {
		return ErrFenced
	}
	return err
}

// ReleaseLane marks an owned lane as having nothing to send. A side lane is removed.
func (tx *Tx) ReleaseLane(job DeliveryJob) error {
	chat, _, isSide := strings.Cut(job.Lane, sideMark)
	if !isSide {
		return tx.exec(`UPDATE lanes SET busy = FALSE, replica_id = NULL WHERE id = $1`, job.Lane)
	}
	return errors.Join(tx.exec(`UPDATE outbox SET lane_id = $2 WHERE lane_id = $1`, job.Lane, chat), tx.exec(`DELETE FROM lanes WHERE id = $1`, job.Lane))
}

// HandOverLane gives a lane to a new job that starts after delay, unless it has
// already passed from job.
func (tx *Tx) HandOverLane(job DeliveryJob, delay time.Duration) error {
	ours, err := tx.changed(`UPDATE lanes SET epoch = epoch + 1, replica_id = NULL WHERE id = $1 AND epoch = $2 AND busy`, job.Lane, job.Epoch)
	if err != nil || !ours {
		return err
	}
	return tx.enqueueIn(DeliveryJob{job.Lane, job.Epoch + 1}, delay)
}

// restartLane fences the sender of a locked lane, and has what is left of it sent at once.
func (tx *Tx) restartLane(job DeliveryJob) error {
	next, err := tx.NextDelivery(job.Lane)
	if err != nil {
		return err
	}
	if next == nil {
		return tx.ReleaseLane(job)
	}
	return tx.HandOverLane(job, 0)
}

// MoveAside takes the first letter of an owned lane to a side lane of its own, so that
// later letters pass it. replica is that lane's sender, in the name of the returned claim.
func (tx *Tx) MoveAside(job DeliveryJob, d *Delivery, replica string) (claim DeliveryJob, err error) {
	claim.Lane = job.Lane + sideMark + rand.Text()[:10]
	if err := tx.exec(`INSERT INTO lanes (id, busy, replica_id) VALUES ($1, TRUE, $2)`, claim.Lane, replica); err != nil {
		return claim, err
	}
	letters := 1
	if d.Letter.Leads {
		letters = 2
	}
	err = tx.exec(`UPDATE outbox SET lane_id = $2 WHERE id IN
		(SELECT id FROM outbox WHERE lane_id = $1 AND state = 'pending' AND id >= $3 ORDER BY id LIMIT $4)`, job.Lane, claim.Lane, d.ID, letters)
	if err != nil {
		return claim, err
	}
	return claim, tx.restartLane(job)
}

// lockLaneOf locks the lane that a letter is in, and returns both as they then stand.
func (tx *Tx) lockLaneOf(id int64) (d Delivery, job DeliveryJob, err error) {
	for locked := false; ; {
		if d, err = tx.Delivery(id); err != nil || locked && d.Lane == job.Lane {
			return d, job, err
		}
		// Until the lock is ours, the lane's sender may move the letter.
		lane, err := first(tx, (*DeliveryJob).fields, `SELECT id, epoch FROM lanes WHERE id = $1`+tx.db.dialect.forUpdate, d.Lane)
		if err != nil {
			return d, job, err
		}
		if locked = lane != nil; locked {
			job = *lane
		}
	}
}

// Dismiss gives up a letter that is pending or has failed, and reports whether it was
// either. If it is being sent, that sender is fenced.
func (tx *Tx) Dismiss(id int64) (d Delivery, dismissed bool, err error) {
	d, lane, err := tx.lockLaneOf(id)
	if err != nil || d.State != Pending && d.State != Undeliverable {
		return d, false, err
	}
	head, err := tx.NextDelivery(lane.Lane)
	if err != nil {
		return d, false, err
	}
	d.State = Dismissed
	if err := tx.SaveDelivery(&d); err != nil || head == nil || head.ID != id {
		return d, true, err
	}
	return d, true, tx.restartLane(lane)
}
