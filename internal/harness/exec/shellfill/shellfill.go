// Package shellfill puts values into a shell line so that they stay text.
package shellfill

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Fill replaces each plain $NAME or ${NAME} for which replace reports true. It is
// told whether the name stands within double quotes. Single quotes, backquotes,
// arithmetic and here-documents are left alone, since no quoting is sure there.
func Fill(line string, replace func(name string, quoted bool) (string, bool)) (string, error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return "", err
	}
	type edit struct {
		from, to uint
		text     string
	}
	var edits []edit
	collect := func(parts []syntax.WordPart, quoted bool) {
		for _, part := range parts {
			if p, ok := part.(*syntax.ParamExp); ok && p.Param != nil {
				from, to, name := p.Pos().Offset(), p.End().Offset(), p.Param.Value
				if written := line[from:to]; written != "$"+name && written != "${"+name+"}" {
					continue
				}
				if text, ok := replace(name, quoted); ok {
					edits = append(edits, edit{from, to, text})
				}
			}
		}
	}
	documents := map[*syntax.Word]bool{}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Redirect:
			documents[n.Hdoc] = true
		case *syntax.Word:
			if documents[n] {
				return false
			}
			collect(n.Parts, false)
		case *syntax.DblQuoted:
			collect(n.Parts, true)
		case *syntax.CmdSubst:
			return !n.Backquotes
		case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.ParamExp:
			return false
		}
		return true
	})
	slices.SortFunc(edits, func(a, b edit) int { return int(a.from) - int(b.from) })
	var filled strings.Builder
	at := uint(0)
	for _, e := range edits {
		filled.WriteString(line[at:e.from] + e.text)
		at = e.to
	}
	return filled.String() + line[at:], nil
}

var escapeQuoted = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`")

// Literal writes text for a place within double quotes, or outside them.
func Literal(text string, quoted bool) string {
	if quoted {
		return escapeQuoted.Replace(text)
	}
	word, _ := syntax.Quote(strings.ReplaceAll(text, "\x00", ""), syntax.LangBash) // Only a NUL fails.
	return word
}
