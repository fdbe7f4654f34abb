package store

import (
	"errors"
	"slices"

	"github.com/ohmo-dev/ohmo/internal/chatapi"
)

// keptLines is how much of the local chat stays. The transcript has it all.
const keptLines = 500

const selectLines = `SELECT record, id, revision FROM local_chat WHERE `

func lineFields(l *chatapi.Line) []any { return []any{JSON(l), &l.ID, &l.Revision} }

// nextRevision locks the chat, so that revisions are committed in their order.
func (tx *Tx) nextRevision() (int64, error) {
	if tx.Shared() {
		if err := tx.Exec(`LOCK TABLE local_chat IN EXCLUSIVE MODE`); err != nil {
			return 0, err
		}
	}
	return One(tx, Column[int64], `SELECT coalesce(max(revision), 0) + 1 FROM local_chat`)
}

// AddLine stores a line once for each name, and returns its id and the oldest lines, which it displaces.
func (tx *Tx) AddLine(name string, l chatapi.Line) (id int64, displaced []chatapi.Line, err error) {
	revision, err := tx.nextRevision()
	if l.At = tx.Now(); err == nil {
		id, err = One(tx, Column[int64], `INSERT INTO local_chat (name, revision, record) VALUES ($1, $2, $3)
			ON CONFLICT (name) DO UPDATE SET name = $1 RETURNING id`, name, revision, JSON(&l))
	}
	if err == nil {
		displaced, err = All(tx, lineFields, `DELETE FROM local_chat WHERE id <= $1 RETURNING record, id, revision`, id-keptLines)
	}
	return id, displaced, err
}

// ChangeLine reports whether there is such a line.
func (tx *Tx) ChangeLine(id int64, change func(*chatapi.Line)) (bool, error) {
	revision, err := tx.nextRevision()
	if err != nil {
		return false, err
	}
	l, err := First(tx, lineFields, selectLines+`id = $1`, id)
	if l == nil {
		return false, err
	}
	change(l)
	return true, tx.Exec(`UPDATE local_chat SET revision = $2, record = $3 WHERE id = $1`, id, revision, JSON(l))
}

// Lines returns those that have changed since a revision, in the chat's order.
func (tx *Tx) Lines(after int64) ([]chatapi.Line, error) {
	return All(tx, lineFields, selectLines+`revision > $1 ORDER BY id`, after)
}

// EraseLines deletes the lines that match, and returns their files.
func (tx *Tx) EraseLines(matches func(text string) bool) (files []chatapi.File, err error) {
	lines, err := tx.Lines(0)
	for _, l := range lines {
		if matches(l.Text) || l.Call != nil && matches(l.Call.Title) || slices.ContainsFunc(l.Files, func(f chatapi.File) bool { return matches(f.Name) }) {
			_, changeErr := tx.ChangeLine(l.ID, func(l *chatapi.Line) { *l = chatapi.Line{Deleted: true} })
			files, err = append(files, l.Files...), errors.Join(err, changeErr)
		}
	}
	return files, err
}
