package store

import "errors"

// KeepFormer records a schedule as it is before c's current turn changes it, for /undo.
// Only a conversation's latest turn can be undone, so the records of earlier ones go.
func (tx *Tx) KeepFormer(c *Conversation, s Schedule) error {
	if s.Conversation == c.ID && s.Turn == c.TurnSeq {
		return nil // This turn made it, so there is nothing to go back to.
	}
	return errors.Join(
		tx.exec(`DELETE FROM former_schedules WHERE conversation_id = $1 AND turn_seq <> $2`, c.ID, c.TurnSeq),
		tx.exec(`INSERT INTO former_schedules (conversation_id, turn_seq, person_id, scope, name, record) VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT DO NOTHING`, c.ID, c.TurnSeq, s.Person, s.Scope, s.Name, asJSON(&s)))
}

// FormerSchedules returns those that a turn changed, as they were before it.
func (tx *Tx) FormerSchedules(conversation, turn int64) ([]Schedule, error) {
	return all(tx, (*Schedule).fields, `SELECT record, 0, person_id, scope FROM former_schedules
		WHERE conversation_id = $1 AND turn_seq = $2 ORDER BY name`, conversation, turn)
}

// DropFormerSchedules removes a conversation's records.
func (tx *Tx) DropFormerSchedules(conversation int64) error {
	return tx.exec(`DELETE FROM former_schedules WHERE conversation_id = $1`, conversation)
}
