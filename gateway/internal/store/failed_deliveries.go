package store

import "errors"

// TroubledDeliveries returns the messages that are being tried again, and the latest that were refused.
func (tx *Tx) TroubledDeliveries(limit int) ([]Delivery, error) {
	stuck, err := All(tx, (*Delivery).fields, selectDeliveries+`state = 'pending' AND failures > 0 ORDER BY id DESC LIMIT $1`, limit)
	if err != nil {
		return nil, err
	}
	refused, err := All(tx, (*Delivery).fields, selectDeliveries+`state = 'failed' ORDER BY id DESC LIMIT $1`, limit)
	return append(stuck, refused...), err
}

// CountTroubled counts the messages that have failed or keep failing.
func (tx *Tx) CountTroubled() (int, error) {
	return One(tx, Column[int], `SELECT (SELECT count(*) FROM outbox WHERE state = 'pending' AND failures > 0) + (SELECT count(*) FROM outbox WHERE state = 'failed')`)
}

// FailedDelivery locks a message that was refused, or returns nil.
func (tx *Tx) FailedDelivery(id int64) (*Delivery, error) {
	return First(tx, (*Delivery).fields, selectDeliveries+`id = $1 AND state = 'failed'`+tx.ForUpdate(), id)
}

// Redeliver puts a refused message back in its send queue. It goes on from the part that failed.
func (tx *Tx) Redeliver(d *Delivery) error {
	queue := SendQueueOf(d.Message.To)
	// As in AddOutboxMessage, this locks the send queue even if it has a sender, who then sees the message.
	epoch, err := First(tx, Column[int64], `INSERT INTO lanes (id, busy) VALUES ($1, TRUE)
		ON CONFLICT (id) DO UPDATE SET busy = TRUE, epoch = lanes.epoch + 1, replica_id = NULL WHERE NOT lanes.busy RETURNING epoch`, queue)
	if err == nil && epoch != nil {
		err = tx.Enqueue(DeliveryJob{queue, *epoch}, 0)
	}
	if err != nil {
		return err
	}
	d.State, d.Failures, d.Trouble = Pending, 0, nil
	return errors.Join(tx.SaveDelivery(d), tx.Exec(`UPDATE outbox SET lane_id = $2 WHERE id = $1`, d.ID, queue))
}

// UnsentOf returns a conversation's pending messages, the latest first.
func (tx *Tx) UnsentOf(conversation int64) ([]Delivery, error) {
	return All(tx, (*Delivery).fields, selectDeliveries+`state = 'pending' AND conversation_id = $1 ORDER BY id DESC`, conversation)
}

// AllUnsent returns every pending message, the latest first.
func (tx *Tx) AllUnsent() ([]Delivery, error) {
	return All(tx, (*Delivery).fields, selectDeliveries+`state = 'pending' ORDER BY id DESC`)
}
