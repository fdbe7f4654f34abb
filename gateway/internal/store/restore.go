package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ohmo-dev/ohmo/harness"
)

// RestoreTo is CopyTo for a snapshot that was taken at a time. See [Tx.TakeRestored].
func (db *DB) RestoreTo(ctx context.Context, target *DB, taken time.Time, progress Progress) error {
	return target.fill(ctx, db, progress, func(tx *Tx) error {
		// From their old places, the adapters would catch up on what has been answered since.
		if err := tx.exec(`DELETE FROM channel_notes WHERE bot <> 'import'`); err != nil {
			return err
		}
		// Sessions that have been ended since must not come back.
		if err := tx.RemoveConsoleKeys(); err != nil {
			return err
		}
		when := taken.UTC().Format(time.RFC3339)
		return errors.Join(tx.SetChannelNote("", "restored", when), tx.Audit(Audit{Event: WasRestored, Detail: when}))
	})
}

// TakeRestored reports, once, that the database has been restored from a backup.
// The work that was under way in it may since have been done.
func (tx *Tx) TakeRestored() (bool, error) {
	return tx.changed(`DELETE FROM channel_notes WHERE bot = '' AND name = 'restored'`)
}

// HoldUnsent marks all that waits in a restored outbox as failed, and returns it.
// It has probably been delivered since the backup, so only the owner sends it again.
func (tx *Tx) HoldUnsent() ([]Delivery, error) {
	unsent, err := all(tx, (*Delivery).fields, selectDeliveries+`state = 'pending' ORDER BY id`)
	if err != nil {
		return nil, err
	}
	return unsent, errors.Join(
		tx.exec(`UPDATE outbox SET state = 'failed', last_error = $1 WHERE state = 'pending'`, "it was on its way when the backup was made, and may have arrived"),
		tx.exec(`UPDATE lanes SET busy = FALSE, epoch = epoch + 1, replica_id = NULL WHERE busy`))
}

// PathMover changes the paths within a text, or within the strings of a JSON document.
type PathMover interface {
	Text(string) string
	JSON(string) string
}

// MovePaths changes the paths that a SQLite snapshot holds, for a restore to another
// place. The audit log and what the model wrote stay as they were.
func (tx *Tx) MovePaths(move PathMover) error {
	entry := func(stored string) string {
		var e harness.Entry
		if moved := move.JSON(stored); moved != stored && asJSON(&e).Scan(stored) == nil && e.Kind != harness.AssistantEntry {
			return moved
		}
		return stored
	}
	for _, c := range []struct {
		table, column string
		change        func(string) string
	}{
		{"conversations", "dir", move.Text},
		{"shares", "dir", move.Text},
		{"grants", "dir", move.Text},
		{"grants", "scope", move.Text},
		{"card_queues", "dir", move.Text},
		{"cards", "record", move.JSON},
		{"schedules", "record", move.JSON},
		{"tasks", "record", move.JSON},
		{"former_schedules", "record", move.JSON},
		{"outbox", "letter", move.JSON},
		{"transcript", "entry", entry},
	} {
		if err := tx.changeColumn(c.table, c.column, c.change); err != nil {
			return fmt.Errorf("move the paths in %s: %w", c.table, err)
		}
	}
	return tx.moveNotePaths(move)
}

// changeColumn works in batches, so that a long history is never all in memory.
func (tx *Tx) changeColumn(table, column string, change func(string) string) error {
	type cell struct {
		row  int64
		text string
	}
	for after := int64(0); ; {
		cells, err := all(tx, func(c *cell) []any { return []any{&c.row, &c.text} },
			`SELECT rowid, `+column+` FROM `+table+` WHERE rowid > $1 ORDER BY rowid LIMIT $2`, after, batchRows)
		if len(cells) == 0 {
			return err
		}
		for _, c := range cells {
			after = c.row
			if changed := change(c.text); changed != c.text {
				// A grant or a share may exist for the new path already.
				if err := tx.exec(`UPDATE OR IGNORE `+table+` SET `+column+` = $2 WHERE rowid = $1`, c.row, changed); err != nil {
					return err
				}
			}
		}
	}
}

func (tx *Tx) moveNotePaths(move PathMover) error {
	live, err := all(tx, (*Note).fields, selectNotes+`digest IS NOT NULL ORDER BY id`)
	for _, n := range live {
		moved := move.Text(n.Text)
		if moved == n.Text {
			continue
		}
		index, err := tx.LockIndex(n.Holder, Notes)
		if n.Text = moved; err == nil {
			err = index.SaveNote(&n)
		}
		if err != nil {
			return err
		}
	}
	return err
}
