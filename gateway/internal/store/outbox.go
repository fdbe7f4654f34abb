package store

import (
	"path/filepath"
	"slices"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/internal/chatapi"
)

// OutboxMessage is something to do in a chat: post Text or File, or delete a message.
type OutboxMessage struct {
	Target
	// Conversation is the one that it belongs to, if any.
	Conversation int64 `json:"-"`
	// Reply is the turn whose own words or file it is, if any. /stop drops those that are unsent.
	Reply int64 `json:"reply,omitempty"`
	// Notice marks a report of another message's failure. Its own is not reported.
	Notice bool `json:"notice,omitempty"`
	// Leads means that the next message to the chat must never arrive before this one.
	Leads bool `json:"leads,omitempty"`
	// Text is Markdown. Buttons go under its last part.
	Text    string              `json:"text,omitempty"`
	Buttons [][]channels.Button `json:"buttons,omitempty"`
	Silent  bool                `json:"silent,omitempty"`
	// Replaces is a message that the first part is written over.
	Replaces string `json:"replaces,omitempty"`
	// Amends is an earlier message to the same chat, whose last message is written over.
	Amends int64          `json:"amends,omitempty"`
	File   *channels.File `json:"file,omitempty"`
	// Spooled is the path of a file to post, alone in a folder that then goes.
	Spooled string `json:"spooled,omitempty"`
	// IfRefused is posted if this message never can be: to Asker if that is set, who
	// waits in another chat for an answer to it.
	IfRefused string  `json:"if_refused,omitempty"`
	Asker     *Target `json:"asker,omitempty"`
	Deletes   string  `json:"deletes,omitempty"`
	// Call makes Text a tool's output. Only the local chat takes such messages.
	Call *chatapi.Call `json:"call,omitempty"`
}

// DeliveryState says whether a message still waits, and if not, how it ended.
type DeliveryState string

// The states of a message.
const (
	Pending       DeliveryState = "pending"
	Sent          DeliveryState = "sent"
	Undeliverable DeliveryState = "failed"
	// Dismissed messages are no longer wanted.
	Dismissed DeliveryState = "dismissed"
)

// Delivery is a message in the outbox.
type Delivery struct {
	ID      int64
	Queue   string
	Message OutboxMessage
	State   DeliveryState
	// Unsent is set once PartsSent is, so that an upgrade cannot move the cuts.
	Unsent    []channels.Part
	PartsSent int
	// MessageID is that of the last part sent.
	MessageID string
	// Failures counts the failed tries since the last success.
	Failures  int
	LastError string
	Trouble   *Trouble
	CreatedAt int64
}

// IsLastShown reports whether nothing has been put in a message's chat since, but for changes to earlier ones.
func (tx *Tx) IsLastShown(d Delivery) (bool, error) {
	later, err := All(tx, WholeJSON[OutboxMessage],
		`SELECT letter FROM outbox WHERE id > $1 AND lane_id = $2 AND state IN ('pending', 'sent') ORDER BY id LIMIT 20`, d.ID, d.Queue)
	return len(later) < 20 && !slices.ContainsFunc(later, func(m OutboxMessage) bool { return m.Amends == 0 && m.Deletes == "" }), err
}

// Trouble is what has gone wrong with a message, beyond its latest failure.
type Trouble struct {
	// Warning is the id of the message that told the chat of the delay. It arrived,
	// so the fault is the message's and not the chat's.
	Warning  string    `json:"warning,omitempty"`
	WarnedAt time.Time `json:"warned_at,omitzero"`
	// Refused holds the parts that the app would not take.
	Refused []channels.Part `json:"refused,omitempty"`
	// Crashes counts the gateways that have died while sending it.
	Crashes int `json:"crashes,omitempty"`
}

// Troubles returns d.Trouble, which it makes if there is none yet.
func (d *Delivery) Troubles() *Trouble {
	if d.Trouble == nil {
		d.Trouble = &Trouble{}
	}
	return d.Trouble
}

// Warned reports whether the chat has been told that the message is stuck.
func (d *Delivery) Warned() bool { return d.Trouble != nil && d.Trouble.Warning != "" }

// Aside reports whether the message has a send queue to itself: see [Tx.MoveAside].
func (d *Delivery) Aside() bool { return d.Queue != SendQueueOf(d.Message.To) }

// FileName is empty unless the message posts a file.
func (l OutboxMessage) FileName() string {
	switch {
	case l.File != nil:
		return l.File.Name
	case l.Spooled != "":
		return filepath.Base(l.Spooled)
	}
	return ""
}

