package telegram

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-telegram/bot/models"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/markdown"
)

// What one message may hold.
const (
	maxUnits  = 4096     // of visible text, in UTF-16
	maxMarkup = 32 << 10 // bytes
	// maxEntities bounds the tags. Telegram ignores later ones, which would lose
	// links and let mentions notify.
	maxEntities = 100
)

// Split implements [channels.Channel].
func (c *Channel) Split(source string) []channels.Part {
	return markdown.RichParts(source, renderHTML, renderRich, fits)
}

// fits measures the plain text, which is never shorter than what the HTML shows.
func fits(d markdown.Document) bool {
	if units(d.Plain()) > maxUnits {
		return false
	}
	markup := renderHTML(d)
	return len(markup) <= maxMarkup && strings.Count(markup, "</") <= maxEntities
}

func units(text string) (n int) {
	for _, r := range text {
		n += utf16.RuneLen(r)
	}
	return n
}

var (
	escapeText      = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	escapeAttribute = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;")
)

func renderHTML(d markdown.Document) string {
	var b strings.Builder
	for stretch := range d.AsCode(usernames(d.Text())).Runs(markdown.SameQuote) {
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
	return b.String()
}

// renderRun renders spans that share one link, or have none.
func renderRun(run markdown.Document) string {
	var b strings.Builder
	for _, s := range run {
		b.WriteString(renderSpan(s))
	}
	if link := run[0].Link; link != "" {
		return `<a href="` + escapeAttribute.Replace(link) + `">` + b.String() + "</a>"
	}
	return b.String()
}

// renderSpan keeps to Telegram's rule that code combines with no style or link.
func renderSpan(s markdown.Span) string {
	text := escapeText.Replace(s.Text)
	switch {
	case s.Language != "":
		return `<pre><code class="language-` + s.Language + `">` + text + "</code></pre>"
	case s.Style.Has(markdown.Block):
		return tag("pre", text)
	case s.Style.Has(markdown.Code) && s.Link == "":
		return tag("code", text)
	}
	if s.Style.Has(markdown.Strike) {
		text = tag("s", text)
	}
	if s.Style.Has(markdown.Italic) {
		text = tag("i", text)
	}
	if s.Style.Has(markdown.Bold | markdown.Heading) {
		text = tag("b", text)
	}
	return text
}

func tag(name, inner string) string { return "<" + name + ">" + inner + "</" + name + ">" }

var (
	username = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`@\w{2,}`) })
	// urlSoFar matches text that ends within the path of a URL.
	urlSoFar = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:^|[\s(<])https?://(?:[A-Za-z0-9-]+\.)+[A-Za-z]{2,}/[\w/.~%?=&#@+-]*$`)
	})
)

// usernames returns the byte ranges that Telegram would turn into mentions,
// which notify people. It does not do so within code, an address or a URL.
func usernames(text string) [][2]int {
	var ranges [][2]int
	for _, at := range username().FindAllStringIndex(text, -1) {
		before := text[:at[0]]
		last, _ := utf8.DecodeLastRuneInString(before)
		word := before[max(0, strings.LastIndexAny(before, " \n")):]
		if last != '_' && !unicode.IsLetter(last) && !unicode.IsDigit(last) && !urlSoFar().MatchString(word) {
			ranges = append(ranges, [2]int{at[0], at[1]})
		}
	}
	return ranges
}

// usernamesAsCode marks the usernames in plain text as code, without changing the text.
func usernamesAsCode(text string) []models.MessageEntity {
	var entities []models.MessageEntity
	ranges := usernames(text)
	for _, r := range ranges[:min(len(ranges), maxEntities)] {
		entities = append(entities, models.MessageEntity{Type: models.MessageEntityTypeCode, Offset: units(text[:r[0]]), Length: r[1] - r[0]})
	}
	return entities
}
