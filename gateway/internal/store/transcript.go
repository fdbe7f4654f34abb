package store

import "github.com/ohmo-dev/ohmo/harness"

// Append adds entries to a locked conversation's transcript.
func (tx *Tx) Append(c *Conversation, entries ...harness.Entry) error {
	for _, e := range entries {
		err := tx.exec(`INSERT INTO transcript (conversation_id, seq, entry, created_at) VALUES ($1, $2, $3, $4)`,
			c.ID, c.NextSeq, asJSON(&e), tx.nowMillis())
		if err != nil {
			return err
		}
		c.NextSeq++
	}
	return nil
}

// Entries returns a conversation's transcript from the entry numbered seq on.
func (tx *Tx) Entries(conversation, seq int64) ([]harness.Entry, error) {
	return all(tx, func(e *harness.Entry) []any { return []any{asJSON(e)} },
		`SELECT entry FROM transcript WHERE conversation_id = $1 AND seq >= $2 ORDER BY seq`, conversation, seq)
}
