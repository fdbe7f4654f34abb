// Package projectmemory is what oh remembers of one project: a file for each
// entry, listed in MEMORY.md.
package projectmemory

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ohmo-dev/ohmo/internal/files/atomicfile"
	"github.com/ohmo-dev/ohmo/internal/files/textfile"
	"github.com/ohmo-dev/ohmo/internal/memory/notes"
	"github.com/ohmo-dev/ohmo/internal/memory/search"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/suggest"
)

// The scopes of an entry.
const (
	// Private is about the user, and is never shared.
	Private = "private"
	// Project is about the project, and stays on this machine unless it is shared.
	Project = "project"
	// Team is kept in the project's folder, to be committed.
	Team = "team"
)

// Memory is one project's entries. It is safe for concurrent use.
type Memory struct {
	// Dir holds the private and project entries, and TeamDir the team's.
	Dir, TeamDir string
	writing      sync.Mutex
}

// Open returns the memory in dir without reading or creating anything. work is the project's folder, with links resolved.
func Open(dir, work string) *Memory {
	return &Memory{Dir: dir, TeamDir: filepath.Join(work, ".openharness", "memory")}
}

// Entry is a note and its file.
type Entry struct {
	Path string `json:"path"`
	notes.Note
}

// Stem is the name by which commands know an entry.
func (e Entry) Stem() string { return strings.TrimSuffix(filepath.Base(e.Path), ".md") }

// checkTeamDir keeps a cloned repository from leading reads and writes elsewhere.
func (m *Memory) checkTeamDir() error {
	for _, path := range []string{filepath.Dir(m.TeamDir), m.TeamDir, filepath.Join(m.TeamDir, notes.IndexFile)} {
		if info, err := os.Lstat(path); err == nil && info.Mode()&os.ModeSymlink != 0 {
			return fmt.Errorf("%s is a link, so the team's memory is not used", path)
		}
	}
	return nil
}

// Entries returns the active entries, and a line for each file that was skipped.
func (m *Memory) Entries() (entries []Entry, problems []string) {
	dirs := []string{m.Dir, m.TeamDir}
	if err := m.checkTeamDir(); err != nil {
		dirs, problems = dirs[:1], []string{err.Error()}
	}
	for _, dir := range dirs {
		for _, name := range fileNames(dir) {
			path := filepath.Join(dir, name)
			n, err := notes.Read(path)
			if err == nil && n.Live(time.Now()) {
				err = n.Clean()
			}
			if dir == m.TeamDir {
				n.Scope = Team
			} else if n.Scope != Private {
				n.Scope = Project
			}
			if err != nil {
				problems = append(problems, path+": "+err.Error())
			} else if n.Live(time.Now()) {
				entries = append(entries, Entry{path, n})
			}
		}
	}
	return entries, problems
}

func fileNames(dir string) (names []string) {
	files, _ := os.ReadDir(dir) // A missing folder has none.
	for _, f := range files {
		if strings.HasSuffix(f.Name(), ".md") && !strings.EqualFold(f.Name(), notes.IndexFile) {
			names = append(names, f.Name())
		}
	}
	return names
}

// Find returns an entry by its stem, file name, title or id.
func (m *Memory) Find(name string) (Entry, error) {
	entries, _ := m.Entries()
	var stems []string
	for _, e := range entries {
		if stems = append(stems, e.Stem()); e.Stem() == strings.TrimSuffix(name, ".md") || name != "" && (strings.EqualFold(e.Title, name) || e.ID == name) {
			return e, nil
		}
	}
	if meant, ok := suggest.Nearest(name, stems); ok {
		return Entry{}, fmt.Errorf("there is no entry %q; did you mean %q?", name, meant)
	}
	return Entry{}, fmt.Errorf("there is no entry %q; /memory lists them", name)
}

// Search returns up to limit entries, the best first.
func (m *Memory) Search(query string, limit int) (found []Entry) {
	entries, _ := m.Entries()
	documents := make([]search.Document, len(entries))
	for i, e := range entries {
		documents[i] = search.Document{Text: e.Full(), Opens: true}
	}
	hits, _ := search.Find(search.NewInMemory(documents), query, time.Now(), limit) // This shelf never fails.
	for _, hit := range hits {
		found = append(found, entries[hit.Number])
	}
	return found
}

// Index returns the start of each MEMORY.md, for the system prompt.
func (m *Memory) Index(maxLines, maxBytes int) string {
	dirs, text := []string{m.Dir}, ""
	if m.checkTeamDir() == nil {
		dirs = append(dirs, m.TeamDir)
	}
	for _, dir := range dirs {
		if file, err := textfile.Read(filepath.Join(dir, notes.IndexFile)); err == nil {
			text += file.Content + "\n"
		}
	}
	lines := slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return (&notes.Note{Text: line}).Clean() != nil })
	return clip.Head(strings.Join(lines[:min(len(lines), max(maxLines, 0))], "\n"), max(maxBytes, 0))
}

