package skillstore

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/files/textfile"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/skills"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// Bundle is the skills of one source, read whole and checked.
type Bundle struct {
	// Source has no password. Commit is empty unless it is a git address.
	Source string      `json:"source"`
	Ref    string      `json:"ref,omitempty"`
	Commit string      `json:"commit,omitempty"`
	Skills []Candidate `json:"skills"`
	// Skipped has a line for each skill that cannot be installed, with its folder and the reason.
	Skipped []string `json:"skipped,omitempty"`
}

// Candidate is a skill that may be installed.
type Candidate struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Folder is its place in the source.
	Folder string       `json:"folder"`
	Files  []File       `json:"files"`
	Needs  skills.Needs `json:"needs"`
	Unmet  skills.Unmet `json:"unmet"`
	Effect Effect       `json:"effect"`
	// Changed names the files that differ from those of the skill that it updates or replaces.
	Changed []string `json:"changed,omitempty"`
}

// Effect is what installing a skill would do.
type Effect string

// The effects.
const (
	Adds    Effect = "adds"
	Updates Effect = "updates"
	// Replaces is for a skill that has been edited, or that came from elsewhere. A copy of it is kept.
	Replaces  Effect = "replaces"
	Unchanged Effect = "unchanged"
)

// File is one of a skill's. Its path has slashes.
type File struct {
	Path       string `json:"path"`
	Executable bool   `json:"executable,omitempty"`
	Data       []byte `json:"-"`
}

func sortFiles(files []File) {
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
}

func digestOf(files []File) string {
	sum := sha256.New()
	for _, f := range files {
		_, _ = fmt.Fprintf(sum, "%q %t %d\n", f.Path, f.Executable, len(f.Data))
		sum.Write(f.Data)
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// Digest identifies every byte that would be installed, and where it is from. Consent is bound to it.
func (b *Bundle) Digest() string {
	sum := sha256.New()
	_, _ = fmt.Fprintf(sum, "%q %q %q\n", b.Source, b.Ref, b.Commit)
	for _, c := range b.Skills {
		_, _ = fmt.Fprintf(sum, "%q %q %s\n", c.Name, c.Folder, digestOf(c.Files))
	}
	return hex.EncodeToString(sum.Sum(nil)[:16])
}

// Pending returns the skills that installing would add or change.
func (b *Bundle) Pending() []Candidate {
	return slices.DeleteFunc(slices.Clone(b.Skills), func(c Candidate) bool { return c.Effect == Unchanged })
}

// Text returns its SKILL.md.
func (c Candidate) Text() string {
	for _, f := range c.Files {
		if f.Path == skills.FileName {
			text, _ := textfile.Decode(f.Data) // It has been read once.
			return strings.TrimSpace(text.Content)
		}
	}
	return ""
}

// TextBytes is the size of the pending skills' instructions together.
func (b *Bundle) TextBytes() (n int) {
	for _, c := range b.Pending() {
		n += len(c.Text())
	}
	return n
}

// Describe says, in plain text, what installing would bring and what that needs. withText adds each SKILL.md.
// The text is strangers', so it must be shown as text.
func (b *Bundle) Describe(l lang.Lang, withText bool) string {
	lines, pending := []string{l.T("From %s", Origin{Source: b.Source, Commit: b.Commit}.InWords())}, b.Pending()
	for _, c := range pending {
		lines = append(append(lines, ""), c.describe(l)...)
	}
	if same := len(b.Skills) - len(pending); same > 0 {
		lines = append(lines, "", l.T("Already up to date: %d", same))
	}
	for _, reason := range b.Skipped {
		lines = append(lines, l.T("Left out: %s", clip.Line(reason, 400)))
	}
	for _, c := range pending {
		if withText {
			lines = append(lines, "", c.Name+"/"+skills.FileName+":", c.Text())
		}
	}
	return clip.Valid(strings.Join(lines, "\n"))
}

func (c Candidate) describe(l lang.Lang) []string {
	var names, programs []string
	size := 0
	for _, f := range c.Files {
		if names, size = append(names, f.Path), size+len(f.Data); f.Executable {
			programs = append(programs, f.Path)
		}
	}
	lines := []string{c.Name + ": " + clip.Line(c.Description, 300), l.T("Files (%d, %s KB): %s", len(names), lang.Count((size+1023)/1024), listed(names))}
	if len(programs) > 0 {
		lines = append(lines, l.T("Executable: %s", listed(programs)))
	}
	if needs := c.Needs.InWords(l); needs != "" {
		lines = append(lines, l.T("Needs %s", needs))
	}
	if !c.Unmet.IsZero() {
		lines = append(lines, l.T("It will not be offered here (%s).", c.Unmet.InWords(l)))
	}
	if c.Effect == Replaces {
		lines = append(lines, l.T("It replaces a skill that you edited or got elsewhere. A copy of that is kept."))
	}
	if len(c.Changed) > 0 {
		lines = append(lines, l.T("Changed: %s", listed(c.Changed)))
	}
	return lines
}

// listed ends a long list with the number in all.
func listed(names []string) string {
	text := strings.Join(names, ", ")
	if len(text) <= 600 {
		return text
	}
	return fmt.Sprintf("%s… (%d)", clip.Head(text, 600), len(names))
}
