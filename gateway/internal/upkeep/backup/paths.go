package backup

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/files/textfile"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
)

// Folders says where an agent's folders are. Its JSON form is part of the manifest.
// Backups of release 0.2 have only Workspace.
type Folders struct {
	Workspace   string `json:"workspace"`
	Home        string `json:"home,omitempty"`
	Settings    string `json:"settings,omitempty"`
	Attachments string `json:"attachments,omitempty"`
}

func foldersOf(w config.Workspace) (Folders, error) {
	home, _ := os.UserHomeDir() // Without one, no path in it is moved.
	dir, err := settings.Dir()
	return Folders{Workspace: w.Dir, Home: home, Settings: dir, Attachments: w.MediaDir()}, err
}

func (f Folders) list() []string { return []string{f.Attachments, f.Workspace, f.Settings, f.Home} }

// withoutLinks returns the folders as grants and shares name them.
func (f Folders) withoutLinks() Folders {
	return Folders{realPath(f.Workspace), realPath(f.Home), realPath(f.Settings), realPath(f.Attachments)}
}

// realPath resolves the links in as much of a path as exists.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil && path != "" {
		return resolved
	}
	if parent := filepath.Dir(path); path != "" && parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
}

type move struct{ from, to string }

// pathMover changes the paths in a backup's folders to those of the same folders here.
type pathMover struct{ plain, escaped []move }

func newPathMover(m Manifest, here Folders) pathMover {
	there := m.Folders
	if there.Home == "" && filepath.Base(there.Workspace) == ".ohmo" {
		there.Home = filepath.Dir(there.Workspace)
	}
	var p pathMover
	add := func(from, to Folders) {
		for i, dir := range from.list() {
			if dir != "" && filepath.Dir(dir) != dir && to.list()[i] != "" {
				p.plain = append(p.plain, move{dir, to.list()[i]})
			}
		}
	}
	// Where a path is in both, the first wins: a grant matches only a path without links.
	add(m.RealFolders, here.withoutLinks())
	add(there, here)
	// The innermost folder decides, even if it has not moved.
	slices.SortStableFunc(p.plain, func(a, b move) int { return len(b.from) - len(a.from) })
	for _, m := range p.plain {
		p.escaped = append(p.escaped, move{escape(m.from), escape(m.to)})
	}
	return p
}

func escape(path string) string {
	text, _ := json.Marshal(path) // Every string has a JSON form.
	return string(text[1 : len(text)-1])
}

func (p pathMover) movesAny() bool {
	return slices.ContainsFunc(p.plain, func(m move) bool { return m.from != m.to })
}

// Text changes the paths within a text.
func (p pathMover) Text(text string) string { return replacePaths(text, p.plain, false) }

// JSON changes the paths within the strings of a JSON document.
func (p pathMover) JSON(text string) string { return replacePaths(text, p.escaped, true) }

// replacePaths takes only whole paths: /home/al is not in /home/alice, /mnt/home/al or host:/home/al.
func replacePaths(text string, moves []move, isJSON bool) string {
	if !slices.ContainsFunc(moves, func(m move) bool { return strings.Contains(text, m.from) }) {
		return text
	}
	var out strings.Builder
	for at := 0; at < len(text); {
		i := slices.IndexFunc(moves, func(m move) bool {
			return strings.HasPrefix(text[at:], m.from) && startsPath(text[:at], isJSON) && endsName(text[at+len(m.from):])
		})
		if i < 0 {
			out.WriteByte(text[at])
			at++
			continue
		}
		out.WriteString(moves[i].to)
		at += len(moves[i].from)
	}
	return out.String()
}

func inName(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '-' }

func startsPath(before string, isJSON bool) bool {
	// These are a line end, a tab, and the shell's > and <, as JSON has them.
	if isJSON && slices.ContainsFunc([]string{`\n`, `\t`, `\u003e`, `\u003c`}, func(s string) bool { return strings.HasSuffix(before, s) }) {
		return true
	}
	last, _ := utf8.DecodeLastRuneInString(before)
	return !inName(last) && !strings.ContainsRune("/.:~", last)
}

func endsName(after string) bool {
	next, _ := utf8.DecodeRuneInString(strings.TrimPrefix(after, "."))
	return !inName(next)
}

// filesWithPaths are the files of an unpacked backup whose paths the agent acts on.
const filesWithPaths = "{workspace/*.{json,md},workspace/groups/*/*.json,workspace/memory/*.md,workspace/people/*/user.md,workspace/personas/*/*.{json,md},workspace/{people,personas}/*/memory/*.md,settings/*.json}"

// moveFiles changes the paths in an unpacked backup's configuration, persona and links.
func (p pathMover) moveFiles(top string) error {
	return filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		name, relErr := filepath.Rel(top, path)
		if err := cmp.Or(err, relErr); err != nil {
			return err
		}
		if entry.Type() == fs.ModeSymlink {
			target, err := os.Readlink(path)
			if err != nil || p.Text(target) == target {
				return err
			}
			return errors.Join(os.Remove(path), os.Symlink(p.Text(target), path))
		}
		if !entry.Type().IsRegular() || !doublestar.MatchUnvalidated(filesWithPaths, filepath.ToSlash(name)) {
			return nil
		}
		return p.moveFile(path)
	})
}

func (p pathMover) moveFile(path string) error {
	file, _ := textfile.Read(path) // What is not text holds no path.
	moved := p.Text(file.Content)
	if filepath.Ext(path) == ".json" {
		moved = p.JSON(file.Content)
	}
	if moved == file.Content {
		return nil
	}
	return textfile.Write(path, moved, 0o600)
}
