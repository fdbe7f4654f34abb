package store

import (
	"errors"
	"slices"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
)

// keptLines is how much of the local chat stays. The transcript has it all.
const keptLines = 500

// Line is a message of the local chat. Its JSON form is stored, and is part of the API.
type Line struct {
	ID       int64 `json:"id"`
	Revision int64 `json:"revision"`
	// From is "user", "agent" or "tool". The agent's text is Markdown, and a tool's is the output of its Call.
	From    string              `json:"from"`
	Text    string              `json:"text"`
	Buttons [][]channels.Button `json:"buttons,omitempty"`
	Files   []LineFile          `json:"files,omitempty"`
	Call    *Call               `json:"call,omitempty"`
	At      time.Time           `json:"at"`
	// A Preview is a draft or a progress line. Silent lines are not the answer.
	Preview bool `json:"preview,omitempty"`
	Silent  bool `json:"silent,omitempty"`
	Deleted bool `json:"deleted,omitempty"`
}

// LineFile is a file of the local chat.
type LineFile struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

const selectLines = `SELECT record, id, revision FROM local_chat WHERE `

func (l *Line) fields() []any { return []any{JSON(l), &l.ID, &l.Revision} }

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
func (tx *Tx) AddLine(name string, l Line) (id int64, displaced []Line, err error) {
	revision, err := tx.nextRevision()
	if l.At = tx.Now(); err == nil {
		id, err = One(tx, Column[int64], `INSERT INTO local_chat (name, revision, record) VALUES ($1, $2, $3)
			ON CONFLICT (name) DO UPDATE SET name = $1 RETURNING id`, name, revision, JSON(&l))
	}
	if err == nil {
		displaced, err = All(tx, (*Line).fields, `DELETE FROM local_chat WHERE id <= $1 RETURNING record, id, revision`, id-keptLines)
	}
	return id, displaced, err
}

// ChangeLine reports whether there is such a line.
func (tx *Tx) ChangeLine(id int64, change func(*Line)) (bool, error) {
	revision, err := tx.nextRevision()
	if err != nil {
		return false, err
	}
	l, err := First(tx, (*Line).fields, selectLines+`id = $1`, id)
	if l == nil {
		return false, err
	}
	change(l)
	return true, tx.Exec(`UPDATE local_chat SET revision = $2, record = $3 WHERE id = $1`, id, revision, JSON(l))
}

// Lines returns those that have changed since a revision, in the chat's order.
func (tx *Tx) Lines(after int64) ([]Line, error) {
	return All(tx, (*Line).fields, selectLines+`revision > $1 ORDER BY id`, after)
}

// EraseLines deletes the lines that match, and returns their files.
func (tx *Tx) EraseLines(matches func(text string) bool) (files []LineFile, err error) {
	lines, err := tx.Lines(0)
	for _, l := range lines {
		if matches(l.Text) || l.Call != nil && matches(l.Call.Title) || slices.ContainsFunc(l.Files, func(f LineFile) bool { return matches(f.Name) }) {
			_, changeErr := tx.ChangeLine(l.ID, func(l *Line) { *l = Line{Deleted: true} })
			files, err = append(files, l.Files...), errors.Join(err, changeErr)
		}
	}
	return files, err
}
