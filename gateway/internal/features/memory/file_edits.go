package memory

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/internal/memory/notes"
)

// A note that came from a file can be edited in two places: in the file, and in the
// database from a chat or the console. This file keeps both kinds of edit.

// fileBatch marks the versions of a note that its file brought about.
const fileBatch = "file"

func hashOf(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))[:32] }

func fieldsOf(n notes.Note) FileFields {
	return FileFields{Title: hashOf(n.Title), Text: hashOf(n.Text), Importance: n.Importance, Pinned: n.Pinned, Removed: n.Removed}
}

// lastRead returns what a note's file said when it was last read.
func (m Memory) lastRead(file File, n Note) (FileFields, error) {
	if file.Read != nil {
		return *file.Read, nil
	}
	// Release 0.2 stored no fields, but made a version at each reading.
	versions, err := VersionsOf(m.Tx, n)
	for _, v := range slices.Backward(versions) {
		if v.Batch == fileBatch {
			return fieldsOf(v.Note), err
		}
	}
	return FileFields{}, err
}

// takeFile brings a new or changed file into its note. Each file has a note of its
// own, even if another says the same, since the note follows that file.
func (m Memory) takeFile(path string, file File) (File, error) {
	read, err := notes.Read(path)
	if err != nil {
		return file, people.Refusal(err.Error())
	}
	if err := m.check(&read); err != nil && !read.Removed {
		return file, err
	}
	n, err := NoteByID(m.Tx, m.Holder, file.Note)
	if err != nil {
		return file, err
	}
	next := read
	if n != nil {
		before, err := m.lastRead(file, *n)
		if err != nil {
			return file, err
		}
		var conflict bool
		if next, conflict = mergeEdits(before, read, n.Note); conflict {
			n, next = nil, read // The edited note stays, and the file gets a new one.
		}
	}
	switch {
	case n == nil && next.Removed:
	case next.Removed && !n.Removed:
		err = m.Remove(n.ID)
	case n == nil || !next.Removed && (fieldsOf(next) != fieldsOf(n.Note) || !next.Expires.Equal(n.Expires)):
		n, err = m.write(next, n)
	}
	if file.Note, file.Read = 0, new(fieldsOf(read)); n != nil {
		file.Note = n.ID
	}
	return file, err
}

// mergeEdits takes from a file what has changed in it since before, and the rest
// from the stored note. It is a conflict if both have changed the text.
func mergeEdits(before FileFields, file, stored notes.Note) (merged notes.Note, conflict bool) {
	now, merged := fieldsOf(file), file
	merged.Updated = time.Time{} // People who edit a file leave its date alone.
	if now.Title == before.Title {
		merged.Title = stored.Title
	}
	if now.Importance == before.Importance {
		merged.Importance = stored.Importance
	}
	if now.Pinned == before.Pinned {
		merged.Pinned = stored.Pinned
	}
	if now.Text != before.Text {
		return merged, !stored.Removed && hashOf(stored.Text) != before.Text && stored.Text != file.Text
	}
	if merged.Text = stored.Text; now.Removed == before.Removed {
		merged.Removed = stored.Removed
	}
	return merged, false
}

// dropFile removes the note of a file that has gone, unless its text is no longer the file's.
func (m Memory) dropFile(file File) error {
	n, err := NoteByID(m.Tx, m.Holder, file.Note)
	if n == nil || n.Removed {
		return err
	}
	before, err := m.lastRead(file, *n)
	if err != nil || before.Text != hashOf(n.Text) {
		return err
	}
	return m.Remove(n.ID)
}

// writeBack puts a person's own edit of a note into the file that it came from.
// The model's edits stay in the database, since changing these files needs consent.
func (m Memory) writeBack(n Note) error {
	if m.Batch != "user" || !m.private() || n.Removed {
		return nil
	}
	state, err := StateOf(m.Tx, m.Holder)
	dir, _ := m.places()
	for name, file := range state.Files {
		if file.Note != n.ID || file.Problem != "" {
			continue
		}
		m.Tx.AfterCommit(func() {
			// The edit is safe in the database whether or not this works.
			if err := notes.ReplaceText(filepath.Join(dir, name), n.Text); err != nil && m.Log != nil {
				m.Log.Warn("a note's file keeps its old text", "error", err)
			}
		})
	}
	return err
}
