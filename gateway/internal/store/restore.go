package store

import (
	"context"
	"errors"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
)

// RestoreTo is CopyTo for a snapshot that was taken at a time, and ends its transaction with finish. See [Tx.TakeRestored].
func (db *DB) RestoreTo(ctx context.Context, target *DB, taken time.Time, progress Progress, finish func(*Tx) error) error {
	return target.fill(ctx, db, progress, func(tx *Tx) error {
		// From their old places, the adapters would catch up on what has been answered since.
		if err := tx.Exec(`DELETE FROM channel_notes WHERE bot <> 'import' AND name NOT LIKE $1`, channels.Kept+"%"); err != nil {
			return err
		}
		// Sessions and tokens that have been ended since must not come back.
		if err := tx.ExecAll([]string{`DELETE FROM console_keys`, `DELETE FROM client_tokens`, `DELETE FROM client_requests`}); err != nil {
			return err
		}
		when := taken.UTC().Format(time.RFC3339)
		return errors.Join(tx.SetChannelNote("", "restored", when), tx.Audit(Audit{Event: WasRestored, Detail: when}), finish(tx))
	})
}

// TakeRestored reports, once, that the database has been restored from a backup.
// The work that was under way in it may since have been done.
func (tx *Tx) TakeRestored() (bool, error) {
	return tx.Changed(`DELETE FROM channel_notes WHERE bot = '' AND name = 'restored'`)
}

// HoldUnsent marks all that waits in a restored outbox as failed, and returns it.
// It has probably been delivered since the backup, so only the owner sends it again.
func (tx *Tx) HoldUnsent() ([]Delivery, error) {
	unsent, err := All(tx, (*Delivery).fields, selectDeliveries+`state = 'pending' ORDER BY id`)
	if err != nil {
		return nil, err
	}
	return unsent, errors.Join(
		tx.Exec(`UPDATE outbox SET state = 'failed', last_error = $1 WHERE state = 'pending'`, "it was on its way when the backup was made, and may have arrived"),
		tx.Exec(`UPDATE lanes SET busy = FALSE, epoch = epoch + 1, replica_id = NULL WHERE busy`))
}
