package store

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"time"

	"github.com/ohmo-dev/ohmo/internal/memory/notes"
)

// Note is a note of a person or a group, in one of its versions.
type Note struct {
	notes.Note
	ID      int64  `json:"-"`
	Holder  string `json:"-"`
	Version int64  `json:"-"`
	// Batch is the change that made this version.
	Batch string `json:"batch,omitempty"`
	// Author wrote it, in the turn of Conversation that began at Seq, if it came from one.
	Author       string `json:"author,omitempty"`
	Conversation int64  `json:"conversation,omitempty"`
	Seq          int64  `json:"seq,omitempty"`

	number *int64
}

const selectNotes = `SELECT record, id, holder, version, number FROM notes WHERE `

func (n *Note) fields() []any { return []any{asJSON(n), &n.ID, &n.Holder, &n.Version, &n.number} }

func digestOf(text string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(notes.Normal(text))))[:32]
}

// SaveNote stores a note, or its next version, and indexes it on its holder's locked index.
func (s *Index) SaveNote(n *Note) (err error) {
	if err := s.unshelve(n); err != nil {
		return err
	}
	n.Version++
	if n.ID == 0 {
		n.ID, err = one(s.tx, column[int64], `INSERT INTO notes (holder, version, record, pinned) VALUES ($1, 0, '', FALSE) RETURNING id`, n.Holder)
	}
	var digest *string
	if err == nil && !n.Removed {
		d := &Document{Text: n.Full(), At: n.Updated, Opens: true, Note: n.ID}
		digest, n.number, err = new(digestOf(n.Text)), &d.Number, s.Add(d)
	}
	if err != nil {
		return err
	}
	return errors.Join(
		s.tx.exec(`UPDATE notes SET holder = $2, version = $3, record = $4, number = $5, digest = $6, pinned = $7, embedder = '', vector = '' WHERE id = $1`,
			n.ID, n.Holder, n.Version, asJSON(n), n.number, digest, n.Pinned && !n.Removed),
		s.tx.exec(`INSERT INTO note_versions (note_id, version, record, batch) VALUES ($1, $2, $3, $4)`, n.ID, n.Version, asJSON(n), n.Batch))
}

func (s *Index) unshelve(n *Note) error {
	number := n.number
	if n.number = nil; number == nil {
		return nil
	}
	return s.Remove(*number)
}

// AdoptNote is SaveNote for a note whose former index is being dropped.
func (s *Index) AdoptNote(n *Note, holder string) error {
	n.Holder, n.number = holder, nil
	return s.SaveNote(n)
}

// EraseNote removes a note and all its versions.
func (s *Index) EraseNote(n *Note) error {
	return errors.Join(s.unshelve(n), s.tx.exec(`DELETE FROM notes WHERE id = $1`, n.ID))
}

// Note returns one of a holder's notes, or nil.
func (tx *Tx) Note(holder string, id int64) (*Note, error) {
	return first(tx, (*Note).fields, selectNotes+`holder = $1 AND id = $2`, holder, id)
}

// Duplicate returns a holder's note that says just the same, or nil.
func (tx *Tx) Duplicate(holder string, note notes.Note) (*Note, error) {
	alike, err := all(tx, (*Note).fields, selectNotes+`holder = $1 AND digest = $2 ORDER BY id`, holder, digestOf(note.Text))
	for _, n := range alike {
		if n.Same(note) {
			return &n, nil
		}
	}
	return nil, err
}

// Notes returns a holder's notes, the removed ones too, oldest first.
func (tx *Tx) Notes(holder string) ([]Note, error) {
	return all(tx, (*Note).fields, selectNotes+`holder = $1 ORDER BY id`, holder)
}

// PinnedNotes returns a holder's, oldest first.
func (tx *Tx) PinnedNotes(holder string) ([]Note, error) {
	return all(tx, (*Note).fields, selectNotes+`holder = $1 AND pinned ORDER BY id`, holder)
}

// NotesOfBatch returns, as they are now, the holder's notes that a batch changed.
func (tx *Tx) NotesOfBatch(holder, batch string) ([]Note, error) {
	return all(tx, (*Note).fields, selectNotes+`holder = $1 AND id IN (SELECT note_id FROM note_versions WHERE batch = $2) ORDER BY id`, holder, batch)
}

// Versions returns all of a note's, oldest first.
func (tx *Tx) Versions(n Note) ([]Note, error) {
	return all(tx, func(v *Note) []any { return []any{asJSON(v), &v.ID, &v.Version} },
		`SELECT record, note_id, version FROM note_versions WHERE note_id = $1 ORDER BY version`, n.ID)
}

// Unembedded returns a holder's notes that have no vector from a model.
func (tx *Tx) Unembedded(holder, model string) ([]Note, error) {
	return all(tx, (*Note).fields, selectNotes+`holder = $1 AND digest IS NOT NULL AND embedder <> $2 ORDER BY id`, holder, model)
}

// SetVector stores a note's vector, unless the note has changed since it was read.
func (tx *Tx) SetVector(n Note, model string, vector []byte) error {
	return tx.exec(`UPDATE notes SET embedder = $3, vector = $4 WHERE id = $1 AND version = $2`, n.ID, n.Version, model, base64.StdEncoding.EncodeToString(vector))
}