const selectDeliveries = `SELECT id, letter, state, unsent, parts_sent, message_id, failures, last_error, created_at,
	lane_id, conversation_id, trouble FROM outbox WHERE `

func (d *Delivery) fields() []any {
	return []any{
		&d.ID, JSON(&d.Message), &d.State, JSON(&d.Unsent), &d.PartsSent, &d.MessageID, &d.Failures, &d.LastError, &d.CreatedAt,
		&d.Queue, &d.Message.Conversation, JSON(&d.Trouble),
	}
}

// SendQueueOf names the chat whose messages go out in order. Its threads share it, as
// they share the platform's rate limit.
func SendQueueOf(to channels.Address) string {
	if to.Chat == "" {
		return to.Channel + ":@" + to.User
	}
	return to.Channel + ":" + to.Chat
}

// AddOutboxMessage appends to the outbox. If the send queue had no sender, replica now is
// it, and must send in the name of the returned claim.
func (tx *Tx) AddOutboxMessage(l OutboxMessage, replica string) (id int64, claim *DeliveryJob, err error) {
	queue := SendQueueOf(l.To)
	// Even when it changes nothing, this locks the send queue, so that its sender
	// cannot leave without seeing the new message.
	epoch, err := First(tx, Column[int64], `INSERT INTO lanes (id, busy, replica_id) VALUES ($1, TRUE, $2)
		ON CONFLICT (id) DO UPDATE SET busy = TRUE, epoch = lanes.epoch + 1, replica_id = $2 WHERE NOT lanes.busy
		RETURNING epoch`, queue, replica)
	if err != nil {
		return 0, nil, err
	}
	if epoch != nil {
		claim = &DeliveryJob{queue, *epoch}
	}
	id, err = One(tx, Column[int64], `INSERT INTO outbox (lane_id, letter, created_at, conversation_id) VALUES ($1, $2, $3, $4) RETURNING id`,
		queue, JSON(&l), tx.NowMillis(), l.Conversation)
	return id, claim, err
}

// Delivery returns a message by its id.
func (tx *Tx) Delivery(id int64) (Delivery, error) {
	return One(tx, (*Delivery).fields, selectDeliveries+`id = $1`, id)
}

// NextDelivery returns a send queue's oldest pending message, or nil.
func (tx *Tx) NextDelivery(queue string) (*Delivery, error) {
	return First(tx, (*Delivery).fields, selectDeliveries+`lane_id = $1 AND state = 'pending' ORDER BY id LIMIT 1`, queue)
}

// DeliveryAfter returns the pending message that follows d in its send queue, or nil.
func (tx *Tx) DeliveryAfter(d Delivery) (*Delivery, error) {
	return First(tx, (*Delivery).fields, selectDeliveries+`lane_id = $1 AND state = 'pending' AND id > $2 ORDER BY id LIMIT 1`, d.Queue, d.ID)
}

// FirstDelivery is NextDelivery for a sender that is starting. It is nil only if
// the sender has lost the send queue, since a busy send queue always has a pending message.
func (tx *Tx) FirstDelivery(job DeliveryJob) (*Delivery, error) {
	return First(tx, (*Delivery).fields, selectDeliveries+`lane_id = $1 AND state = 'pending'
		AND EXISTS (SELECT 1 FROM lanes WHERE id = $1 AND epoch = $2) ORDER BY id LIMIT 1`, job.Queue, job.Epoch)
}

// SaveDelivery writes back a message's progress.
func (tx *Tx) SaveDelivery(d *Delivery) error {
	return tx.Exec(`UPDATE outbox SET state = $2, unsent = $3, parts_sent = $4, message_id = $5, failures = $6, last_error = $7,
		trouble = $8 WHERE id = $1`,
		d.ID, d.State, JSON(&d.Unsent), d.PartsSent, d.MessageID, d.Failures, d.LastError, JSON(&d.Trouble))
}

// SentAs returns the message whose last part has an id in a chat, or nil. No index leads there, so it looks only among the latest.
func (tx *Tx) SentAs(in channels.Address, id string) (*Delivery, error) {
	return First(tx, (*Delivery).fields, selectDeliveries+`id > (SELECT max(id) - 2000 FROM outbox) AND lane_id = $1 AND message_id = $2
		ORDER BY id LIMIT 1`, SendQueueOf(in), id)
}
