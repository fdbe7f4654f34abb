// Package subagents reads the definitions of subagents.
package subagents

import (
	"cmp"
	"embed"
	"errors"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/ohmo-dev/ohmo/internal/files/frontmatter"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/source"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/work"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const maxPromptBytes = 48_000

// Under returns the definitions in a file, or under a folder.
func Under(r *source.Reader, path string) (found []work.Definition) {
	for _, file := range r.Tree(path) {
		doc, ok := r.Document(file.Path)
		if !ok {
			continue
		}
		d, err := define(file.Name, doc)
		if err != nil {
			r.Skip(file.Path, "%v", err)
			continue
		}
		for _, key := range []string{"hooks", "permissions", "isolation"} {
			if doc.Has(key) {
				r.Skip(file.Path, "%q has no effect in an agent's definition", key)
			}
		}
		found = append(found, d)
	}
	return found
}

func define(name string, doc frontmatter.Document) (d work.Definition, err error) {
	d = work.Definition{
		Name: clip.Line(cmp.Or(doc.Text("name"), name), 100), Description: clip.Line(doc.Summary(), 1_000),
		Model: doc.Text("model"), Effort: doc.Keyword("effort"),
		Tools: doc.List("tools"), Denied: doc.List("disallowedtools"), Plan: doc.Keyword("permissionmode") == "plan",
	}
	if d.Description == "" {
		return d, errors.New("it has neither a description nor a prompt")
	}
	if doc.Keyword("model") == "inherit" {
		d.Model = ""
	}
	if doc.Has("tools") && len(d.Tools) == 0 {
		d.Tools = []string{"none"} // An empty list would mean all.
	}
	if doc.Has("disallowedtools") && len(d.Denied) == 0 && doc.Text("disallowedtools") != "[]" {
		return d, errors.New("disallowedTools must be a list of names")
	}
	if doc.Has("maxturns") {
		if d.MaxTurns, err = strconv.Atoi(strings.TrimSuffix(doc.Keyword("maxturns"), ".0")); err != nil || d.MaxTurns < 1 {
			return d, errors.New("maxTurns must be a whole number above 0")
		}
	}
	parts := []string{doc.Body, doc.Text("initialprompt"), doc.Text("criticalsystemreminder")}
	if skills := doc.List("skills"); len(skills) > 0 {
		if parts = append(parts, "First load these skills: "+strings.Join(skills, ", ")+"."); len(d.Tools) > 0 {
			d.Tools = append(d.Tools, "skill")
		}
	}
	if d.Prompt = strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n"); len(d.Prompt) > maxPromptBytes {
		return d, errors.New("the prompt is over 48 KB; move some of it to a skill")
	}
	return d, nil
}

//go:embed builtin/*.md
var builtinFiles embed.FS

var builtin = sync.OnceValue(func() (all []work.Definition) {
	names, _ := fs.Glob(builtinFiles, "builtin/*.md") // They are embedded, and a test loads each.
	for _, name := range names {
		text, _ := builtinFiles.ReadFile(name)
		doc, _ := frontmatter.Parse(string(text))
		if d, err := define(source.Stem(name), doc); err == nil {
			all = append(all, d)
		}
	}
	return all
})

// Merge adds the built-in definitions, and sorts by name. Of two with one name the later wins.
func Merge(found []work.Definition) []work.Definition {
	all := slices.Concat(builtin(), found)
	slices.Reverse(all)
	slices.SortStableFunc(all, func(a, b work.Definition) int {
		return strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name))
	})
	return slices.CompactFunc(all, func(a, b work.Definition) bool { return strings.EqualFold(a.Name, b.Name) })
}
