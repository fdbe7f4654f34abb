package store

import (
	"cmp"
	"errors"
	"math"

	"github.com/ohmo-dev/ohmo/harness"
)

// Append adds entries to a locked conversation's transcript.
func (tx *Tx) Append(c *Conversation, entries ...harness.Entry) error {
	for _, e := range entries {
		if e.Kind == harness.SummaryEntry {
			// The loop needs what the summary keeps, and the whole of its turn.
			c.ContextSeq = max(c.ContextSeq, min(c.NextSeq-int64(e.Mark.Keep), c.TurnSeq))
			c.Memory.Recalled = nil
		}
		if e.Switch != nil {
			c.Dir, c.Plan = cmp.Or(e.Switch.Dir, c.Dir), cmp.Or(e.Switch.Plan, c.Plan)
		}
		if err := tx.insertEntry(c, e, false); err != nil {
			return err
		}
	}
	return tx.auditCalls(c, entries)
}

func (tx *Tx) insertEntry(c *Conversation, e harness.Entry, copied bool) error {
	c.NextSeq++
	return tx.Exec(`INSERT INTO transcript (conversation_id, seq, entry, copied, created_at) VALUES ($1, $2, $3, $4, $5)`,
		c.ID, c.NextSeq-1, JSON(&e), copied, tx.NowMillis())
}

// SetContext makes copies of earlier entries all that an idle conversation's model sees.
func (tx *Tx) SetContext(c *Conversation, entries []harness.Entry) error {
	c.StartSeq, c.ContextSeq, c.Memory.Recalled = c.NextSeq, c.NextSeq, nil
	for _, e := range entries {
		if err := tx.insertEntry(c, e, true); err != nil {
			return err
		}
	}
	c.TurnSeq = c.NextSeq
	return nil
}

// Entries returns a conversation's transcript from the entry numbered seq on.
func (tx *Tx) Entries(conversation, seq int64) ([]harness.Entry, error) {
	return tx.EntriesBetween(conversation, seq, math.MaxInt64)
}

// EntriesBetween is Entries up to, but without, the one numbered end.
func (tx *Tx) EntriesBetween(conversation, seq, end int64) ([]harness.Entry, error) {
	return All(tx, WholeJSON[harness.Entry],
		`SELECT entry FROM transcript WHERE conversation_id = $1 AND seq >= $2 AND seq < $3 ORDER BY seq`, conversation, seq, end)
}

// Stored is an entry with its place and time.
type Stored struct {
	harness.Entry
	Seq, CreatedAt int64
	Copied         bool
}

// StoredEntries returns up to limit entries from the one numbered seq on.
func (tx *Tx) StoredEntries(conversation, seq int64, limit int) ([]Stored, error) {
	return All(tx, func(s *Stored) []any { return []any{JSON(&s.Entry), &s.Seq, &s.CreatedAt, &s.Copied} },
		`SELECT entry, seq, created_at, copied FROM transcript WHERE conversation_id = $1 AND seq >= $2 ORDER BY seq LIMIT $3`, conversation, seq, limit)
}

// Rewrite replaces an entry. Only erasing does that.
func (tx *Tx) Rewrite(conversation int64, s Stored) error {
	return tx.Exec(`UPDATE transcript SET entry = $3 WHERE conversation_id = $1 AND seq = $2`, conversation, s.Seq, JSON(&s.Entry))
}

// Backdate gives the entries from the one numbered seq on, and any session that they make up, an earlier time.
func (tx *Tx) Backdate(c *Conversation, seq, millis int64) error {
	return errors.Join(
		tx.Exec(`UPDATE transcript SET created_at = $3 WHERE conversation_id = $1 AND seq >= $2`, c.ID, seq, millis),
		tx.Exec(`UPDATE sessions SET ended_at = $3 WHERE conversation_id = $1 AND first_seq >= $2`, c.ID, seq, millis))
}

// SessionEntries returns all of the current session once: of copies, only those
// with which it began.
func (tx *Tx) SessionEntries(c *Conversation) ([]harness.Entry, error) {
	return All(tx, WholeJSON[harness.Entry],
		`SELECT entry FROM transcript WHERE conversation_id = $1 AND seq >= $2 AND (NOT copied OR seq < coalesce(
			(SELECT min(seq) FROM transcript WHERE conversation_id = $1 AND seq >= $2 AND NOT copied), $3)) ORDER BY seq`,
		c.ID, c.SessionSeq, c.NextSeq)
}
