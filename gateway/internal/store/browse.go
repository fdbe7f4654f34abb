package store

import (
	"slices"

	"github.com/ohmo-dev/ohmo/harness"
)

// These queries look across everyone's rows, for the owner's console. None locks.

// Listing is a conversation with what a list shows of it.
type Listing struct {
	Conversation
	ActorName string
	// Last is its latest entry, and ActiveAt the time of that.
	Last     harness.Entry
	ActiveAt int64
}

const selectListings = `SELECT c.*, p.name, t.entry, coalesce(t.created_at, 0) AS active_at
	FROM (SELECT ` + conversationColumns + ` FROM conversations) c JOIN people p ON p.id = c.actor_id
	LEFT JOIN transcript t ON t.conversation_id = c.id AND t.seq = c.next_seq - 1 WHERE `

func (l *Listing) fields() []any {
	return append(l.Conversation.fields(), &l.ActorName, JSON(&l.Last), &l.ActiveAt)
}

// Listings returns the chats' conversations in which something was said, the latest first.
func (tx *Tx) Listings(offset, limit int64) ([]Listing, error) {
	return All(tx, (*Listing).fields, selectListings+`NOT c.background AND t.seq IS NOT NULL ORDER BY active_at DESC, c.id DESC LIMIT $1 OFFSET $2`, limit, offset)
}

// Listing returns any conversation, or nil.
func (tx *Tx) Listing(id int64) (*Listing, error) {
	return First(tx, (*Listing).fields, selectListings+`c.id = $1`, id)
}

// PeekTask returns the task of a conversation, or nil.
func (tx *Tx) PeekTask(conversation int64) (*Task, error) {
	return First(tx, (*Task).fields, selectTasks+`conversation_id = $1`, conversation)
}

// StartedTask is a task with its time.
type StartedTask struct {
	Task
	StartedAt int64
}

// LatestTasks returns those that are running, and then the latest.
func (tx *Tx) LatestTasks(limit int) ([]StartedTask, error) {
	return All(tx, func(t *StartedTask) []any { return append(t.fields(), &t.StartedAt) },
		`SELECT record, conversation_id, parent_id, root_id, person_id, created_at FROM tasks
		ORDER BY state = 'running' DESC, conversation_id DESC LIMIT $1`, limit)
}

// TasksStarted returns the subagents and commands that a conversation started between two times, in order.
func (tx *Tx) TasksStarted(conversation, from, to int64) ([]Task, error) {
	all, err := All(tx, (*Task).fields, selectTasks+`root_id = coalesce((SELECT root_id FROM tasks WHERE conversation_id = $1), $1)
		AND created_at BETWEEN $2 AND $3 AND parent_id = $1 ORDER BY conversation_id`, conversation, from, to)
	return slices.DeleteFunc(all, func(t Task) bool { return t.Source != FromTask }), err
}
