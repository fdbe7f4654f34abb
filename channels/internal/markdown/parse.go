package markdown

import (
	"strings"

	"github.com/ohmo-dev/ohmo/internal/text/chatmd"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

// Parse reads Markdown, which may be broken or unfinished.
func Parse(source string) Document {
	source = clip.Valid(source)
	if blank(source) {
		return nil
	}
	b := builder{source: []byte(source)}
	b.blocks(chatmd.Parse(b.source), "\n\n")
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
