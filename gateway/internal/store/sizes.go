package store

// Size is how much waits in an inbox.
type Size struct{ Items, Bytes int }

// InboxSize measures a conversation's inbox, without reading it.
func (tx *Tx) InboxSize(c *Conversation) (Size, error) {
	if c.State == Idle {
		return Size{}, nil
	}
	return One(tx, func(q *Size) []any { return []any{&q.Items, &q.Bytes} },
		`SELECT count(*), coalesce(sum(octet_length(item)), 0) FROM inbox WHERE conversation_id = $1`, c.ID)
}

// Load is what one person has under way in chats.
type Load struct{ Busy, Waiting int }

// LoadOf counts a person's conversations that are not idle, and the items in their inboxes.
func (tx *Tx) LoadOf(person string) (Load, error) {
	return One(tx, func(l *Load) []any { return []any{&l.Busy, &l.Waiting} },
		`SELECT count(DISTINCT c.id), count(i.id) FROM conversations c LEFT JOIN inbox i ON i.conversation_id = c.id
		WHERE c.actor_id = $1 AND c.state <> 'idle' AND NOT c.background`, person)
}

// Unsent counts the messages that wait for a send queue.
func (tx *Tx) Unsent(queue string) (int, error) {
	return One(tx, Column[int], `SELECT count(*) FROM outbox WHERE lane_id = $1 AND state = 'pending'`, queue)
}
