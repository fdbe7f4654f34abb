// Package chatlines stores the lines of the local chat, which memory must also be able to erase.
package chatlines

import (
	"errors"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/chatapi"
)

// keptLines is how much of the local chat stays. The transcript has it all.
const keptLines = 500

const selectLines = `SELECT record, id, revision FROM local_chat WHERE `

func lineFields(l *chatapi.Line) []any { return []any{store.JSON(l), &l.ID, &l.Revision} }

// Lock keeps others from changing the chat until the transaction ends.
func Lock(tx *store.Tx) error {
	if !tx.Shared() {
		return nil
	}
	return tx.Exec(`LOCK TABLE local_chat IN EXCLUSIVE MODE`)
}

// nextRevision locks the chat, so that revisions are committed in their order.
func nextRevision(tx *store.Tx) (int64, error) {
	if err := Lock(tx); err != nil {
		return 0, err
	}
	return store.One(tx, store.Column[int64], `SELECT coalesce(max(revision), 0) + 1 FROM local_chat`)
}

// Add stores a line once for each name, and returns its id and the oldest lines, which it displaces.
func Add(tx *store.Tx, name string, l chatapi.Line) (id int64, displaced []chatapi.Line, err error) {
	revision, err := nextRevision(tx)
	if l.At = tx.Now(); err == nil {
		id, err = store.One(tx, store.Column[int64], `INSERT INTO local_chat (name, revision, record) VALUES ($1, $2, $3)
			ON CONFLICT (name) DO UPDATE SET name = $1 RETURNING id`, name, revision, store.JSON(&l))
	}
	if err == nil {
		displaced, err = store.All(tx, lineFields, `DELETE FROM local_chat WHERE id <= $1 RETURNING record, id, revision`, id-keptLines)
	}
	return id, displaced, err
}

// ByID returns nil if there is no such line.
func ByID(tx *store.Tx, id int64) (*chatapi.Line, error) {
	return store.First(tx, lineFields, selectLines+`id = $1`, id)
}

// Named returns the line that was added under a name, or nil.
func Named(tx *store.Tx, name string) (*chatapi.Line, error) {
	return store.First(tx, lineFields, selectLines+`name = $1`, name)
}

// FirstPost returns the owner's earliest line after another, or nil.
func FirstPost(tx *store.Tx, after int64) (*chatapi.Line, error) {
	return store.First(tx, lineFields, selectLines+`id > $1 AND name LIKE 'in:%' ORDER BY id LIMIT 1`, after)
}

// LastID returns 0 if there is no line.
func LastID(tx *store.Tx) (int64, error) {
	return store.One(tx, store.Column[int64], `SELECT coalesce(max(id), 0) FROM local_chat`)
}

// Change reports whether there is such a line.
func Change(tx *store.Tx, id int64, change func(*chatapi.Line)) (bool, error) {
	revision, err := nextRevision(tx)
	if err != nil {
		return false, err
	}
	l, err := ByID(tx, id)
	if l == nil {
		return false, err
	}
	change(l)
	return true, tx.Exec(`UPDATE local_chat SET revision = $2, record = $3 WHERE id = $1`, id, revision, store.JSON(l))
}

// Gone is what has been erased elsewhere: the owner's messages, by their keys, and files, by their ids.
type Gone struct{ Posts, Files []string }

// Erase deletes the lines that match or whose message is gone, and returns their files.
// The other lines lose the files that are gone.
func Erase(tx *store.Tx, matches func(text string) bool, gone Gone) (files []chatapi.File, err error) {
	type named struct {
		chatapi.Line
		name string
	}
	lines, err := store.All(tx, func(l *named) []any { return append(lineFields(&l.Line), &l.name) }, `SELECT record, id, revision, name FROM local_chat ORDER BY id`)
	fileIsGone := func(f chatapi.File) bool { return slices.Contains(gone.Files, f.ID) }
	for _, l := range lines {
		var changeErr error
		switch key, isPost := strings.CutPrefix(l.name, "in:"); {
		case isPost && slices.Contains(gone.Posts, key), matches(l.Text), l.Call != nil && matches(l.Call.Title),
			slices.ContainsFunc(l.Files, func(f chatapi.File) bool { return matches(f.Name) }):
			files = append(files, l.Files...)
			_, changeErr = Change(tx, l.ID, func(l *chatapi.Line) { *l = chatapi.Line{Deleted: true} })
		case slices.ContainsFunc(l.Files, fileIsGone):
			_, changeErr = Change(tx, l.ID, func(l *chatapi.Line) {
				l.Files = slices.DeleteFunc(l.Files, fileIsGone)
				l.Deleted = l.Text == "" && len(l.Files) == 0
			})
		}
		err = errors.Join(err, changeErr)
	}
	return files, err
}
