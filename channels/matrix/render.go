package matrix

import (
	"html"
	"strings"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/markdown"
)

// maxText bounds a message's two forms together, as JSON. An event holds 65,536 bytes, and encryption adds a third.
const maxText = 36_000

// Split implements [channels.Channel].
func (c *Channel) Split(source string) []channels.Part {
	return markdown.Parts(source, renderHTML, func(d markdown.Document) bool {
		return len(encode(d.Plain()))+len(encode(renderHTML(d))) <= maxText
	})
}

// textOf makes a message that mentions nobody, whatever it says. Apps make no sound for a notice.
func textOf(part channels.Part, silent bool) content {
	m := content{Kind: "m.text", Body: part.Plain, Format: "org.matrix.custom.html", HTML: part.Markup, Mentions: &mentions{}}
	if silent {
		m.Kind = "m.notice"
	}
	if m.HTML == "" {
		m.HTML = escapeLines(m.Body)
	}
	return m
}

func renderHTML(d markdown.Document) string {
	var b strings.Builder
	for stretch := range d.Runs(markdown.SameQuote) {
		var inner strings.Builder
		for run := range stretch.Runs(markdown.SameLink) {
			inner.WriteString(renderRun(run))
		}
		if stretch[0].Style.Has(markdown.Quote) {
			b.WriteString(tag("blockquote", inner.String()))
		} else {
			b.WriteString(inner.String())
		}
	}
	// A block has its lines to itself, and a margin.
	return strings.NewReplacer(
		"</pre><br><br>", "</pre>", "</pre><br>", "</pre>", "<br><br><pre>", "<pre>", "<br><pre>", "<pre>",
		"</blockquote><br><br>", "</blockquote>", "<br><br><blockquote>", "<blockquote>",
	).Replace(b.String())
}

// renderRun renders spans that share one link, or have none.
func renderRun(run markdown.Document) string {
	var b strings.Builder
	for _, s := range run {
		b.WriteString(renderSpan(s))
	}
	if link := run[0].Link; link != "" {
		return `<a href="` + html.EscapeString(link) + `">` + b.String() + "</a>"
	}
	return b.String()
}

func renderSpan(s markdown.Span) string {
	switch {
	case s.Language != "":
		return `<pre><code class="language-` + s.Language + `">` + html.EscapeString(s.Text) + "</code></pre>"
	case s.Style.Has(markdown.Block):
		return tag("pre", tag("code", html.EscapeString(s.Text)))
	}
	text := escapeLines(s.Text)
	if s.Style.Has(markdown.Code) {
		text = tag("code", text)
	}
	if s.Style.Has(markdown.Strike) {
		text = tag("del", text)
	}
	if s.Style.Has(markdown.Italic) {
		text = tag("em", text)
	}
	if s.Style.Has(markdown.Bold | markdown.Heading) {
		text = tag("strong", text)
	}
	return text
}

// escapeLines keeps line breaks and the indentation of nested lists, which HTML would fold away.
func escapeLines(text string) string {
	lines := strings.Split(html.EscapeString(text), "\n")
	for i := 1; i < len(lines); i++ {
		rest := strings.TrimLeft(lines[i], " ")
		lines[i] = strings.Repeat("\u00A0", len(lines[i])-len(rest)) + rest
	}
	return strings.Join(lines, "<br>")
}

func tag(name, inner string) string { return "<" + name + ">" + inner + "</" + name + ">" }
