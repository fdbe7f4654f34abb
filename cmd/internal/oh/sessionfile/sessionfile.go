// Package sessionfile keeps oh's sessions in files, in the format of the Python
// version. What that format cannot hold goes under a key of our own.
package sessionfile

import (
	"cmp"
	"crypto/rand"
	"crypto/sha1"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/files/atomicfile"
	"github.com/ohmo-dev/ohmo/internal/python"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/suggest"
)

const latest = "latest.json"

// Session is one conversation.
type Session struct {
	ID, Model, System string
	Saved             time.Time
	State
	// stored is its file as last read or written.
	stored os.FileInfo
}

// State is the part of a session that is stored under our own key.
type State struct {
	Name string `json:"name,omitempty"`
	// Dir is the folder that the session has moved to, if it has.
	Dir     string          `json:"dir,omitempty"`
	Plan    bool            `json:"plan,omitempty"`
	Spent   []Spent         `json:"spent,omitempty"`
	Entries []harness.Entry `json:"entries"`
	// Turn names the last turn in the store of snapshots.
	Turn string `json:"turn,omitempty"`
}

// Spent is the calls of one model.
type Spent struct {
	Model   string      `json:"model"`
	Calls   int         `json:"calls"`
	Usage   model.Usage `json:"usage"`
	Dollars float64     `json:"dollars"`
	// Unpriced means that Dollars leaves some of them out.
	Unpriced bool `json:"unpriced,omitempty"`
}

type file struct {
	python.Snapshot
	Own *State `json:"ohmo,omitempty"`
}

// New returns an empty session.
func New() *Session { return &Session{ID: newID()} }

func newID() string {
	id := make([]byte, 6)
	_, _ = rand.Read(id) // It never fails.
	return hex.EncodeToString(id)
}

// Summary is the start of the first message.
func (s *Session) Summary() string {
	for _, e := range s.Entries {
		if e.Kind == harness.UserEntry {
			return clip.Line(e.Text, 80)
		}
	}
	return ""
}

// Project names the folders of a working folder's data.
func Project(dir string) string {
	return fmt.Sprintf("%s-%.6x", filepath.Base(dir), sha1.Sum([]byte(dir)))
}

// Store is the sessions of one working folder.
type Store struct {
	// Dir holds the files.
	Dir  string
	work string
}

// Open returns the store under a data folder, and touches nothing.
func Open(data, work string) Store {
	return Store{Dir: filepath.Join(data, "sessions", Project(work)), work: work}
}

// Path is the file of the session with an id.
func (st Store) Path(id string) string { return filepath.Join(st.Dir, "session-"+id+".json") }

// Save stores a session. If another process has written it since, this one goes
// on under a new id, so that neither loses anything.
func (st Store) Save(s *Session) error {
	now, err := os.Stat(st.Path(s.ID))
	if err == nil && (s.stored == nil || !now.ModTime().Equal(s.stored.ModTime()) || now.Size() != s.stored.Size()) {
		s.ID = newID()
	}
	paths := []string{st.Path(s.ID)}
	if n := len(s.Entries); n == 0 || s.Entries[n-1].Ending != "" {
		paths = append(paths, filepath.Join(st.Dir, latest))
	}
	err = st.write(s, paths...)
	s.stored, _ = os.Stat(paths[0])
	return err
}

