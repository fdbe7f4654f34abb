package markdown

import (
	"regexp"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"

	"github.com/ohmo-dev/ohmo/internal/text/chatmd"
)

// maxIndent keeps deep lists readable on a phone.
const maxIndent = 12

func (b *builder) blocks(parent ast.Node, breaks string) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		if n.PreviousSibling() != nil {
			b.separate(breaks)
		}
		b.block(n)
	}
}

func (b *builder) block(node ast.Node) {
	switch n := node.(type) {
	case *ast.Heading:
		b.inlines(n, Span{Style: Heading})
	case *ast.ThematicBreak:
		b.add(Span{}, "———")
	case *ast.Blockquote:
		outer := b.quote
		b.quote = Quote
		b.blocks(n, "\n\n")
		b.quote = outer
	case *ast.List:
		b.blocks(n, breaksIn(n))
	case *ast.ListItem:
		b.item(n)
	case *ast.CodeBlock:
		b.code(n, "")
	case *ast.FencedCodeBlock:
		b.code(n, b.language(n))
	case *gfm.Table:
		table := b.table(n)
		b.add(Span{Style: Block, table: table}, table.text)
	default:
		b.inlines(n, Span{})
	}
}

func breaksIn(list *ast.List) string {
	if list.IsTight {
		return "\n"
	}
	return "\n\n"
}

func (b *builder) item(n *ast.ListItem) {
	list := n.Parent().(*ast.List)
	marker := "•"
	// Numbers stay as written: they may be years or amounts. A lone "*" stays too.
	if list.IsOrdered() || !n.HasChildren() {
		written, _ := n.AttributeString(chatmd.MarkerAttribute)
		marker, _ = written.(string)
	}
	b.add(Span{}, marker)
	switch n.FirstChild().(type) {
	case *ast.TextBlock, *ast.Paragraph, *ast.Heading:
		b.add(Span{}, " ")
	default:
		b.separate("\n")
	}
	outer := b.indent
	if len(b.indent) < maxIndent {
		b.indent += "   "
	}
	b.blocks(n, breaksIn(list))
	b.indent = outer
}

func (b *builder) code(n ast.Node, language string) {
	b.add(Span{Style: Block, Language: language}, strings.TrimSuffix(string(n.Lines().Value(b.source)), "\n"))
}

var languageName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_+#.-]{0,31}$`) })

// language returns the name after a fence. Anything more there is shown above the code.
func (b *builder) language(n *ast.FencedCodeBlock) string {
	if n.Info == nil {
		return ""
	}
	info := string(n.Info.Value(b.source))
	if languageName().MatchString(info) {
		return info
	}
	b.add(Span{}, info)
	b.separate("\n")
	return ""
}
