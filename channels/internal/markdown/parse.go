package markdown

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/ohmo-dev/ohmo/internal/clip"
)

// grammar is GitHub's Markdown less the rules that hide text. With no rule for
// raw HTML or for link reference definitions, both are shown as written.
var grammar = goldmark.New(
	goldmark.WithParser(parser.NewParser(
		parser.WithBlockParsers(
			util.Prioritized(parser.NewSetextHeadingParser(), 100),
			util.Prioritized(parser.NewThematicBreakParser(), 200),
			util.Prioritized(parser.NewListParser(), 300),
			util.Prioritized(markerKeeper{parser.NewListItemParser()}, 400),
			util.Prioritized(parser.NewCodeBlockParser(), 500),
			util.Prioritized(parser.NewATXHeadingParser(), 600),
			util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
			util.Prioritized(parser.NewBlockquoteParser(), 800),
			util.Prioritized(parser.NewParagraphParser(), 1000),
		),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 100),
			util.Prioritized(parser.NewLinkParser(), 200),
			util.Prioritized(parser.NewAutoLinkParser(), 300),
			util.Prioritized(unspacedEmphasis{parser.NewEmphasisParser()}, 500),
			util.Prioritized(doubleTilde{extension.NewStrikethroughParser()}, 500),
		),
	)),
	goldmark.WithExtensions(extension.Table, extension.TaskList, extension.Linkify),
).Parser()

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

// markerKeeper notes each list item's marker as written, which the tree leaves out.
type markerKeeper struct{ parser.BlockParser }

const markerAttribute = "marker"

func (p markerKeeper) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	line, _ := reader.PeekLine()
	item, state := p.BlockParser.Open(parent, reader, pc)
	if item != nil {
		for marker := range bytes.FieldsSeq(line) {
			item.SetAttributeString(markerAttribute, string(marker))
			break
		}
	}
	return item, state
}

// Parse reads Markdown, which may be broken or unfinished.
func Parse(source string) Document {
	source = clip.Valid(source)
	if blank(source) {
		return nil
	}
	b := builder{source: []byte(source)}
	b.blocks(grammar.Parse(text.NewReader(b.source)), "\n\n")
	if d := b.finish(); !blank(d.Text()) {
		return d
	}
	// Markup alone, such as "#", may be the whole answer.
	return Document{{Text: strings.TrimSpace(source)}}
}

// builder flattens a syntax tree.
type builder struct {
	source []byte
	done   Document
	look   Span // of the span in progress, whose text is in run
	run    strings.Builder

	quote  Style
	indent string
	gap    Span // owed before the next text, so that empty blocks leave no trace
}

// add appends text that looks like look.
func (b *builder) add(look Span, text string) {
	if text == "" {
		return
	}
	if b.gap.Text != "" && b.run.Len() > 0 {
		b.write(Span{Style: b.gap.Style}, b.gap.Text)
		if !look.Style.Has(Block) {
			b.write(Span{Style: b.quote}, b.indent)
		}
	}
	b.gap = Span{}
	look.Style |= b.quote
	b.write(look, text)
}

// separate puts line breaks before whatever is added next.
func (b *builder) separate(breaks string) { b.gap = Span{Text: breaks, Style: b.quote} }

func (b *builder) write(look Span, text string) {
	if text == "" {
		return
	}
	if look != b.look {
		b.finish()
		b.look = look
	}
	b.run.WriteString(text)
}

func (b *builder) finish() Document {
	if b.run.Len() > 0 {
		span := b.look
		span.Text = b.run.String()
		b.done = append(b.done, span)
		b.run.Reset()
	}
	return b.done
}
