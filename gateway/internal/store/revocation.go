package store

// PeopleWithWork returns the members who have a conversation that is busy, or an unsent message.
func (tx *Tx) PeopleWithWork() ([]Person, error) {
	return All(tx, (*Person).fields, selectPeople+`WHERE NOT p.is_owner AND (p.id IN (SELECT actor_id FROM conversations WHERE state <> 'idle')
		OR p.id IN (SELECT person_id FROM tasks WHERE state = 'running') OR EXISTS (SELECT 1 FROM outbox WHERE state = 'pending'))`)
}

// ConversationsUnder returns the ids of a holder's conversations, with those of a
// group's threads, so that parents come before their tasks.
func (tx *Tx) ConversationsUnder(holder string) ([]int64, error) {
	return All(tx, Column[int64], `SELECT id FROM conversations WHERE `+underHolder+` ORDER BY id`, holder, holder+":")
}

const underHolder = `(holder = $1 OR substr(holder, 1, length($2)) = $2)`

// TurnRef identifies a turn by its conversation and the number of its first entry.
type TurnRef struct {
	Conversation int64 `json:"conversation"`
	Seq          int64 `json:"seq"`
}

// TurnsUnder returns the turns that are under way in a holder's conversations.
func (tx *Tx) TurnsUnder(holder string) ([]TurnRef, error) {
	return All(tx, func(t *TurnRef) []any { return []any{&t.Conversation, &t.Seq} },
		`SELECT id, turn_seq FROM conversations WHERE state <> 'idle' AND `+underHolder, holder, holder+":")
}
