package skills

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

// setting is the kind of text in which a place of a skill's body lies.
type setting int

const (
	prose setting = iota
	// word is a code span with no space in it, such as a path.
	word
	// span is any other code span.
	span
	// block is a code block.
	block
	// output is a fenced block that holds only inline shell lines, to frame what they print.
	output
	// example is a fenced block of Markdown, which shows how to write a skill.
	example
)

type region struct {
	from, to int
	setting
}

// regions are a body's code, in order.
type regions []region

var onlyShellLines = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("\\A(\\s*!`[^`\n]+`)+\\s*\\z") })

func findCode(body string) (found regions) {
	source := []byte(body)
	_ = ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(source)), func(node ast.Node, entering bool) (ast.WalkStatus, error) { // The visitor never fails.
		if !entering {
			return ast.WalkContinue, nil
		}
		switch n := node.(type) {
		case *ast.CodeSpan:
			first, ok := n.FirstChild().(*ast.Text)
			if last, alsoOK := n.LastChild().(*ast.Text); ok && alsoOK {
				r := region{first.Segment.Start, last.Segment.Stop, word}
				if strings.ContainsAny(body[r.from:r.to], " \n") {
					r.setting = span
				}
				found = append(found, r)
			}
		case *ast.FencedCodeBlock:
			if lines := n.Lines(); lines.Len() > 0 {
				r := region{lines.At(0).Start, lines.At(lines.Len() - 1).Stop, block}
				if language := strings.ToLower(string(n.Language(source))); language == "markdown" || language == "md" {
					r.setting = example
				} else if onlyShellLines().MatchString(body[r.from:r.to]) {
					r.setting = output
				}
				found = append(found, r)
			}
		}
		return ast.WalkContinue, nil
	})
	return found
}

func (all regions) at(offset int) setting {
	i, _ := slices.BinarySearchFunc(all, offset, func(r region, offset int) int { return r.to - 1 - offset })
	if i < len(all) && all[i].from <= offset {
		return all[i].setting
	}
	return prose
}
