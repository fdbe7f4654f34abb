package skillstore

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/internal/files/textfile"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/skills"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

const (
	maxSourceFiles  = 50_000
	maxArchiveBytes = 256 << 20
	maxListBytes    = 16 << 20
	maxPathBytes    = 1_000
	// maxSkills is as many as are loaded from one folder.
	maxSkills       = 1_000
	maxSkillFiles   = 1_000
	maxSkillBytes   = 25 << 20
	maxTextBytes    = 1 << 20
	maxBundleBytes  = 64 << 20
	inspectDeadline = 5 * time.Minute
)

// Request names skills to install.
type Request struct {
	// Source is a git address, or the absolute path of a folder, an archive or a Markdown file.
	Source string `json:"source"`
	// Ref is a branch, a tag or a commit. It is empty for the default branch.
	Ref string `json:"ref,omitempty"`
	// Only, if set, has the names or the folders of the skills that are wanted.
	Only []string `json:"only,omitempty"`
}

// ParseRequest reads a source as people type it: with "#" and skills' names or folders after it, or as a
// browser shows a repository's folder. absolute completes a path.
func ParseRequest(typed string, absolute func(path string) string) (r Request) {
	r.Source = textfile.Unquote(typed)
	if at := strings.LastIndex(r.Source, "#"); at >= 0 {
		if _, err := os.Lstat(absolute(r.Source)); err != nil {
			r.Source, r.Only = r.Source[:at], strings.FieldsFunc(r.Source[at+1:], textfile.IsComma)
		}
	}
	if !IsAddress(r.Source) {
		r.Source = absolute(r.Source)
	}
	return r.fromBrowser()
}

// Inspect reads the skills of a source into memory. It runs nothing of theirs, and changes nothing.
func (s Store) Inspect(ctx context.Context, r Request) (*Bundle, error) {
	ctx, cancel := context.WithTimeout(ctx, inspectDeadline)
	defer cancel()
	b := &Bundle{Source: r.Source, Ref: r.Ref}
	if IsAddress(r.Source) {
		dir, err := os.MkdirTemp("", "skill-")
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(dir)
		t, commit, err := s.fetch(ctx, r, dir, maxArchiveBytes)
		if err != nil {
			return nil, err
		}
		b.Source, b.Commit = withoutLogin(r.Source), commit
		return s.read(b, t, r.Only)
	}
	if r.Ref != "" {
		return nil, lang.Errorf("Only a git address has branches, tags and commits.")
	}
	resolve := s.Resolve
	if resolve == nil {
		resolve = func(path string) (string, error) { return path, nil }
	}
	resolved, err := resolve(r.Source)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(resolved); errors.Is(err, fs.ErrNotExist) {
		return nil, lang.Errorf("There is nothing at %s. Name a folder, an archive or a whole git address.", r.Source)
	} else if err == nil && !info.IsDir() && !info.Mode().IsRegular() {
		return nil, entry{name: r.Source, mode: info.Mode()}.fault()
	}
	file, err := os.Open(resolved)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	t, err := openLocal(file, resolve)
	if err != nil {
		return nil, err
	}
	return s.read(b, t, r.Only)
}

// folder is a skill's place in a source.
type folder struct {
	path    string
	entries []entry
	files   []File
	// text is its SKILL.md, and fault why it cannot be installed.
	text  []byte
	fault error
	skill skills.Skill
}

