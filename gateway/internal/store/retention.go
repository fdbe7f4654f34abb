package store

import (
	"context"
	"time"
)

// pruneBatch keeps each transaction short, since SQLite has one writer.
const pruneBatch = ` LIMIT 2000)`

// Prune removes the keys of old messages and, unless finished is zero, what is
// left of the work that had finished by then: the copies of messages, and the
// transcripts of subagents and jobs. Their reports stay.
func (db *DB) Prune(ctx context.Context, finished time.Time) error {
	err := db.deleteAll(ctx, `DELETE FROM seen_messages WHERE id IN (SELECT id FROM seen_messages WHERE seen_at < $1`+pruneBatch, db.now().Add(-SeenFor))
	if err != nil || finished.IsZero() {
		return err
	}
	// A prompt is kept until it has been amended with its verdict.
	err = db.deleteAll(ctx, `DELETE FROM outbox WHERE id IN (SELECT id FROM outbox WHERE state <> 'pending' AND created_at < $1
		AND created_at + 60000 < coalesce((SELECT min(created_at) FROM approvals WHERE ruling = 'open'), $1 + 60000)
		AND id NOT IN (SELECT prompt_id FROM admissions WHERE standing = 'asked')
		AND lane_id NOT IN (SELECT id FROM lanes WHERE busy)`+pruneBatch, finished)
	if err != nil {
		return err
	}
	return db.deleteAll(ctx, `DELETE FROM transcript WHERE conversation_id IN (SELECT c.id FROM conversations c JOIN tasks t ON t.conversation_id = c.id
		WHERE c.state = 'idle' AND t.state <> 'running'
		AND (SELECT created_at FROM transcript WHERE conversation_id = c.id ORDER BY seq DESC LIMIT 1) < $1 LIMIT 100)`, finished)
}

func (db *DB) deleteAll(ctx context.Context, statement string, before time.Time) (err error) {
	for more := true; more && err == nil; {
		err = db.Update(ctx, func(tx *Tx) (err error) {
			more, err = tx.Changed(statement, before.UnixMilli())
			return err
		})
	}
	return err
}
