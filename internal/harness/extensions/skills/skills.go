// Package skills finds skills and commands: Markdown that instructs the model
// once it or the user calls for it.
package skills

import (
	"cmp"
	"embed"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/ohmo-dev/ohmo/internal/files/frontmatter"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/source"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

// Skill is what is known of a skill before it is used.
type Skill struct {
	// Name comes from the file, and Alias from the front matter.
	Name, Alias, Description, Hint string
	// Path is empty for one whose text is held here.
	Path string
	// Plugin is the folder of the plugin that it is part of.
	Plugin            string
	ForUser, ForModel bool
	Needs             Needs
	// Unmet is set by whoever knows the machine.
	Unmet Unmet
	// Personal marks one that its user has taught, or corrected.
	Personal bool

	text string
	// corrections follow its instructions.
	corrections string
	// tags are further words that it is found by.
	tags  []string
	terms *terms
	// tools is its allowed-tools.
	tools []string
}

func newSkill(name string, d frontmatter.Document) (Skill, error) {
	forUser, err := d.Flag("userinvocable", true)
	hidden, alsoErr := d.Flag("disablemodelinvocation", false)
	if d.Body == "" && !d.Has("description") {
		err = errors.New("there are no instructions in it")
	}
	return Skill{
		Name: strings.Join(strings.Fields(name), "-"), Alias: clip.Line(d.Text("name"), 100), Description: clip.Line(d.Summary(), 1_000),
		Hint: clip.Line(d.Text("argumenthint"), 100), ForUser: forUser, ForModel: !hidden, tools: d.List("allowedtools"),
		Needs: readNeeds(d), tags: words(d.List("tags"), d.Section("metadata").Section("hermes").List("tags")), terms: new(terms),
	}, cmp.Or(err, alsoErr)
}

// FromText makes a skill that has no file of its own.
func FromText(name, text string) (Skill, error) {
	d, err := frontmatter.Parse(text)
	if err != nil {
		return Skill{}, err
	}
	s, err := newSkill(name, d)
	s.text = text
	return s, err
}

// FromFile returns the skill in a file, or none.
func FromFile(r *source.Reader, name, path string) []Skill {
	d, ok := r.Document(path)
	if !ok {
		return nil
	}
	s, err := newSkill(name, d)
	if s.Path = path; err != nil {
		r.Skip(path, "%v", err)
		return nil
	}
	return []Skill{s}
}

// FileName is that of a skill's instructions within its folder.
const FileName = "SKILL.md"

// InRoot returns the skills written as <name>/SKILL.md or <name>.md. Folders of the first kind may be grouped in others, as Hermes has them.
func InRoot(r *source.Reader, root string) (found []Skill) {
	for _, path := range r.List(root) {
		switch {
		case filepath.Base(path) == FileName:
			return FromFile(r, filepath.Base(root), path) // The root is itself one skill.
		case source.IsMarkdown(path):
			found = append(found, FromFile(r, source.Stem(path), path)...)
		default:
			inside, hasFile := inFolder(r, path, maxGrouping)
			if found = append(found, inside...); !hasFile && !r.Quiet && r.IsDir(path) {
				r.Skip(path, "there is no %s in this folder", FileName)
			}
		}
	}
	return found
}

// maxGrouping is how many folders may stand between a root and a skill's own.
const maxGrouping = 2

// inFolder returns a folder's skill, or else those below it. hasFile is also true of a file that is skipped.
func inFolder(r *source.Reader, dir string, depth int) (found []Skill, hasFile bool) {
	name, usual := filepath.Base(dir), filepath.Join(dir, FileName)
	if found = FromFile(r, name, usual); found != nil || r.Exists(usual) {
		return found, true
	}
	inside := r.List(dir)
	if i := slices.IndexFunc(inside, func(file string) bool { return strings.EqualFold(filepath.Base(file), FileName) }); i >= 0 {
		return FromFile(r, name, inside[i]), true
	}
	for _, path := range inside {
		if depth > 0 && r.IsDir(path) {
			more, has := inFolder(r, path, depth-1)
			found, hasFile = append(found, more...), hasFile || has
		}
	}
	return found, hasFile
}

// Commands returns those in a file, or under a folder, named as in "git:push".
func Commands(r *source.Reader, path string) (found []Skill) {
	for _, file := range r.Tree(path) {
		found = append(found, FromFile(r, strings.TrimSuffix(file.Name, ":SKILL"), file.Path)...)
	}
	return found
}

//go:embed bundled/*.md
var bundledFiles embed.FS

var bundled = sync.OnceValue(func() (all []Skill) {
	names, _ := fs.Glob(bundledFiles, "bundled/*.md") // They are embedded, and a test loads each.
	for _, name := range names {
		text, _ := bundledFiles.ReadFile(name)
		if s, err := FromText(source.Stem(name), string(text)); err == nil {
			all = append(all, s)
		}
	}
	return all
})

// Merge adds the bundled skills, and sorts by name. Of two with one name the later
// wins, and a bundled one also gives way to a plugin's.
func Merge(found []Skill) []Skill {
	if len(found) == 0 {
		return bundled()
	}
	all := slices.Clone(found)
	slices.Reverse(all)
	for _, b := range bundled() {
		if !slices.ContainsFunc(found, func(s Skill) bool { return s.Plugin != "" && strings.HasSuffix(s.Name, ":"+b.Name) }) {
			all = append(all, b)
		}
	}
	slices.SortStableFunc(all, func(a, b Skill) int { return strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)) })
	return slices.CompactFunc(all, func(a, b Skill) bool { return strings.EqualFold(a.Name, b.Name) })
}

// Some chat apps allow no separator in a command but "_".
var underscores = strings.NewReplacer("-", "_", ":", "_", ".", "_", " ", "_")

// Find picks by the exact name, then by one that differs in case or separators,
// then by an alias or the part after the last colon.
func Find[T any](all []T, wanted string, names func(T) (name, alias string)) (found T, ok bool) {
	fold := func(name string) string { return underscores.Replace(strings.ToLower(name)) }
	wanted = strings.TrimPrefix(strings.TrimSpace(wanted), "/")
	best, folded := 0, fold(wanted)
	for _, item := range all {
		rank := 0
		switch name, alias := names(item); {
		case name == wanted:
			rank = 3
		case fold(name) == folded:
			rank = 2
		case alias != "" && fold(alias) == folded, fold(name[strings.LastIndex(name, ":")+1:]) == folded:
			rank = 1
		}
		if rank > best {
			found, best = item, rank
		}
	}
	return found, best > 0
}

// IsName reports whether a new skill may have a name, which is also that of its folder.
func IsName(name string) bool {
	isForeign := func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.M, unicode.Nd) && !strings.ContainsRune("._-", r)
	}
	return name != "" && utf8.RuneCountInString(name) <= 64 && !strings.ContainsFunc(name, isForeign) &&
		!strings.ContainsAny(name[:1], "._-") && !strings.EqualFold(filepath.Ext(name), ".md")
}

// IsBundled reports whether a skill comes with the program.
func (s Skill) IsBundled() bool { return s.Path == "" && s.Plugin == "" && !s.Personal }
