// Package skillstore installs, lists, updates and removes the skills in one folder.
//
// Installing has two steps. [Store.Inspect] reads a source into a [Bundle], which is shown to the user, and
// [Store.Install] writes exactly that. An update is the same, with a request from [Store.Updates]. Where the
// steps are far apart, [Store.Hold] keeps the bundle between them. Errors for the user come from [lang.Errorf].
package skillstore

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/internal/files/paths"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/process"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/skills"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/source"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// These are hidden, so that no turn loads them.
const (
	originFile  = ".origin.json"
	replacedDir = ".replaced"
	pendingDir  = ".pending"
)

// Store is a folder of skills, which need not exist yet.
type Store struct {
	Dir string
	// Environ is git's environment, and its PATH is where the programs that skills need are looked for.
	Environ []string
	// Resolve, if set, must let each local file of a source through before it is read.
	Resolve func(path string) (string, error)
}

// Origin is where an installed skill came from. Its JSON form is stored in the skill's folder.
type Origin struct {
	Source string `json:"source"`
	Ref    string `json:"ref,omitempty"`
	Commit string `json:"commit,omitempty"`
	Folder string `json:"folder"`
	// Digest is that of its files as they were installed.
	Digest      string    `json:"digest"`
	InstalledAt time.Time `json:"installed_at"`
}

// InWords is the source with the start of its commit.
func (o Origin) InWords() string {
	if o.Commit == "" {
		return o.Source
	}
	return o.Source + " @ " + clip.Head(o.Commit, 12)
}

// Installed is a skill in the store.
type Installed struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Path is that of its instructions.
	Path  string       `json:"path"`
	Needs skills.Needs `json:"needs"`
	Unmet skills.Unmet `json:"unmet"`
	// Origin is nil for one that was put there by hand.
	Origin *Origin `json:"origin,omitempty"`
}

// List returns the skills by name, and a line for each that cannot be loaded.
func (s Store) List() (all []Installed, problems []string) {
	r := &source.Reader{}
	for _, skill := range skills.InRoot(r, s.Dir) {
		all = append(all, Installed{skill.Name, skill.Description, skill.Path, skill.Needs, s.unmet(skill.Needs), OriginOf(skill.Path)})
	}
	slices.SortStableFunc(all, func(a, b Installed) int { return strings.Compare(a.Name, b.Name) })
	return all, r.Problems
}

func (s Store) unmet(n skills.Needs) skills.Unmet {
	return n.Unmet(func(program string) bool { return process.Find(s.Environ, program) != "" })
}

// OriginOf returns the origin of the skill whose instructions are at path, or nil if it was not installed.
func OriginOf(path string) *Origin {
	var o Origin
	text, err := source.ReadText(filepath.Join(filepath.Dir(path), originFile))
	if err != nil || json.Unmarshal([]byte(text), &o) != nil || o.Source == "" {
		return nil
	}
	return &o
}

// Updates returns the requests that fetch some skills again, one for each source. With no names, they are for all that were installed.
func (s Store) Updates(names ...string) (requests []Request, _ error) {
	all, _ := s.List()
	if len(names) > 0 {
		var chosen []Installed
		for _, name := range names {
			skill, found := find(all, name)
			if !found {
				return nil, s.missing(name)
			}
			if skill.Origin == nil {
				return nil, lang.Errorf("%s was not installed from anywhere, so there is nothing to update it from.", skill.Name)
			}
			chosen = append(chosen, skill)
		}
		all = chosen
	}
	for _, skill := range all {
		if o := skill.Origin; o != nil {
			i := slices.IndexFunc(requests, func(r Request) bool { return r.Source == o.Source && r.Ref == o.Ref })
			if i < 0 {
				i, requests = len(requests), append(requests, Request{Source: o.Source, Ref: o.Ref})
			}
			requests[i].Only = append(requests[i].Only, o.Folder)
		}
	}
	return requests, nil
}

func find(all []Installed, name string) (Installed, bool) {
	return skills.Find(all, name, func(s Installed) (string, string) { return s.Name, "" })
}

func (s Store) missing(name string) error {
	return lang.Errorf("There is no skill %q in %s.", clip.Line(name, 100), s.Dir)
}

// present is what the store holds under a name.
type present struct {
	// origin is nil if it was put there by hand, or has been edited.
	origin *Origin
	files  []File
}

// readPresent reads a skill's folder. What cannot be read counts as edited, and so is kept.
func readPresent(dir string) (p present) {
	t := tree{walk: func(visit visitor) error {
		return walkFolder(dir, func(path string) (string, error) { return path, nil }, visit)
	}}
	entries, err := t.list()
	if err != nil || (&folder{entries: entries}).check() != nil {
		return p
	}
	wanted := map[entry]func([]byte){}
	for _, e := range entries {
		wanted[e] = func(data []byte) { p.files = append(p.files, File{e.name, e.mode&0o111 != 0, data}) }
	}
	err = readWanted(t, wanted)
	sortFiles(p.files)
	if o := OriginOf(filepath.Join(dir, skills.FileName)); err == nil && o != nil && o.Digest == digestOf(p.files) && !paths.Exists(filepath.Join(dir, ".git")) {
		p.origin = o
	}
	return p
}

