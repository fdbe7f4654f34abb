package highlight

import (
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

// Glamour resolves entities, in code spans too, so that "&#27;" would start a
// control sequence. It also drops what looks like HTML, such as the T of List<T>.
// Characters for private use stand in for & and < while it works.
const ampersand, lessThan = "\U000F0026", "\U000F003C"

var (
	hide   = strings.NewReplacer("&", ampersand, "<", lessThan)
	reveal = strings.NewReplacer(ampersand, "&", lessThan, "<")
)

// protect leaves code blocks alone, since the highlighter needs them as they are.
// A fence that glamour does not take for one must not be spared, so this parses as glamour does.
func protect(source string) string {
	parser := goldmark.New(goldmark.WithExtensions(extension.GFM, extension.DefinitionList)).Parser()
	hidden := []byte(hide.Replace(source))
	var b strings.Builder
	from := 0
	_ = ast.Walk(parser.Parse(text.NewReader(hidden)), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering && n.Kind() == ast.KindFencedCodeBlock {
			for _, line := range n.Lines().Sliced(0, n.Lines().Len()) {
				b.Write(hidden[from:line.Start])
				b.WriteString(reveal.Replace(string(hidden[line.Start:line.Stop])))
				from = line.Stop
			}
		}
		return ast.WalkContinue, nil
	})
	return b.String() + string(hidden[from:])
}
