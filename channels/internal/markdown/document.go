// Package markdown turns a model's Markdown into styled text that any chat
// platform can render, and splits it into messages.
//
// A [Document] is flat: layout is already in its text, as line breaks, bullets
// and padding. So any stretch of it is a document too, and a renderer that
// closes what it opens gives well-formed markup for every part.
package markdown

import (
	"iter"
	"slices"
	"strings"
	"unicode"
)

// Style is a set of the ways in which text is shown.
type Style uint8

// The styles. Block is a code block or a table: it has its lines to itself, and
// combines only with Quote. A Quote covers whole lines.
const (
	Bold Style = 1 << iota
	Italic
	Strike
	Heading
	Code
	Block
	Quote
)

// Has reports whether s includes any of styles.
func (s Style) Has(styles Style) bool { return s&styles != 0 }

// Span is a run of text with one look. The text is literal, and never empty.
type Span struct {
	Text  string
	Style Style
	// Link is an http, https or mailto URL.
	Link string
	// Language may be set on a Block. It needs no escaping.
	Language string

	table *Table
}

// Document is styled text.
type Document []Span

// Text returns what a reader sees where links can be shown.
func (d Document) Text() string {
	var b strings.Builder
	for _, s := range d {
		b.WriteString(s.Text)
	}
	return b.String()
}

// Plain returns the text with each link's target after its label.
func (d Document) Plain() string {
	var b strings.Builder
	for run := range d.Runs(SameLink) {
		label, target := run.Text(), run[0].Link
		b.WriteString(label)
		if target != "" && strings.TrimPrefix(target, "mailto:") != label {
			b.WriteString(" (" + target + ")")
		}
	}
	return b.String()
}

// Runs yields the longest stretches whose spans are all alike.
func (d Document) Runs(alike func(a, b Span) bool) iter.Seq[Document] {
	return func(yield func(Document) bool) {
		for start, end := 0, 0; start < len(d); start = end {
			for end++; end < len(d) && alike(d[start], d[end]); {
				end++
			}
			if !yield(d[start:end]) {
				return
			}
		}
	}
}

// SameLink makes each link one of [Document.Runs].
func SameLink(a, b Span) bool { return a.Link == b.Link }

// SameQuote makes each quotation one of [Document.Runs].
func SameQuote(a, b Span) bool { return a.Style.Has(Quote) == b.Style.Has(Quote) }

// AsCode shows ranges of [Document.Text] as code, which keeps a platform from
// acting on them. The ranges are in bytes, in order and apart. Links and code
// blocks stay as they are.
func (d Document) AsCode(ranges [][2]int) Document {
	var marked Document
	done := 0
	for _, r := range ranges {
		before, rest := d.cut(r[0] - done)
		inside, after := rest.cut(r[1] - r[0])
		marked = append(marked, before...)
		for _, s := range inside {
			if s.Link == "" && !s.Style.Has(Block) {
				s.Style |= Code
			}
			marked = append(marked, s)
		}
		d, done = after, r[1]
	}
	return append(marked, d...)
}

// head returns the first n bytes of the text.
func (d Document) head(n int) Document {
	for i, s := range d {
		if n == 0 {
			return d[:i:i]
		}
		if n < len(s.Text) {
			s.Text = s.Text[:n]
			return append(d[:i:i], s)
		}
		n -= len(s.Text)
	}
	return d
}

// cut divides the text after n bytes.
func (d Document) cut(n int) (before, after Document) {
	before = d.head(n)
	after = d[len(before):]
	if last := len(before) - 1; last >= 0 && len(before[last].Text) < len(d[last].Text) {
		after = slices.Clone(d[last:])
		after[0].Text = after[0].Text[len(before[last].Text):]
	}
	return before, after
}

// blank reports whether a reader would see nothing. Platforms refuse such a message.
func blank(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !unicode.In(r, unicode.White_Space, unicode.Cc, unicode.Cf) })
}

// Trimmed returns d less the line breaks at its ends, for a platform that sets blocks apart by itself.
func (d Document) Trimmed() Document {
	text := d.Text()
	_, rest := d.cut(len(text) - len(strings.TrimLeft(text, "\n")))
	return rest.head(len(strings.Trim(text, "\n")))
}