// compare sets what depends on this machine, and on what the store holds now.
func (s Store) compare(b *Bundle) {
	for i := range b.Skills {
		c := &b.Skills[i]
		dir := filepath.Join(s.Dir, c.Name)
		if c.Unmet, c.Effect, c.Changed = s.unmet(c.Needs), Adds, nil; paths.Exists(dir + ".md") {
			c.Effect = Replaces
		}
		if !paths.Exists(dir) {
			continue
		}
		old, origin := readPresent(dir), OriginOf(filepath.Join(dir, skills.FileName))
		c.Changed = changedFiles(old.files, c.Files)
		switch sameSource := origin != nil && origin.Source == b.Source; {
		case sameSource && origin.Ref == b.Ref && origin.Digest == digestOf(c.Files) && paths.Exists(filepath.Join(dir, skills.FileName)):
			c.Effect, c.Changed = Unchanged, nil // Any edits stay, since the source has nothing new.
		case sameSource && old.origin != nil && c.Effect == Adds:
			c.Effect = Updates
		default:
			c.Effect = Replaces
		}
	}
}

func changedFiles(before, after []File) (names []string) {
	old := map[string]File{}
	for _, f := range before {
		old[f.Path] = f
	}
	for _, f := range after {
		if was, ok := old[f.Path]; !ok || was.Executable != f.Executable || !bytes.Equal(was.Data, f.Data) {
			names = append(names, f.Path)
		}
		delete(old, f.Path)
	}
	for name := range old {
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}

// Outcome is what a change to the store did.
type Outcome struct {
	// Names are the skills that were installed or removed.
	Names []string `json:"names"`
	// Kept has the paths to which the user's own work was moved.
	Kept []string `json:"kept,omitempty"`
}

// Install writes a bundle's skills. It runs nothing, and changes nothing if it fails.
func (s Store) Install(ctx context.Context, b *Bundle) (Outcome, error) {
	return s.change(ctx, func(c *change) error {
		s.compare(b)
		room := maxSkills - len(new(source.Reader).List(s.Dir))
		for _, skill := range b.Pending() {
			if skill.Effect == Adds {
				if room--; room < 0 {
					return lang.Errorf("A folder holds up to %s skills. Name those that you want, as in SOURCE#NAME.", lang.Count(maxSkills))
				}
			}
			origin := Origin{b.Source, b.Ref, b.Commit, skill.Folder, digestOf(skill.Files), time.Now().UTC().Truncate(time.Second)}
			if err := c.write(skill, origin); err != nil {
				return err
			}
		}
		for _, skill := range b.Pending() {
			dir := filepath.Join(s.Dir, skill.Name)
			if err := errors.Join(c.setAside(dir+".md", true), c.setAside(dir, skill.Effect == Replaces)); err != nil {
				return err
			}
			if err := c.move(c.written(skill), dir); err != nil {
				return err
			}
			c.Names = append(c.Names, skill.Name)
		}
		_ = os.Remove(s.heldPath(b.Digest())) // It may never have been held.
		return nil
	})
}

// Locate returns the folder or the file of a skill, which may be one that cannot be loaded.
func (s Store) Locate(name string) (string, error) {
	all, _ := s.List()
	if skill, found := find(all, name); found {
		if dir := filepath.Dir(skill.Path); isInstructions(filepath.ToSlash(skill.Path)) && dir != s.Dir {
			return dir, nil
		}
		return skill.Path, nil
	}
	for _, path := range []string{filepath.Join(s.Dir, name, skills.FileName), filepath.Join(s.Dir, name+".md")} {
		if skills.IsName(name) && paths.Exists(path) {
			return strings.TrimSuffix(path, string(filepath.Separator)+skills.FileName), nil
		}
	}
	return "", s.missing(name)
}

// Remove takes a skill out of use. One that was written or edited by hand is kept aside.
func (s Store) Remove(ctx context.Context, name string) (Outcome, error) {
	if _, err := s.Locate(name); err != nil {
		return Outcome{}, err
	}
	return s.change(ctx, func(c *change) error {
		path, err := s.Locate(name)
		if err != nil {
			return err
		}
		c.Names = []string{strings.TrimSuffix(filepath.Base(path), ".md")}
		return c.setAside(path, readPresent(path).origin == nil)
	})
}

// InWords says what was installed or, if removed is set, removed.
func (o Outcome) InWords(l lang.Lang, removed bool) string {
	text := l.T("Installed %s.", listed(o.Names))
	if removed {
		text = l.T("Removed %s.", listed(o.Names))
	}
	if len(o.Names) == 0 {
		text = l.T("Everything is up to date.")
	}
	for _, path := range o.Kept {
		text += "\n" + l.T("The earlier files are kept in %s.", path)
	}
	return text
}
