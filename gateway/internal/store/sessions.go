package store

import (
	"cmp"
	"errors"
	"strings"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

// Session is a stretch of a transcript that has been closed.
type Session struct {
	Number, FirstSeq, ContextSeq, EndSeq, EndedAt int64
	// ResumedSeq is the FirstSeq of the session that goes on with this one, or 0.
	ResumedSeq int64
	Title      string
}

const selectSessions = `SELECT number, first_seq, context_seq, end_seq, ended_at, resumed_seq, title FROM sessions WHERE conversation_id = $1 `

func (s *Session) fields() []any {
	return []any{&s.Number, &s.FirstSeq, &s.ContextSeq, &s.EndSeq, &s.EndedAt, &s.ResumedSeq, &s.Title}
}

// Sessions returns a conversation's closed sessions, the latest first.
func (tx *Tx) Sessions(c *Conversation) ([]Session, error) {
	return All(tx, (*Session).fields, selectSessions+`ORDER BY number DESC`, c.ID)
}

// SessionsToResume leaves out each that another goes on with.
func (tx *Tx) SessionsToResume(c *Conversation) ([]Session, error) {
	return All(tx, (*Session).fields, selectSessions+`AND resumed_seq = 0 ORDER BY number DESC`, c.ID)
}

// EraseTitles replaces the titles of a conversation's sessions that match.
func (tx *Tx) EraseTitles(c *Conversation, matches func(string) bool) error {
	return EraseMatching[int64](tx, matches, `SELECT number, title FROM sessions WHERE conversation_id = $1`, `UPDATE sessions SET title = '…' WHERE conversation_id = $1 AND number = $2`, c.ID)
}

// OpenSession describes the current session, or returns nil if it is empty. If it is a resumed one
// to which nothing has been added, the result is that one, and otherwise it has no number.
func (tx *Tx) OpenSession(c *Conversation) (*Session, error) {
	resumed, err := First(tx, (*Session).fields, selectSessions+`AND resumed_seq = $2`, c.ID, c.SessionSeq)
	if err != nil {
		return nil, err
	}
	last, err := tx.StoredEntries(c.ID, max(c.SessionSeq, c.NextSeq-1), 1)
	if len(last) == 0 || resumed != nil && last[0].Copied && c.StartSeq == c.SessionSeq {
		return resumed, err
	}
	open := &Session{FirstSeq: c.SessionSeq, ContextSeq: c.ContextSeq, EndSeq: c.NextSeq, EndedAt: last[0].CreatedAt}
	if resumed != nil {
		open.Title = resumed.Title
		return open, err
	}
	opening, err := tx.EntriesBetween(c.ID, c.SessionSeq, c.SessionSeq+1)
	if len(opening) > 0 {
		open.Title = TitleOf(opening[0])
	}
	return open, err
}

// TitleOf returns the title of a session that opens with an entry. It skips a label in brackets, such as a voice note's, where words follow it.
func TitleOf(opening harness.Entry) string {
	text := opening.Text
	if _, words, ok := strings.Cut(text, ":] "); ok && strings.HasPrefix(text, "[") {
		text = words
	}
	text, _, _ = strings.Cut(text, "\n[Attached: ")
	return cmp.Or(clip.Line(text, 60), "…")
}

// CloseSession leaves an idle conversation with no history.
func (tx *Tx) CloseSession(c *Conversation) error {
	switch open, err := tx.OpenSession(c); {
	case err != nil:
		return err
	case open != nil:
		if err := tx.keepSession(c, *open); err != nil {
			return err
		}
	}
	c.SessionSeq, c.StartSeq, c.ContextSeq, c.Memory.Recalled = c.NextSeq, c.NextSeq, c.NextSeq, nil
	return nil
}

// keepSession lets a session that was only looked at keep its number and its place.
func (tx *Tx) keepSession(c *Conversation, s Session) error {
	if s.Number != 0 {
		return tx.Exec(`UPDATE sessions SET resumed_seq = 0 WHERE conversation_id = $1 AND number = $2`, c.ID, s.Number)
	}
	return tx.Exec(`INSERT INTO sessions (conversation_id, number, first_seq, context_seq, end_seq, title, ended_at)
		VALUES ($1, (SELECT coalesce(max(number), 0) + 1 FROM sessions WHERE conversation_id = $1), $2, $3, $4, $5, $6)`,
		c.ID, s.FirstSeq, s.ContextSeq, s.EndSeq, s.Title, tx.NowMillis())
}

// ResumeSession closes an idle conversation's session, and starts one with what the model knew of s.
func (tx *Tx) ResumeSession(c *Conversation, s Session) error {
	entries, err := tx.EntriesBetween(c.ID, s.ContextSeq, s.EndSeq)
	if err != nil {
		return err
	}
	if err := tx.CloseSession(c); err != nil {
		return err
	}
	return errors.Join(
		tx.Exec(`UPDATE sessions SET resumed_seq = $3 WHERE conversation_id = $1 AND number = $2`, c.ID, s.Number, c.SessionSeq),
		tx.SetContext(c, harness.Context(entries)))
}
