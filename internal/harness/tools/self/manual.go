package self

import (
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/memory/search"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

const (
	manualDoc = "Search your own manual: what you can do, your commands and settings, and how each thing is set up. It is in English, so search in English."
	// sectionBytes is the size from which a section is cut in two, and answerBytes bounds a result.
	sectionBytes, answerBytes = 1_800, 12_000
	maxSections               = 6
)

// forEngineers are the pages that a search leaves out, since they use the same words for other things.
var forEngineers = []string{"architecture", "figures", "go-api"}

type manualArgs struct {
	Query string `json:"query,omitempty"`
	Page  string `json:"page,omitempty" jsonschema:"a page to read, or to search alone"`
}

// Manual returns the tool that searches the manual's Markdown files.
func Manual(files fs.FS) tool.Tool {
	return tool.New("manual", manualDoc, func(ctx context.Context, _ tool.Env, a manualArgs) (tool.Action, error) {
		return tool.Action{Summary: lang.From(ctx).T("Reading my manual"), ReadOnly: true, Run: func(context.Context) (string, error) { return a.consult(files) }}, nil
	})
}

// section is the text under one heading, or a part of it.
type section struct{ page, heading, text string }

// consult reads the pages anew each time, so that an idle program holds none of them.
func (a manualArgs) consult(files fs.FS) (string, error) {
	page := strings.TrimSuffix(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(a.Page)), "docs/"), ".md")
	var pages []string
	var sections []section
	err := fs.WalkDir(files, ".", func(path string, _ fs.DirEntry, err error) error {
		name, isPage := strings.CutSuffix(path, ".md")
		if !isPage {
			return err
		}
		content, err := fs.ReadFile(files, path)
		if pages = append(pages, name); name == page || page == "" && !slices.Contains(forEngineers, name) {
			sections = append(sections, sectionsOf(name, string(content))...)
		}
		return err
	})
	if page == "" || strings.TrimSpace(a.Query) != "" {
		sections = best(sections, a.Query)
	}
	var answer strings.Builder
	for _, s := range sections {
		if answer.Len()+len(s.text) > answerBytes {
			answer.WriteString("[The page goes on: give it with a query.]\n\n")
			break
		}
		fmt.Fprintf(&answer, "[%s: %s]\n%s\n\n", s.page, s.heading, strings.TrimSpace(s.text))
	}
	if len(sections) == 0 {
		answer.WriteString("Nothing was found. ")
	}
	return answer.String() + "The pages are: " + strings.Join(pages, ", ") + ".", err
}

func sectionsOf(page, content string) []section {
	sections, title, inCode := []section{{page: page}}, "", false
	for line := range strings.Lines(content) {
		last := &sections[len(sections)-1]
		switch {
		case !inCode && strings.HasPrefix(line, "# "):
			title = strings.TrimSpace(line[1:])
			last.heading = title
		case !inCode && strings.HasPrefix(line, "##"):
			sections = append(sections, section{page: page, heading: title + " > " + strings.Trim(line, "# \r\n")})
		case !inCode && len(last.text) > sectionBytes && strings.ContainsAny(line[:1], "|-\n"):
			sections = append(sections, section{page, last.heading, line})
		default:
			last.text += line
		}
		inCode = inCode != strings.HasPrefix(strings.TrimSpace(line), "```")
	}
	return slices.DeleteFunc(sections, func(s section) bool { return strings.TrimSpace(s.text) == "" })
}

func best(sections []section, query string) (found []section) {
	var documents []search.Document
	for i, s := range sections {
		// A heading says more of a section than any line in it.
		documents = append(documents, search.Document{Text: strings.Repeat(s.heading+"\n", 3) + s.text, Opens: i == 0 || sections[i-1].page != s.page})
	}
	hits, _ := search.Find(search.NewInMemory(documents), query, time.Time{}, maxSections) // Only a stored index can fail.
	for _, hit := range hits {
		found = append(found, sections[hit.Number])
	}
	return found
}
