package store

// PeopleWithWork returns the members who have a conversation that is busy, or an unsent message.
func (tx *Tx) PeopleWithWork() ([]Person, error) {
	return All(tx, (*Person).fields, selectPeople+`WHERE NOT p.is_owner AND (p.id IN (SELECT actor_id FROM conversations WHERE state <> 'idle')
		OR p.id IN (SELECT person_id FROM tasks WHERE state = 'running') OR EXISTS (SELECT 1 FROM outbox WHERE state = 'pending'))`)
}

// ConversationsUnder returns the ids of a holder's conversations, with those of a
// group's threads, so that parents come before their tasks.
func (tx *Tx) ConversationsUnder(holder string) ([]int64, error) {
	return All(tx, Column[int64], `SELECT id FROM conversations WHERE holder = $1 OR substr(holder, 1, length($2)) = $2 ORDER BY id`, holder, holder+":")
}
