package memory

import (
	"cmp"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/memory/notes"
)

// forgetRequest is a /forget, from when it is typed until its prompt is answered.
type forgetRequest struct {
	Token  string       `json:"token"`
	Person string       `json:"person"`
	Words  string       `json:"words"`
	Target store.Target `json:"target"`
	// These are set once the matches have been found: the message that lists them, a hash of them, and the files among them.
	Prompt int64       `json:"prompt,omitempty"`
	Shown  string      `json:"shown,omitempty"`
	Files  []SavedFile `json:"files,omitempty"`
}

// State is what is kept for a holder besides notes. The index of notes is its lock.
type State struct {
	// Files has each file in the memory folder as it was last read.
	Files map[string]File `json:"files,omitempty"`
	// Dream is the batch of the last consolidation, and Dreamt when one was last tried.
	Dream  string    `json:"dream,omitempty"`
	Dreamt time.Time `json:"dreamt,omitzero"`
	// Preview is a consolidation that waits for the user, made for these versions of the notes.
	Preview  *notes.Plan     `json:"preview,omitempty"`
	Versions map[int64]int64 `json:"versions,omitempty"`
	// Trouble is why the last embedding failed, if it did.
	Trouble string `json:"trouble,omitempty"`
	// Forget is a /forget that has not been answered.
	Forget *forgetRequest `json:"forget,omitempty"`
}

// File is a file and the note that it became, or why it did not.
type File struct {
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

// StateOf returns what is kept for a holder besides notes.
func StateOf(tx *store.Tx, holder string) (State, error) {
	state, err := store.First(tx, store.WholeJSON[State], `SELECT record FROM memories WHERE holder = $1`, holder)
	return *cmp.Or(state, &State{}), err
}

// saveState replaces a holder's state. The caller has locked the index of notes.
func saveState(tx *store.Tx, holder string, state State) error {
	return tx.Exec(`INSERT INTO memories (holder, record) VALUES ($1, $2) ON CONFLICT (holder) DO UPDATE SET record = $2`, holder, store.JSON(&state))
}

// Profile is a version of a person's user.md.
type Profile struct {
	Version, CreatedAt int64
	Text               string
}

// keepProfile adds a version, unless the latest has the same text.
func keepProfile(tx *store.Tx, holder, text string) error {
	return tx.Exec(`INSERT INTO profile_versions (person_id, version, text, created_at)
		SELECT CAST($1 AS TEXT), coalesce((SELECT max(version) FROM profile_versions WHERE person_id = $1), 0) + 1, CAST($2 AS TEXT), CAST($3 AS BIGINT)
		WHERE coalesce((SELECT text FROM profile_versions WHERE person_id = $1 ORDER BY version DESC LIMIT 1), '') <> $2 ON CONFLICT DO NOTHING`,
		holder, text, tx.NowMillis())
}

// profilesOf returns the versions of a holder's user.md, oldest first.
func profilesOf(tx *store.Tx, holder string) ([]Profile, error) {
	return store.All(tx, func(p *Profile) []any { return []any{&p.Version, &p.CreatedAt, &p.Text} },
		`SELECT version, created_at, text FROM profile_versions WHERE person_id = $1 ORDER BY version`, holder)
}

// rewriteProfile replaces a version's text. Only erasing does that.
func rewriteProfile(tx *store.Tx, holder string, p Profile) error {
	return tx.Exec(`UPDATE profile_versions SET text = $3 WHERE person_id = $1 AND version = $2`, holder, p.Version, p.Text)
}
