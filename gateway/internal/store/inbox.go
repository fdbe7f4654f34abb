package store

import (
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/harness"
)

// SeenFor is how long a message's key is kept. It outlasts every platform's redelivery.
const SeenFor = 14 * 24 * time.Hour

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
	// Part is set on the pieces of a text that its app may have cut, which make an album.
	Part Part `json:"part,omitempty"`
	// Revision counts its sender's edits.
	Revision int `json:"revision,omitempty"`
	// Fetch is what must be added to the first entry before a turn takes it.
	Fetch *Fetch `json:"fetch,omitempty"`
	// Documents are the files with text that came with it.
	Documents []Document `json:"documents,omitempty"`
	// Vector is the embedding of its text, if that was fetched.
	Vector    []byte `json:"vector,omitempty"`
	CreatedAt int64  `json:"-"`
}

// Document is the start of an attached file's text.
type Document struct {
	Path string `json:"path"`
	Text string `json:"text"`
	// Outside is set for a mail.
	Outside bool `json:"outside,omitempty"`
}

// Part says whether more of a text may follow.
type Part string

// The parts of a long text.
const (
	Unfinished Part = "unfinished"
	LastPart   Part = "last"
)

// Fetch lists what must be downloaded before a message can be answered.
type Fetch struct {
	Attachments []channels.Attachment `json:"attachments,omitempty"`
	// Quoted are the attachments of the message that it replies to or forwards.
	Quoted []channels.Attachment `json:"quoted,omitempty"`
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

// FirstSight records an event's key, and reports whether it is new.
func (tx *Tx) FirstSight(key string) (bool, error) { return tx.FirstSightOf(key, "") }

// FirstSightOf is FirstSight for a message, with a hash of its content.
func (tx *Tx) FirstSightOf(key, digest string) (bool, error) {
	return tx.Changed(`INSERT INTO seen_messages (id, seen_at, digest) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, key, tx.NowMillis(), digest)
}

// Revise records the hash of an edited message. It reports whether the message has been seen, and if so, whether it has changed.
func (tx *Tx) Revise(key, digest string) (seen, changed bool, _ error) {
	before, err := First(tx, Column[string], `SELECT digest FROM seen_messages WHERE id = $1`+tx.ForUpdate(), key)
	if before == nil || *before == digest {
		return before != nil, false, err
	}
	return true, true, tx.Exec(`UPDATE seen_messages SET digest = $2 WHERE id = $1`, key, digest)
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
	return All(tx, (*Item).fields, `SELECT id, created_at, item FROM inbox WHERE conversation_id = $1 ORDER BY id`, conversation)
}

// LastItem is Inbox for the newest item alone.
func (tx *Tx) LastItem(conversation int64) ([]Item, error) {
	return All(tx, (*Item).fields, `SELECT id, created_at, item FROM inbox WHERE conversation_id = $1 ORDER BY id DESC LIMIT 1`, conversation)
}

func (i *Item) fields() []any { return []any{&i.ID, &i.CreatedAt, JSON(i)} }

// Remove takes an item out of the inbox. The caller puts it in the transcript.
func (tx *Tx) Remove(item Item) error { return tx.Exec(`DELETE FROM inbox WHERE id = $1`, item.ID) }

// Replace writes back an item that has been completed or edited.
func (tx *Tx) Replace(item Item) error {
	return tx.Exec(`UPDATE inbox SET item = $2 WHERE id = $1`, item.ID, JSON(&item))
}