func (s Store) read(b *Bundle, t tree, only []string) (*Bundle, error) {
	entries, err := t.list()
	if err != nil {
		return nil, err
	}
	folders := findFolders(entries, only)
	if len(folders) == 0 {
		return nil, lang.Errorf("There is no SKILL.md in %s.", b.Source)
	}
	if err := readTexts(t, folders); err != nil {
		return nil, err
	}
	if folders, err = choose(folders, only); err != nil {
		return nil, err
	}
	usable, named := []*folder{}, map[string]string{}
	for _, f := range folders {
		key := strings.ToLower(f.skill.Name)
		if f.fault = cmp.Or(f.fault, f.check()); f.fault == nil && named[key] != "" {
			f.fault = lang.Errorf("The skill in %s has the same name.", named[key])
		}
		if f.fault != nil {
			b.Skipped = append(b.Skipped, f.path+": "+f.fault.Error())
			continue
		}
		usable, named[key] = append(usable, f), f.path
	}
	if len(usable) == 0 {
		return nil, folders[0].fault
	}
	if err := readFiles(t, usable); err != nil {
		return nil, err
	}
	for _, f := range usable {
		b.Skills = append(b.Skills, Candidate{Name: f.skill.Name, Description: f.skill.Description, Folder: f.path, Needs: f.skill.Needs, Files: f.files})
	}
	slices.SortFunc(b.Skills, func(a, b Candidate) int { return strings.Compare(a.Name, b.Name) })
	s.compare(b)
	return b, nil
}

func isInstructions(name string) bool { return strings.EqualFold(path.Base(name), skills.FileName) }

// findFolders gives each entry to the outermost folder above it that has a SKILL.md, unless an inner one is asked for.
// Hidden folders come last, since repositories keep copies in them for particular agents.
func findFolders(entries []entry, only []string) (folders []*folder) {
	byPath := map[string]*folder{}
	for _, e := range entries {
		if dir := path.Dir(e.name); isInstructions(e.name) && e.mode.IsRegular() && !strings.Contains("/"+e.name, "/node_modules/") {
			byPath[dir] = &folder{path: dir}
		}
	}
	for _, e := range entries {
		var owner *folder
		for dir := e.name; dir != "."; {
			dir = cmp.Or(dir[:max(0, strings.LastIndexByte(dir, '/'))], ".") // path.Dir would clean it again at each level.
			if owner = cmp.Or(byPath[dir], owner); byPath[dir] != nil && slices.Contains(only, dir) {
				break
			}
		}
		if owner == nil {
			continue
		}
		if owner.entries = append(owner.entries, e); len(owner.entries) == 1 {
			folders = append(folders, owner)
		}
	}
	hidden := func(f *folder) int { return strings.Count("/"+f.path, "/.") }
	slices.SortFunc(folders, func(a, b *folder) int {
		return cmp.Or(hidden(a)-hidden(b), strings.Count(a.path, "/")-strings.Count(b.path, "/"), strings.Compare(a.path, b.path))
	})
	return folders
}

// readWanted reads some entries, which must be as they were listed.
func readWanted(t tree, wanted map[entry]func(data []byte)) error {
	var total int64
	for e := range wanted {
		if total += e.size; total > maxBundleBytes {
			return lang.Errorf("The skills come to over %d MB. Name those that you want, as in SOURCE#NAME.", maxBundleBytes>>20)
		}
	}
	changed := lang.Errorf("The source changed while it was being read. Try again.")
	err := t.walk(func(e entry, open func() (io.ReadCloser, error)) error {
		take := wanted[e]
		if take == nil {
			return nil
		}
		delete(wanted, e)
		content, err := open()
		if err != nil {
			return err
		}
		defer content.Close()
		data, err := io.ReadAll(io.LimitReader(content, e.size+1))
		switch take(data); {
		case err != nil && t.isArchive:
			return damaged(err)
		case err == nil && int64(len(data)) != e.size:
			return changed
		}
		return err
	})
	if err == nil && len(wanted) > 0 {
		return changed
	}
	return err
}

func readTexts(t tree, folders []*folder) error {
	wanted := map[entry]func([]byte){}
	for _, f := range folders {
		e := f.entries[slices.IndexFunc(f.entries, func(e entry) bool { return path.Dir(e.name) == f.path && isInstructions(e.name) && e.mode.IsRegular() })]
		if f.skill.Name = path.Base(f.path); e.size > maxTextBytes {
			f.fault = lang.Errorf("SKILL.md is over %d MB.", maxTextBytes>>20)
		} else {
			wanted[e] = func(data []byte) { f.parse(data, t.name) }
		}
	}
	return readWanted(t, wanted)
}

