package schedule

import (
	"errors"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
)

// keepFormer records a schedule as it is before c's current turn changes it, for /undo.
// Only a conversation's latest turn can be undone, so the records of earlier ones go.
func keepFormer(tx *store.Tx, c *store.Conversation, s Schedule) error {
	if s.Conversation == c.ID && s.Turn == c.TurnSeq {
		return nil // This turn made it, so there is nothing to go back to.
	}
	return errors.Join(
		tx.Exec(`DELETE FROM former_schedules WHERE conversation_id = $1 AND turn_seq <> $2`, c.ID, c.TurnSeq),
		tx.Exec(`INSERT INTO former_schedules (conversation_id, turn_seq, person_id, scope, name, record) VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT DO NOTHING`, c.ID, c.TurnSeq, s.Person, s.Scope, s.Name, store.JSON(&s)))
}

// Former returns those that a turn changed, as they were before it.
func Former(tx *store.Tx, conversation, turn int64) ([]Schedule, error) {
	return store.All(tx, (*Schedule).fields, `SELECT record, 0, person_id, scope FROM former_schedules
		WHERE conversation_id = $1 AND turn_seq = $2 ORDER BY name`, conversation, turn)
}

// DropFormer removes a conversation's records.
func DropFormer(tx *store.Tx, conversation int64) error {
	return tx.Exec(`DELETE FROM former_schedules WHERE conversation_id = $1`, conversation)
}
