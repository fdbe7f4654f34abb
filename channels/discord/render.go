package discord

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/markdown"
)

// maxUnits is the length of a message in UTF-16, markup included.
const maxUnits = 2000

// Split implements [channels.Channel].
func (c *Channel) Split(source string) []channels.Part { return markdown.Parts(source, render, fits) }

func fits(d markdown.Document) bool {
	return len(utf16.Encode([]rune(render(d)))) <= maxUnits
}

// render writes Discord's Markdown. No style spans a line break, since quotes
// and headings are marked line by line.
func render(d markdown.Document) string {
	var out []string
	for _, line := range linesOf(d) {
		markup := renderLine(line)
		if strings.TrimSpace(markup) == "" && len(out) == 0 {
			continue
		}
		if line.quoted {
			markup = "> " + strings.ReplaceAll(markup, "\n", "\n> ")
		}
		out = append(out, markup)
	}
	// Discord trims a message, and would show the mark of an empty quoted line.
	for len(out) > 0 && strings.TrimSpace(strings.TrimPrefix(out[len(out)-1], "> ")) == "" {
		out = out[:len(out)-1]
	}
	return strings.Join(out, "\n")
}

// line is a line of text, or a whole code block.
type line struct {
	spans  markdown.Document
	quoted bool
}

// Discord takes a lone carriage return for a line break too.
var lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func linesOf(d markdown.Document) []line {
	lines := []line{{}}
	for _, s := range d {
		texts := []string{lineBreaks.Replace(s.Text)}
		if !s.Style.Has(markdown.Block) {
			texts = strings.Split(texts[0], "\n")
		}
		for i, text := range texts {
			if i > 0 {
				lines = append(lines, line{quoted: s.Style.Has(markdown.Quote)})
			}
			if last := &lines[len(lines)-1]; text != "" {
				s.Text = text
				last.spans, last.quoted = append(last.spans, s), s.Style.Has(markdown.Quote)
			}
		}
	}
	return lines
}

func renderLine(l line) string {
	// Discord drops the hashes that end a heading, even escaped ones.
	text := strings.TrimSpace(l.spans.Text())
	heading := text != "" && !strings.HasSuffix(text, "#") && l.spans[0].Style.Has(markdown.Heading)
	var w writer
	for i, s := range l.spans {
		if s.Style.Has(markdown.Heading) && !heading {
			l.spans[i].Style |= markdown.Bold
		}
	}
	for run := range l.spans.Runs(markdown.SameLink) {
		w.link(run)
	}
	if heading {
		return "### " + w.String()
	}
	return w.String()
}

// zeroWidth is a space that does not show. It keeps apart marks that would be read as one.
const zeroWidth = "\u200b"

type writer struct{ strings.Builder }

func (w *writer) put(markup string) {
	if so := w.String(); so != "" && markup != "" && so[len(so)-1] == markup[0] && strings.ContainsAny(markup[:1], "*~`") {
		w.WriteString(zeroWidth)
	}
	w.WriteString(markup)
}

// link writes spans that share one link, or have none. A label can hold no
// escapes, so a link that would need them is spelt out.
func (w *writer) link(run markdown.Document) {
	label, target := run.Text(), run[0].Link
	isURL := target != "" && bareURL().FindString(target) == target
	switch {
	case target == "" || label == strings.TrimPrefix(target, "mailto:"):
		w.spans(run)
	case isURL && !strings.ContainsAny(target, "()") && escape(label) == label && strings.TrimSpace(label) != "":
		w.put("[")
		w.spans(run)
		w.put("](<" + target + ">)")
	case isURL:
		w.spans(run)
		w.put(" (<" + target + ">)")
	default:
		w.spans(run)
		w.put(" (" + inlineCode(target) + ")")
	}
}

var bareURL = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`https?://[^\s\p{Z}\p{C}<>"\\\x60\x{3000}-\x{303f}\x{ff00}-\x{ffef}]+`)
})

// spans gives code and URLs no style: Discord finds the end of a style without
// regard to them, and they can hold no escapes.
func (w *writer) spans(d markdown.Document) {
	for run := range d.Runs(func(a, b markdown.Span) bool { return a.Style == b.Style }) {
		text, style := run.Text(), run[0].Style
		switch {
		case style.Has(markdown.Block):
			w.put(codeBlock(text, run[0].Language))
			continue
		case style.Has(markdown.Code):
			w.put(inlineCode(text))
			continue
		}
		done := 0
		for _, at := range bareURL().FindAllStringIndex(text, -1) {
			if address := withoutPunctuation(text[at[0]:at[1]]); !strings.HasSuffix(address, "://") {
				w.put(styled(text[done:at[0]], style))
				w.put("<" + address + ">")
				done = at[0] + len(address)
			}
		}
		w.put(styled(text[done:], style))
	}
}

// withoutPunctuation drops what follows a URL in a sentence.
func withoutPunctuation(address string) string {
	for {
		address = strings.TrimRight(address, ".,:;!?']")
		if !strings.HasSuffix(address, ")") || strings.Count(address, "(") >= strings.Count(address, ")") {
			return address
		}
		address = address[:len(address)-1]
	}
}

// styled leaves white space outside the marks, where Discord needs it.
func styled(text string, style markdown.Style) string {
	rest := strings.TrimLeftFunc(text, unicode.IsSpace)
	words := strings.TrimRightFunc(rest, unicode.IsSpace)
	if words == "" {
		return text
	}
	markup := escape(words)
	if style.Has(markdown.Italic) {
		markup = "*" + markup + "*"
	}
	if style.Has(markdown.Bold) {
		markup = "**" + markup + "**"
	}
	if style.Has(markdown.Strike) {
		markup = "~~" + markup + "~~"
	}
	return text[:len(text)-len(rest)] + markup + rest[len(words):]
}