// Vectors visits those of a holder's notes from a model.
func (tx *Tx) Vectors(holder, model string, visit func(note int64, vector []byte)) error {
	type row struct {
		id     int64
		vector string
	}
	return each(tx, func(r *row) []any { return []any{&r.id, &r.vector} }, func(r row) {
		vector, _ := base64.StdEncoding.DecodeString(r.vector) // A damaged one matches nothing.
		visit(r.id, vector)
	}, `SELECT id, vector FROM notes WHERE holder = $1 AND embedder = $2`, holder, model)
}

// MemoryState is what is kept for a holder besides notes. The index of notes is its lock.
type MemoryState struct {
	// Files has each file in the memory folder as it was last read.
	Files map[string]MemoryFile `json:"files,omitempty"`
	// Dream is the batch of the last consolidation, and Dreamt when one was last tried.
	Dream  string    `json:"dream,omitempty"`
	Dreamt time.Time `json:"dreamt,omitzero"`
	// Preview is a consolidation that waits for the user, made for these versions of the notes.
	Preview  *notes.Plan     `json:"preview,omitempty"`
	Versions map[int64]int64 `json:"versions,omitempty"`
	// Trouble is why the last embedding failed, if it did.
	Trouble string `json:"trouble,omitempty"`
	// Forget is a /forget that has not been answered.
	Forget *ForgetRequest `json:"forget,omitempty"`
}

// MemoryFile is a file and the note that it became, or why it did not.
type MemoryFile struct {
	Stamp   string `json:"stamp"`
	Note    int64  `json:"note,omitempty"`
	Problem string `json:"problem,omitempty"`
	// Read is what it said when it was last read, to tell its edits from those of the note.
	Read *FileFields `json:"read,omitempty"`
}

// FileFields is what can be edited both in a note and in its file. Title and Text are hashes.
type FileFields struct {
	Title      string `json:"title"`
	Text       string `json:"text"`
	Importance int    `json:"importance"`
	Pinned     bool   `json:"pinned,omitempty"`
	Removed    bool   `json:"removed,omitempty"`
}

// MemoryState returns a holder's.
func (tx *Tx) MemoryState(holder string) (MemoryState, error) {
	state, err := first(tx, func(s *MemoryState) []any { return []any{asJSON(s)} }, `SELECT record FROM memories WHERE holder = $1`, holder)
	return *cmp.Or(state, &MemoryState{}), err
}

// SetMemoryState stores a holder's.
func (tx *Tx) SetMemoryState(holder string, state MemoryState) error {
	return tx.exec(`INSERT INTO memories (holder, record) VALUES ($1, $2) ON CONFLICT (holder) DO UPDATE SET record = $2`, holder, asJSON(&state))
}

// Profile is a version of a person's user.md.
type Profile struct {
	Version, CreatedAt int64
	Text               string
}

// KeepProfile adds a version, unless the latest has the same text.
func (tx *Tx) KeepProfile(person, text string) error {
	return tx.exec(`INSERT INTO profile_versions (person_id, version, text, created_at)
		SELECT CAST($1 AS TEXT), coalesce((SELECT max(version) FROM profile_versions WHERE person_id = $1), 0) + 1, CAST($2 AS TEXT), CAST($3 AS BIGINT)
		WHERE coalesce((SELECT text FROM profile_versions WHERE person_id = $1 ORDER BY version DESC LIMIT 1), '') <> $2 ON CONFLICT DO NOTHING`,
		person, text, tx.nowMillis())
}

// Profiles returns the versions of a person's user.md, oldest first.
func (tx *Tx) Profiles(person string) ([]Profile, error) {
	return all(tx, func(p *Profile) []any { return []any{&p.Version, &p.CreatedAt, &p.Text} },
		`SELECT version, created_at, text FROM profile_versions WHERE person_id = $1 ORDER BY version`, person)
}

// RewriteProfile replaces a version's text. Only erasing does that.
func (tx *Tx) RewriteProfile(person string, p Profile) error {
	return tx.exec(`UPDATE profile_versions SET text = $3 WHERE person_id = $1 AND version = $2`, person, p.Version, p.Text)
}

// MemoryJob is background work on a conversation's memory.
type MemoryJob struct {
	Conversation int64      `json:"conversation"`
	Work         MemoryWork `json:"chore"`
}

// MemoryWork is what a [MemoryJob] does.
type MemoryWork string

// The background jobs. Tidy extracts, dreams and embeds, as they are due, once the conversation is quiet.
const (
	Tidy         MemoryWork = "tidy"
	Extract      MemoryWork = "extract"
	Embed        MemoryWork = "embed"
	Dream        MemoryWork = "dream"
	PreviewDream MemoryWork = "preview"
	FindToForget MemoryWork = "find_to_forget"
	Scrub        MemoryWork = "scrub"
)

// Kind implements [jobs.Job].
func (MemoryJob) Kind() string { return "memory" }

// RunsLocally implements [jobs.Local].
func (MemoryJob) RunsLocally() {}

// QueueMemoryWork queues a background job.
func (tx *Tx) QueueMemoryWork(c *Conversation, kind MemoryWork, delay time.Duration) error {
	return tx.Enqueue(MemoryJob{c.ID, kind}, delay)
}
