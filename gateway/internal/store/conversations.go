package store

import (
	"database/sql"
	"slices"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
)

// State is what a conversation is doing.
type State string

// The states of a conversation. A running one has exactly one job or claim, of its
// epoch; a parked one has exactly one open approval; and the job of one that is
// asleep has its time ahead, unless a message comes first.
const (
	Idle    State = "idle"
	Running State = "running"
	Parked  State = "parked"
	Asleep  State = "asleep"
)

// Conversation is one transcript and the turn that works on it. Methods that
// change one change the struct only, until [Tx.Save].
type Conversation struct {
	ID    int64
	Actor string
	// Shared conversations have other readers than their actor.
	Shared bool
	// Following means that the actor need not address the bot in this thread.
	Following bool
	// Holder is whose memory it is part of.
	Holder string
	// Persona is the one that answers, or "" for the default one. It never changes.
	Persona string
	Memory  MemoryProgress
	// Background conversations are tasks', and say nothing in the chat.
	Background bool
	// Dir and Plan, if set, replace the configured working folder and mode.
	Dir      string
	Plan     *bool
	Target   Target
	State    State
	Epoch    int64
	Attempts int
	// SessionSeq is the first entry since /new, ContextSeq the first that the loop
	// needs, and TurnSeq the first of the current turn, which it also identifies.
	SessionSeq, ContextSeq, TurnSeq, NextSeq int64
	// StartSeq is where the history was last replaced: ContextSeq, but for summaries.
	StartSeq int64
	Preview  *Preview
	// Outage is set once the current turn has had to wait for a model.
	Outage *Outage
	claim  claim
}

// Outage is a turn's wait for a model that is down.
type Outage struct {
	// Since is when the wait began. It is zero again once the model has answered.
	Since time.Time `json:"since,omitzero"`
}

// MemoryProgress is what memory keeps track of in a conversation.
type MemoryProgress struct {
	// Recalled names what the model has been reminded of in its present context.
	Recalled []string `json:"recalled,omitempty"`
	// Extracted is the first entry that no facts have been taken from.
	Extracted int64 `json:"extracted,omitempty"`
	// Active is when a turn last ended, if a job is waiting for it to go quiet.
	Active int64 `json:"active,omitempty"`
}

// Target is where a conversation is answered.
type Target struct {
	To      channels.Address `json:"to"`
	ReplyTo string           `json:"reply_to,omitempty"`
}

// Preview is a message that stands in the chat until the turn has more to say.
type Preview struct {
	In channels.Address `json:"in"`
	ID string           `json:"id"`
	// Draft marks the start of a reply, as opposed to a progress line.
	Draft bool `json:"draft,omitempty"`
}

// Begun reports whether the current turn has taken anything from the inbox.
func (c *Conversation) Begun() bool { return c.NextSeq > c.TurnSeq }

const conversationColumns = `id, actor_id, shared, following, reply_target, state, epoch, attempts, session_seq, context_seq, turn_seq, next_seq, preview,
	background, dir, plan, holder, memo, outage, persona, start_seq, claimed_by, claimed_epoch`

func (c *Conversation) fields() []any {
	return []any{
		&c.ID, &c.Actor, &c.Shared, &c.Following, JSON(&c.Target), &c.State, &c.Epoch, &c.Attempts,
		&c.SessionSeq, &c.ContextSeq, &c.TurnSeq, &c.NextSeq, JSON(&c.Preview), &c.Background, &c.Dir, &c.Plan, &c.Holder, JSON(&c.Memory),
		JSON(&c.Outage), &c.Persona, &c.StartSeq, &c.claim.replica, &c.claim.epoch,
	}
}

func (tx *Tx) lockConversation(where string, args ...any) (*Conversation, error) {
	c, err := First(tx, (*Conversation).fields, `SELECT `+conversationColumns+` FROM conversations WHERE `+where+tx.ForUpdate(), args...)
	if c == nil {
		return nil, err
	}
	// A transaction has one struct for each, so that no Save undoes another's change.
	if i := slices.IndexFunc(tx.locked, func(held *Conversation) bool { return held.ID == c.ID }); i >= 0 {
		return tx.locked[i], nil
	}
	tx.locked = append(tx.locked, c)
	return c, nil
}

// ConversationAt locks the conversation with a route, creating it if need be.
func (tx *Tx) ConversationAt(route Route, target Target) (*Conversation, error) {
	if c, err := tx.FindConversation(route); c != nil || err != nil {
		return c, err
	}
	err := tx.Exec(`INSERT INTO conversations (route, actor_id, shared, reply_target, created_at, holder, persona)
		VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING`,
		route.Name, route.Actor, route.Shared, JSON(&target), tx.NowMillis(), tx.HolderOf(route, target.To), route.Persona)
	if err != nil {
		return nil, err
	}
	return tx.FindConversation(route)
}

// FindConversation is ConversationAt without creating one.
func (tx *Tx) FindConversation(route Route) (*Conversation, error) {
	return tx.lockConversation(`route = $1`, route.Name)
}

