package backup

import (
	"fmt"

	"github.com/ohmo-dev/ohmo/gateway/internal/features/memory"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
)

// moveStoredPaths changes the paths that a SQLite snapshot holds, for a restore to another
// place. The audit log and what the model wrote stay as they were.
func moveStoredPaths(tx *store.Tx, move pathMover) error {
	entry := func(stored string) string {
		var e harness.Entry
		if moved := move.JSON(stored); moved != stored && store.JSON(&e).Scan(stored) == nil && e.Kind != harness.AssistantEntry {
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
		{"permits", "record", move.JSON},
		{"card_queues", "dir", move.Text},
		{"cards", "record", move.JSON},
		{"schedules", "record", move.JSON},
		{"tasks", "record", move.JSON},
		{"former_schedules", "record", move.JSON},
		{"outbox", "letter", move.JSON},
		{"transcript", "entry", entry},
	} {
		if err := changeColumn(tx, c.table, c.column, c.change); err != nil {
			return fmt.Errorf("move the paths in %s: %w", c.table, err)
		}
	}
	return moveNotePaths(tx, move)
}

const pathBatch = 500

// changeColumn works in batches, so that a long history is never all in memory.
func changeColumn(tx *store.Tx, table, column string, change func(string) string) error {
	type cell struct {
		row  int64
		text string
	}
	for after := int64(0); ; {
		cells, err := store.All(tx, func(c *cell) []any { return []any{&c.row, &c.text} },
			`SELECT rowid, `+column+` FROM `+table+` WHERE rowid > $1 ORDER BY rowid LIMIT $2`, after, pathBatch)
		if len(cells) == 0 {
			return err
		}
		for _, c := range cells {
			after = c.row
			if changed := change(c.text); changed != c.text {
				// A grant or a share may exist for the new path already.
				if err := tx.Exec(`UPDATE OR IGNORE `+table+` SET `+column+` = $2 WHERE rowid = $1`, c.row, changed); err != nil {
					return err
				}
			}
		}
	}
}

func moveNotePaths(tx *store.Tx, move pathMover) error {
	live, err := memory.LiveNotes(tx)
	for _, n := range live {
		moved := move.Text(n.Text)
		if moved == n.Text {
			continue
		}
		index, err := memory.LockIndex(tx, n.Holder, memory.NoteIndex)
		if n.Text = moved; err == nil {
			err = index.SaveNote(&n)
		}
		if err != nil {
			return err
		}
	}
	return err
}
