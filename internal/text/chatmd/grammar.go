// Package chatmd is the Markdown of chat messages, for the chat apps and the console alike.
package chatmd

import (
	"bytes"
	"html"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// grammar is GitHub's Markdown less the rules that hide text. With no rule for
// raw HTML or for link reference definitions, both are shown as written.
var grammar = sync.OnceValue(func() parser.Parser {
	return goldmark.New(
		goldmark.WithParser(parser.NewParser(
			parser.WithBlockParsers(
				util.Prioritized(parser.NewSetextHeadingParser(), 100),
				util.Prioritized(parser.NewThematicBreakParser(), 200),
				util.Prioritized(boundedBlock{parser.NewListParser()}, 300),
				util.Prioritized(markerRecorder{parser.NewListItemParser()}, 400),
				util.Prioritized(parser.NewCodeBlockParser(), 500),
				util.Prioritized(parser.NewATXHeadingParser(), 600),
				util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
				util.Prioritized(boundedBlock{parser.NewBlockquoteParser()}, 800),
				util.Prioritized(parser.NewParagraphParser(), 1000),
			),
			parser.WithParagraphTransformers(util.Prioritized(smallTables{extension.NewTableParagraphTransformer()}, 200)),
			parser.WithASTTransformers(util.Prioritized(extension.NewTableASTTransformer(), 0)),
			parser.WithInlineParsers(
				util.Prioritized(parser.NewCodeSpanParser(), 100),
				util.Prioritized(boundedInline{parser.NewLinkParser()}, 200),
				util.Prioritized(parser.NewAutoLinkParser(), 300),
				util.Prioritized(unspacedLink{extension.NewLinkifyParser()}, 400),
				util.Prioritized(boundedInline{unspacedEmphasis{parser.NewEmphasisParser()}}, 500),
				util.Prioritized(boundedInline{doubleTilde{extension.NewStrikethroughParser()}}, 500),
			),
		)),
		goldmark.WithExtensions(extension.TaskList, extension.Linkify),
	).Parser()
})

// Parse reads Markdown, which may be broken or unfinished. A text whose tree would
// take too much memory is shown as written.
func Parse(source []byte) ast.Node {
	if !within(source, maxNodes) {
		return asWritten(source)
	}
	return grammar().Parse(text.NewReader(source))
}

// doubleTilde leaves a single tilde alone: in chat it is a range or a home folder.
type doubleTilde struct{ parser.InlineParser }

func (p doubleTilde) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	if line, _ := block.PeekLine(); !bytes.HasPrefix(line, []byte("~~")) {
		return nil
	}
	return p.InlineParser.Parse(parent, block, pc)
}

// unspacedEmphasis reads **注意：**这里 as bold. CommonMark wants a space after the
// punctuation, and Chinese has none.
type unspacedEmphasis struct{ parser.InlineParser }

func (p unspacedEmphasis) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	before := block.PrecendingCharacter()
	node := p.InlineParser.Parse(parent, block, pc)
	rest, _ := block.PeekLine()
	after, size := utf8.DecodeRune(rest)
	if d, ok := node.(*parser.Delimiter); ok && d.Char == '*' && size > 0 && !unicode.IsSpace(before) && !unicode.IsSpace(after) {
		d.CanOpen = d.CanOpen || unicode.Is(unicode.Han, before)
		d.CanClose = d.CanClose || unicode.Is(unicode.Han, after)
	}
	return node
}

// unspacedLink finds the address in 请看https://a.test, which has no space before it.
// Parsers start only at ASCII punctuation, so this one starts at the colon and goes back.
type unspacedLink struct{ parser.InlineParser }

func (unspacedLink) Trigger() []byte { return []byte{':'} }

func (p unspacedLink) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	line, at := block.Position()
	last, ok := parent.LastChild().(*ast.Text)
	if !ok || last.Segment.Stop != at.Start {
		return nil
	}
	written := last.Segment.Value(block.Source())
	before, found := bytes.CutSuffix(bytes.TrimSuffix(written, []byte("s")), []byte("http"))
	if !found || len(before) == 0 || before[len(before)-1] < utf8.RuneSelf {
		return nil
	}
	start := at.Start - (len(written) - len(before))
	block.SetPosition(line, at.WithStart(start))
	link := p.InlineParser.Parse(parent, block, pc)
	if link != nil {
		last.Segment.Stop = start
	}
	return link
}

// markerRecorder notes each list item's marker as written, which the tree leaves out.
type markerRecorder struct{ parser.BlockParser }

// MarkerAttribute names the attribute of a list item that holds it.
const MarkerAttribute = "marker"

func (p markerRecorder) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	line, _ := reader.PeekLine()
	item, state := p.BlockParser.Open(parent, reader, pc)
	if item != nil {
		for marker := range bytes.FieldsSeq(line) {
			item.SetAttributeString(MarkerAttribute, string(marker))
			break
		}
	}
	return item, state
}

var escape = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\\[[:punct:]]|&(?:#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]*);`)
})

// Unescape resolves backslash escapes and entities, in one pass so that neither
// can make the other.
func Unescape(text string) string {
	if !strings.ContainsAny(text, `\&`) {
		return text
	}
	return escape().ReplaceAllStringFunc(text, func(found string) string {
		switch {
		case found[0] == '\\':
			return found[1:]
		case found[1] == '#':
			return html.UnescapeString(found)
		}
		if entity, ok := util.LookUpHTML5EntityByName(found[1 : len(found)-1]); ok {
			return string(entity.Characters)
		}
		return found
	})
}