var plainName = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.-]{0,79}$`)

// Tag stores a copy of a session under a name, as JSON and as Markdown.
func (st Store) Tag(s *Session, name string) (path string, err error) {
	if lower := strings.ToLower(name); !plainName.MatchString(name) || lower == "latest" || strings.HasPrefix(lower, "session-") {
		return "", errors.New("a tag is one word of letters, digits and dashes, other than `latest` and `session-…`")
	}
	path = filepath.Join(st.Dir, name+".json")
	if err := st.write(s, path); err != nil {
		return "", err
	}
	return path, atomicfile.Write(filepath.Join(st.Dir, name+".md"), []byte(harness.Markdown(s.Entries)), 0o600)
}

func (st Store) write(s *Session, paths ...string) error {
	s.Saved = time.Now()
	f := file{Own: &s.State, Snapshot: python.Snapshot{
		ID: s.ID, Dir: st.work, Model: s.Model, System: s.System, Messages: python.Messages(s.Entries),
		SavedAt: float64(s.Saved.UnixMilli()) / 1000, Summary: s.Summary(),
	}}
	f.Count = len(f.Messages)
	for _, spent := range s.Spent {
		f.Usage.Input, f.Usage.Output = f.Usage.Input+spent.Usage.Input, f.Usage.Output+spent.Usage.Output
	}
	data, err := json.Marshal(f)
	err = errors.Join(err, os.MkdirAll(st.Dir, 0o700))
	for _, path := range paths {
		if err == nil {
			err = atomicfile.Write(path, data, 0o600)
		}
	}
	return err
}

// read stores the pictures of a Python session in files, if keepPictures is set.
func (st Store) read(path string, keepPictures bool) (*Session, error) {
	info, _ := os.Stat(path)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var f file
	if json.Unmarshal(data, &f) != nil || f.Messages == nil && f.Own == nil {
		return nil, fmt.Errorf("%s is damaged", path)
	}
	s := &Session{ID: f.ID, Model: f.Model, System: f.System, Saved: time.UnixMilli(int64(f.SavedAt * 1000))}
	if !plainName.MatchString(s.ID) {
		s.ID = newID()
	}
	if path == st.Path(s.ID) {
		s.stored = info
	}
	if f.Own != nil {
		s.State = *f.Own
		return s, nil
	}
	s.Spent = []Spent{{Model: f.Model, Usage: model.Usage{Input: f.Usage.Input, Output: f.Usage.Output}, Unpriced: true}}
	pictures := ""
	if keepPictures {
		pictures = filepath.Join(st.Dir, "pictures")
	}
	s.Entries, err = python.Entries(f.Messages, pictures)
	return s, err
}

// files returns the sessions' files, the last written first.
func (st Store) files() (found []os.FileInfo) {
	entries, _ := os.ReadDir(st.Dir) // A missing folder has none.
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && strings.HasPrefix(entry.Name(), "session-") && strings.HasSuffix(entry.Name(), ".json") {
			found = append(found, info)
		}
	}
	slices.SortStableFunc(found, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	return found
}

// List returns up to limit sessions, the latest first, and those that were skipped.
func (st Store) List(limit int) (sessions []*Session, skipped []error) {
	for _, info := range st.files() {
		if len(sessions) == limit {
			break
		}
		if s, err := st.read(filepath.Join(st.Dir, info.Name()), false); err != nil {
			skipped = append(skipped, err)
		} else {
			sessions = append(sessions, s)
		}
	}
	slices.SortStableFunc(sessions, func(a, b *Session) int { return b.Saved.Compare(a.Saved) })
	return sessions, skipped
}

// ChangedSince counts the sessions that were written after a time.
func (st Store) ChangedSince(t time.Time) int {
	return len(slices.DeleteFunc(st.files(), func(info os.FileInfo) bool { return !info.ModTime().After(t) }))
}

// maxSearched is how many of the latest sessions are read to find one by name.
const maxSearched = 200

// Latest returns the session that was saved last.
func (st Store) Latest() (s *Session, skipped []error, err error) {
	// Copying a folder changes its files' times, so more than one is read.
	sessions, skipped := st.List(20)
	if len(sessions) > 0 {
		s, err = st.Find(sessions[0].ID)
	} else if s, err = st.read(filepath.Join(st.Dir, latest), true); errors.Is(err, os.ErrNotExist) {
		err = fmt.Errorf("there is no session to continue in %s", st.work)
	}
	return s, skipped, err
}

// Find returns a session by its id, its tag, its name or the start of its id.
func (st Store) Find(name string) (*Session, error) {
	if plainName.MatchString(name) {
		for _, path := range []string{st.Path(name), filepath.Join(st.Dir, name+".json")} {
			if s, err := st.read(path, true); !errors.Is(err, os.ErrNotExist) {
				return s, err
			}
		}
	}
	sessions, _ := st.List(maxSearched)
	var known, begun []string
	for _, s := range sessions {
		if s.Name == name && name != "" {
			return st.read(st.Path(s.ID), true)
		}
		if known = append(known, s.ID, cmp.Or(s.Name, s.ID)); strings.HasPrefix(s.ID, name) && len(name) >= 4 {
			begun = append(begun, s.ID)
		}
	}
	if len(begun) == 1 {
		return st.read(st.Path(begun[0]), true)
	}
	if meant, ok := suggest.Nearest(name, known); ok {
		return nil, fmt.Errorf("there is no session %q; did you mean %q?", name, meant)
	}
	return nil, fmt.Errorf("there is no session %q in %s; /resume lists them", name, st.work)
}
