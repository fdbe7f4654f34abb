package memory

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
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

func (n *Note) fields() []any { return []any{store.JSON(n), &n.ID, &n.Holder, &n.Version, &n.number} }

func digestOf(text string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(notes.Normal(text))))[:32]
}

// NoteByID returns one of a holder's notes, or nil.
func NoteByID(tx *store.Tx, holder string, id int64) (*Note, error) {
	return store.First(tx, (*Note).fields, selectNotes+`holder = $1 AND id = $2`, holder, id)
}

// duplicateOf returns a holder's note that says just the same, or nil.
func duplicateOf(tx *store.Tx, holder string, note notes.Note) (*Note, error) {
	alike, err := store.All(tx, (*Note).fields, selectNotes+`holder = $1 AND digest = $2 ORDER BY id`, holder, digestOf(note.Text))
	for _, n := range alike {
		if n.Same(note) {
			return &n, nil
		}
	}
	return nil, err
}

// NotesOf returns a holder's notes, the removed ones too, oldest first.
func NotesOf(tx *store.Tx, holder string) ([]Note, error) {
	return store.All(tx, (*Note).fields, selectNotes+`holder = $1 ORDER BY id`, holder)
}

// LiveNotes returns the notes of all holders, apart from removed ones.
func LiveNotes(tx *store.Tx) ([]Note, error) {
	return store.All(tx, (*Note).fields, selectNotes+`digest IS NOT NULL ORDER BY id`)
}

// pinnedNotes returns a holder's pinned notes, oldest first.
func pinnedNotes(tx *store.Tx, holder string) ([]Note, error) {
	return store.All(tx, (*Note).fields, selectNotes+`holder = $1 AND pinned ORDER BY id`, holder)
}

// notesOfBatch returns, as they are now, the holder's notes that a batch changed.
func notesOfBatch(tx *store.Tx, holder, batch string) ([]Note, error) {
	return store.All(tx, (*Note).fields, selectNotes+`holder = $1 AND id IN (SELECT note_id FROM note_versions WHERE batch = $2) ORDER BY id`, holder, batch)
}

// VersionsOf returns every version of a note, oldest first.
func VersionsOf(tx *store.Tx, n Note) ([]Note, error) {
	return store.All(tx, func(v *Note) []any { return []any{store.JSON(v), &v.ID, &v.Version} },
		`SELECT record, note_id, version FROM note_versions WHERE note_id = $1 ORDER BY version`, n.ID)
}

// unembedded returns a holder's notes that have no vector from a model.
func unembedded(tx *store.Tx, holder, model string) ([]Note, error) {
	return store.All(tx, (*Note).fields, selectNotes+`holder = $1 AND digest IS NOT NULL AND embedder <> $2 ORDER BY id`, holder, model)
}

// setVector stores a note's vector, unless the note has changed since it was read.
func setVector(tx *store.Tx, n Note, model string, vector []byte) error {
	return tx.Exec(`UPDATE notes SET embedder = $3, vector = $4 WHERE id = $1 AND version = $2`, n.ID, n.Version, model, base64.StdEncoding.EncodeToString(vector))
}

// eachVector visits the embeddings that one model has made of a holder's notes.
func eachVector(tx *store.Tx, holder, model string, visit func(note int64, vector []byte)) error {
	type row struct {
		id     int64
		vector string
	}
	return store.Each(tx, func(r *row) []any { return []any{&r.id, &r.vector} }, func(r row) {
		vector, _ := base64.StdEncoding.DecodeString(r.vector) // A damaged one matches nothing.
		visit(r.id, vector)
	}, `SELECT id, vector FROM notes WHERE holder = $1 AND embedder = $2`, holder, model)
}