// parse names the skill by its front matter, where that has a plain name, and else by its folder.
func (f *folder) parse(data []byte, top string) {
	if f.text = data; f.path == "." {
		f.skill.Name = top
	}
	text, err := textfile.Decode(data)
	var skill skills.Skill
	if err == nil {
		skill, err = skills.FromText(f.skill.Name, text.Content)
	}
	if err != nil {
		f.fault = lang.Errorf("SKILL.md cannot be read: %v", err)
		return
	}
	if f.skill = skill; skills.IsName(skill.Alias) {
		f.skill.Name = skill.Alias
	}
	if !skills.IsName(f.skill.Name) {
		f.fault = lang.Errorf("%q cannot be a skill's name. Give it a name in SKILL.md, of up to 64 letters, digits and hyphens.", clip.Line(f.skill.Name, 100))
	}
}

// choose keeps the folders that are asked for by name, by path, or by a path above them.
func choose(folders []*folder, only []string) ([]*folder, error) {
	if len(only) == 0 {
		return folders, nil
	}
	chosen := map[*folder]bool{}
	for _, wanted := range only {
		wanted = path.Clean(strings.TrimSpace(wanted))
		count := 0
		for _, matches := range []func(*folder) bool{
			func(f *folder) bool { return f.path == wanted || strings.EqualFold(f.skill.Name, wanted) },
			func(f *folder) bool { return wanted == "." || strings.Contains("/"+f.path+"/", "/"+wanted+"/") },
		} {
			for _, f := range folders {
				if matches(f) {
					chosen[f], count = true, count+1
				}
			}
			if count > 0 {
				break
			}
		}
		if count == 0 {
			var names []string
			for _, f := range folders {
				names = append(names, f.skill.Name)
			}
			return nil, lang.Errorf("The source has no skill %q. It has: %s", clip.Line(wanted, 100), clip.Line(strings.Join(names, ", "), 1_000))
		}
	}
	return slices.DeleteFunc(folders, func(f *folder) bool { return !chosen[f] }), nil
}

// check says why a folder's files cannot be installed.
func (f *folder) check() error {
	if len(f.entries) > maxSkillFiles {
		return lang.Errorf("The skill has over %s files.", lang.Count(maxSkillFiles))
	}
	// Some file systems take names that differ only in case for one.
	isFile := map[string]bool{}
	var total int64
	for _, e := range f.entries {
		if err := e.fault(); err != nil {
			return err
		}
		if total += e.size; total > maxSkillBytes {
			return lang.Errorf("The skill's files come to over %d MB.", maxSkillBytes>>20)
		}
		name := strings.ToLower(e.name)
		_, clashes := isFile[name]
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			clashes, isFile[dir] = clashes || isFile[dir], false
		}
		if isFile[name] = true; clashes {
			return lang.Errorf("%q clashes with the name of another file.", clip.Line(e.name, 200))
		}
	}
	return nil
}

func readFiles(t tree, folders []*folder) error {
	wanted := map[entry]func([]byte){}
	for _, f := range folders {
		for _, e := range f.entries {
			wanted[e] = func(data []byte) {
				file := File{Path: strings.TrimPrefix(e.name, f.path+"/"), Executable: e.mode&0o111 != 0, Data: data}
				if strings.EqualFold(file.Path, skills.FileName) {
					file.Path, file.Data = skills.FileName, f.text // It is the text that was parsed.
				}
				f.files = append(f.files, file)
			}
		}
	}
	err := readWanted(t, wanted)
	for _, f := range folders {
		sortFiles(f.files)
	}
	return err
}
