package store

import (
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/harness"
)

// seenFor outlasts every platform's redelivery.
const seenFor = 14 * 24 * time.Hour

// Source is what put an item in an inbox.
type Source string

// The sources of an item.
const (
	FromPerson   Source = "person"
	FromTask     Source = "task"
	FromSchedule Source = "schedule"
	FromTrigger  Source = "trigger"
)

// Item is something accepted that no turn has taken yet.
type Item struct {
	ID     int64  `json:"-"`
	Source Source `json:"source"`
	Target Target `json:"target"`
	// Entries go into the transcript as they are.
	Entries []harness.Entry `json:"entries"`
	Pace    Pace            `json:"pace"`
	// Album is the same on items that make one message.
	Album string `json:"album,omitempty"`
	// Fetch is what must be added to the first entry before a turn takes it.
	Fetch *Fetch `json:"fetch,omitempty"`
	// Vector is the embedding of its text, if that was fetched.
	Vector    []byte `json:"vector,omitempty"`
	CreatedAt int64  `json:"-"`
}

// Fetch lists what must be downloaded before a message can be answered.
type Fetch struct {
	Attachments []channels.Attachment `json:"attachments,omitempty"`
	// Thread asks for the messages before it in its thread.
	Thread bool `json:"thread,omitempty"`
}

// Pace says whether an item joins a turn that is under way, or waits for its end.
type Pace string

// The paces of an item.
const (
	// Alone items always have a turn to themselves.
	Alone Pace = "alone"
	// Waits items take the next turn.
	Waits Pace = "waits"
	// Joins items enter the turn, unless something ahead of them waits.
	Joins Pace = "joins"
	// Presses items enter the turn, and take along those that wait ahead of them.
	Presses Pace = "presses"
)

// FirstSight records a message's key, and reports whether it is new.
func (tx *Tx) FirstSight(key string) (bool, error) {
	return tx.Changed(`INSERT INTO seen_messages (id, seen_at) VALUES ($1, $2) ON CONFLICT DO NOTHING`, key, tx.NowMillis())
}

// CountTry records a try at taking an event, and returns how many have been made.
func (tx *Tx) CountTry(event string) (int, error) {
	return One(tx, Column[int], `INSERT INTO channel_notes (bot, name, value) VALUES ('tries', $1, 'x')
		ON CONFLICT (bot, name) DO UPDATE SET value = channel_notes.value || 'x' RETURNING length(value)`, event)
}

// ForgetTries clears the count of an event that has been taken.
func (tx *Tx) ForgetTries(event string) error { return tx.SetChannelNote("tries", event, "") }

// Accept appends to a conversation's inbox, and wakes it if it is idle. Only a
// person wakes one that is asleep.
func (tx *Tx) Accept(c *Conversation, item Item) error {
	err := tx.Exec(`INSERT INTO inbox (conversation_id, item, created_at) VALUES ($1, $2, $3)`, c.ID, JSON(&item), tx.NowMillis())
	if err != nil || c.State != Idle && (c.State != Asleep || item.Source != FromPerson) {
		return err
	}
	return tx.Wake(c)
}

// Inbox returns what waits for a conversation, oldest first.
func (tx *Tx) Inbox(conversation int64) ([]Item, error) {
	return All(tx, func(i *Item) []any { return []any{&i.ID, &i.CreatedAt, JSON(i)} },
		`SELECT id, created_at, item FROM inbox WHERE conversation_id = $1 ORDER BY id`, conversation)
}

// Remove takes an item out of the inbox. The caller puts it in the transcript.
func (tx *Tx) Remove(item Item) error { return tx.Exec(`DELETE FROM inbox WHERE id = $1`, item.ID) }

// Replace writes back an item that has been completed.
func (tx *Tx) Replace(item Item) error {
	return tx.Exec(`UPDATE inbox SET item = $2 WHERE id = $1`, item.ID, JSON(&item))
}
