package store

import (
	"time"

	"github.com/ohmo-dev/ohmo/channels"
)

// Letter is something to do in a chat: post Text or File, or delete a message.
type Letter struct {
	Target
	// Text is Markdown. Buttons go under its last part.
	Text    string              `json:"text,omitempty"`
	Buttons [][]channels.Button `json:"buttons,omitempty"`
	Silent  bool                `json:"silent,omitempty"`
	// Replaces is a message that the first part is written over.
	Replaces string `json:"replaces,omitempty"`
	// Amends is an earlier letter to the same chat, whose last message is written over.
	Amends int64          `json:"amends,omitempty"`
	File   *channels.File `json:"file,omitempty"`
	// Spooled is the path of a file to post, alone in a folder that then goes.
	Spooled string `json:"spooled,omitempty"`
	// IfRefused is posted if this letter never can be: to Asker if that is set, who
	// waits in another chat for an answer to it.
	IfRefused string  `json:"if_refused,omitempty"`
	Asker     *Target `json:"asker,omitempty"`
	Deletes   string  `json:"deletes,omitempty"`
	// Call makes Text a tool's output. Only the local chat takes such letters.
	Call *Call `json:"call,omitempty"`
}

// Call is a tool's call, as the local chat shows it. Its JSON form is part of the API.
type Call struct {
	// Key is the same in the letters of its start and of its result.
	Key     string `json:"key"`
	Title   string `json:"title"`
	Running bool   `json:"running,omitempty"`
	Failed  bool   `json:"failed,omitempty"`
}

// DeliveryState is how a letter stands.
type DeliveryState string

// The states of a letter.
const (
	Pending       DeliveryState = "pending"
	Sent          DeliveryState = "sent"
	Undeliverable DeliveryState = "failed"
)

// Delivery is a letter in the outbox.
type Delivery struct {
	ID     int64
	Letter Letter
	State  DeliveryState
	// Unsent is set once PartsSent is, so that an upgrade cannot move the cuts.
	Unsent    []channels.Part
	PartsSent int
	// MessageID is that of the last part sent.
	MessageID string
	// Failures counts the failed tries since the last success.
	Failures  int
	LastError string
	CreatedAt int64
}

const selectDeliveries = `SELECT id, letter, state, unsent, parts_sent, message_id, failures, last_error, created_at FROM outbox WHERE `

func (d *Delivery) fields() []any {
	return []any{&d.ID, asJSON(&d.Letter), &d.State, asJSON(&d.Unsent), &d.PartsSent, &d.MessageID, &d.Failures, &d.LastError, &d.CreatedAt}
}

// LaneOf names the chat whose letters go out in order. Its threads share it, as
// they share the platform's rate limit.
func LaneOf(to channels.Address) string {
	if to.Chat == "" {
		return to.Channel + ":@" + to.User
	}
	return to.Channel + ":" + to.Chat
}

// AddLetter appends to the outbox. If the lane had no sender, replica now is
// it, and must send in the name of the returned claim.
func (tx *Tx) AddLetter(l Letter, replica string) (id int64, claim *DeliveryJob, err error) {
	lane := LaneOf(l.To)
	// Even when it changes nothing, this locks the lane, so that its sender
	// cannot leave without seeing the new letter.
	epoch, err := first(tx, column[int64], `INSERT INTO lanes (id, busy, replica_id) VALUES ($1, TRUE, $2)
		ON CONFLICT (id) DO UPDATE SET busy = TRUE, epoch = lanes.epoch + 1, replica_id = $2 WHERE NOT lanes.busy
		RETURNING epoch`, lane, replica)
	if err != nil {
		return 0, nil, err
	}
	if epoch != nil {
		claim = &DeliveryJob{lane, *epoch}
	}
	id, err = one(tx, column[int64], `INSERT INTO outbox (lane_id, letter, created_at) VALUES ($1, $2, $3) RETURNING id`,
		lane, asJSON(&l), tx.nowMillis())
	return id, claim, err
}

// Delivery returns a letter by its id.
func (tx *Tx) Delivery(id int64) (Delivery, error) {
	return one(tx, (*Delivery).fields, selectDeliveries+`id = $1`, id)
}

// NextDelivery returns a lane's oldest pending letter, or nil.
func (tx *Tx) NextDelivery(lane string) (*Delivery, error) {
	return first(tx, (*Delivery).fields, selectDeliveries+`lane_id = $1 AND state = 'pending' ORDER BY id LIMIT 1`, lane)
}

// FirstDelivery is NextDelivery for a sender that is starting. It is nil only if
// the sender has lost the lane, since a busy lane always has a pending letter.
func (tx *Tx) FirstDelivery(job DeliveryJob) (*Delivery, error) {
	return first(tx, (*Delivery).fields, selectDeliveries+`lane_id = $1 AND state = 'pending'
		AND EXISTS (SELECT 1 FROM lanes WHERE id = $1 AND epoch = $2) ORDER BY id LIMIT 1`, job.Lane, job.Epoch)
}

// SaveDelivery writes back a letter's progress.
func (tx *Tx) SaveDelivery(d *Delivery) error {
	return tx.exec(`UPDATE outbox SET state = $2, unsent = $3, parts_sent = $4, message_id = $5, failures = $6, last_error = $7 WHERE id = $1`,
		d.ID, d.State, asJSON(&d.Unsent), d.PartsSent, d.MessageID, d.Failures, d.LastError)
}

// OwnLane locks a sender's lane, or returns ErrFenced.
func (tx *Tx) OwnLane(job DeliveryJob) error {
	lane, err := first(tx, column[string], `SELECT id FROM lanes WHERE id = $1 AND epoch = $2 AND busy`+tx.db.dialect.forUpdate, job.Lane, job.Epoch)
	if lane == nil && err == nil {
		return ErrFenced
	}
	return err
}

// ReleaseLane marks an owned lane as having nothing to send.
func (tx *Tx) ReleaseLane(job DeliveryJob) error {
	return tx.exec(`UPDATE lanes SET busy = FALSE, replica_id = NULL WHERE id = $1`, job.Lane)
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