// Recall returns the pinned entries and the best matches for a message, less those
// that seen already holds.
func (m *Memory) Recall(message, seen string, limit int) string {
	entries, _ := m.Entries()
	var lines []string
	for _, e := range append(slices.DeleteFunc(entries, func(e Entry) bool { return !e.Pinned }), m.Search(message, limit)...) {
		if line := e.line(); !strings.Contains(seen, line) && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	if len(lines) == 0 {
		return ""
	}
	return "[From the project's memory, which may be out of date:\n" + strings.Join(lines, "\n") + "]"
}

func (e Entry) line() string {
	return fmt.Sprintf("- %s (%s, %s): %q", e.Stem(), e.Scope, e.Updated.Format(time.DateOnly), clip.Head(e.Full(), 4_000))
}

// Draft returns the entry that a note would be: the one that says the same, or a new one.
func (m *Memory) Draft(n notes.Note) (Entry, error) {
	dir, kind := m.Dir, "project"
	switch n.Scope {
	case "", Project:
		n.Scope = Project
	case Private:
		kind = "user"
	case Team:
		if dir = m.TeamDir; m.checkTeamDir() != nil {
			return Entry{}, m.checkTeamDir()
		}
	default:
		return Entry{}, fmt.Errorf("the scope is private, project or team, not %q", n.Scope)
	}
	if err := n.Clean(); err != nil {
		return Entry{}, err
	}
	entries, _ := m.Entries()
	for _, e := range entries {
		if e.Scope == n.Scope && e.Same(n) {
			return e, nil
		}
	}
	n.Type, n.Category, n.Created = kind, "knowledge", time.Now()
	return Entry{filepath.Join(dir, n.FileName(fileNames(dir))), n}, nil
}

// Add saves a note, or refreshes the entry that says the same.
func (m *Memory) Add(n notes.Note) (Entry, error) {
	m.writing.Lock()
	defer m.writing.Unlock()
	e, err := m.Draft(n)
	if err != nil {
		return e, err
	}
	e.Updated = time.Now()
	return e, put(e)
}

// Change edits the entry of a name.
func (m *Memory) Change(name string, edit func(*Entry)) (Entry, error) {
	m.writing.Lock()
	defer m.writing.Unlock()
	e, err := m.Find(name)
	if err != nil {
		return e, err
	}
	edit(&e)
	if e.Updated = time.Now(); e.Clean() != nil {
		return e, e.Clean()
	}
	return e, put(e)
}

// Remove disables an entry. Its file stays.
func (m *Memory) Remove(name string) (Entry, error) {
	return m.Change(name, func(e *Entry) { e.Removed = true })
}

// Share moves a project entry to the team.
func (m *Memory) Share(name string) (Entry, error) {
	e, err := m.Find(name)
	if err != nil {
		return e, err
	}
	if e.Scope != Project {
		return e, fmt.Errorf("only a project entry can be shared, and this one's scope is %s", e.Scope)
	}
	shared, err := m.Add(notes.Note{Title: e.Title, Text: e.Text, Importance: e.Importance, Scope: Team})
	if err == nil {
		_, err = m.Remove(name)
	}
	return shared, err
}

var (
	frontMatter = regexp.MustCompile(`(?s)^\s*---[ \t]*\n(.*?\n)---[ \t]*(?:\n|$)`)
	field       = regexp.MustCompile(`(?m)^([\w-]+):.*\n(?:[ \t-].*\n)*`)
	bareKeys    = strings.NewReplacer("-", "", "_", "")
)

// put writes an entry and its line of the index. Front matter that we do not know stays.
func put(e Entry) error {
	dir, name := filepath.Split(e.Path)
	old, err := textfile.Read(e.Path)
	index, indexErr := textfile.Read(filepath.Join(dir, notes.IndexFile))
	if err := errors.Join(err, indexErr, os.MkdirAll(dir, 0o700)); err != nil {
		return err
	}
	head, body, _ := strings.Cut(string(e.File()), "\n---\n")
	if front := frontMatter.FindStringSubmatch(old.Content); front != nil {
		for _, f := range field.FindAllStringSubmatch(front[1], -1) {
			if f[1] == "supersedes" {
				head = strings.Replace(head, "\nsupersedes: []", "", 1)
			}
			if key := strings.ToLower(f[1]); !strings.Contains(bareKeys.Replace(head), "\n"+bareKeys.Replace(key)+":") {
				head += "\n" + strings.TrimSuffix(f[0], "\n")
			}
		}
	}
	if err := atomicfile.Save(e.Path, old.Encode(head+"\n---\n"+body), 0o600); err != nil {
		return err
	}
	lines := slices.DeleteFunc(slices.Collect(strings.Lines(index.Content)), func(line string) bool { return strings.Contains(line, "]("+name+")") })
	text := strings.Join(lines, "")
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	if !e.Removed {
		text += e.IndexLine(name)
	}
	return atomicfile.Save(filepath.Join(dir, notes.IndexFile), index.Encode(text), 0o600)
}