// PeekConversation is FindConversation without the lock, for a Tx that only reads.
func (tx *Tx) PeekConversation(route Route) (*Conversation, error) {
	return First(tx, (*Conversation).fields, `SELECT `+conversationColumns+` FROM conversations WHERE route = $1`, route.Name)
}

// Conversation locks a conversation that exists.
func (tx *Tx) Conversation(id int64) (*Conversation, error) {
	c, err := tx.lockConversation(`id = $1`, id)
	if c == nil && err == nil {
		err = sql.ErrNoRows
	}
	return c, err
}

// BusyConversations locks those of a person's conversations that are not idle.
func (tx *Tx) BusyConversations(person string) (busy []*Conversation, err error) {
	ids, err := All(tx, Column[int64], `SELECT id FROM conversations WHERE actor_id = $1 AND state <> 'idle' ORDER BY id`, person)
	for _, id := range ids {
		c, err := tx.Conversation(id)
		if err != nil {
			return nil, err
		}
		if c.State != Idle {
			busy = append(busy, c)
		}
	}
	return busy, err
}

// AllBusy returns the ids of the conversations that are not idle, so that tasks come before their parents.
func (tx *Tx) AllBusy() ([]int64, error) {
	return All(tx, Column[int64], `SELECT id FROM conversations WHERE state <> 'idle' ORDER BY id DESC`)
}

// SkipConversationIDs makes every new conversation's id greater than id.
func (tx *Tx) SkipConversationIDs(id int64) error {
	last, err := One(tx, Column[int64], tx.db.dialect.lastID, "conversations")
	if err != nil || id <= last {
		return err
	}
	return tx.Exec(tx.db.dialect.setLastID, "conversations", id)
}

// Own locks a job's conversation, or returns ErrFenced. Every write of a turn starts here.
func (tx *Tx) Own(job TurnJob) (*Conversation, error) {
	c, err := tx.lockConversation(`id = $1 AND epoch = $2`, job.Conversation, job.Epoch)
	if c == nil && err == nil {
		return nil, ErrFenced
	}
	return c, err
}

// Save writes back a locked conversation.
func (tx *Tx) Save(c *Conversation) error {
	return tx.Exec(`UPDATE conversations SET reply_target = $2, state = $3, epoch = $4, attempts = $5,
		context_seq = $6, turn_seq = $7, next_seq = $8, preview = $9, following = $10, session_seq = $11,
		dir = $12, plan = $13, memo = $14, outage = $15, start_seq = $16, claimed_by = $17, claimed_epoch = $18 WHERE id = $1`,
		c.ID, JSON(&c.Target), c.State, c.Epoch, c.Attempts, c.ContextSeq, c.TurnSeq, c.NextSeq, JSON(&c.Preview), c.Following, c.SessionSeq,
		c.Dir, c.Plan, JSON(&c.Memory), JSON(&c.Outage), c.StartSeq, c.claim.replica, c.claim.epoch)
}

// MakeBackground marks a new conversation as a task's. Save leaves that column alone, or SQLite would write its index each time.
func (tx *Tx) MakeBackground(c *Conversation) error {
	c.Background = true
	return tx.Exec(`UPDATE conversations SET background = TRUE WHERE id = $1`, c.ID)
}

// WakeAt is Wake for a later time.
func (tx *Tx) WakeAt(c *Conversation, at time.Time) error {
	c.State = Asleep
	c.Epoch++
	return tx.Enqueue(TurnJob{c.ID, c.Epoch}, at.Sub(tx.Now()))
}

// Park leaves the turn waiting for a decision, with no job.
func (c *Conversation) Park() {
	c.State, c.Attempts = Parked, 0
	c.Epoch++
}

// EndTurn closes the current turn, and starts the next if the inbox holds one.
func (tx *Tx) EndTurn(c *Conversation) error {
	c.State, c.Attempts, c.TurnSeq, c.Outage = Idle, 0, c.NextSeq, nil
	c.Epoch++
	if err := tx.Exec(`DELETE FROM grants WHERE person_id = $1 AND conversation_id = $2`, c.Actor, c.ID); err != nil {
		return err
	}
	waiting, err := One(tx, Column[bool], `SELECT EXISTS (SELECT 1 FROM inbox WHERE conversation_id = $1)`, c.ID)
	if err != nil || !waiting {
		return err
	}
	return tx.Wake(c)
}

// CurrentTurns returns the jobs that may write.
func (tx *Tx) CurrentTurns() ([]TurnJob, error) {
	return All(tx, (*TurnJob).fields, `SELECT id, epoch FROM conversations WHERE state <> 'idle' AND state <> 'parked'`)
}

// BusyIn locks the conversations that are not idle and were last written to in a chat or its threads.
func (tx *Tx) BusyIn(chat channels.Address) (busy []*Conversation, err error) {
	all, err := All(tx, func(c *Conversation) []any { return []any{&c.ID, JSON(&c.Target)} },
		`SELECT id, reply_target FROM conversations WHERE state <> 'idle' AND NOT background ORDER BY id`)
	for _, found := range all {
		if to := found.Target.To; to.Channel == chat.Channel && to.Chat == chat.Chat {
			c, err := tx.Conversation(found.ID)
			if err != nil {
				return nil, err
			}
			busy = append(busy, c)
		}
	}
	return busy, err
}
