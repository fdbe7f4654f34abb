package slack

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/slack-go/slack"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/markdown"
)

// What one message may hold.
const (
	// maxUnits is for the escaped plain text, in UTF-16, which must fit one section.
	maxUnits = 3000
	// maxMarkup leaves room for buttons below the 13,000 or so at which Slack is
	// reported to refuse a message's blocks.
	maxMarkup = 10_000
)

var escape = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace

// Split implements [channels.Channel]. A part's markup is a rich_text block: its
// text is never parsed, so it can neither ping anyone nor break out of code.
func (c *Channel) Split(source string) []channels.Part {
	return markdown.RichParts(source, render, renderWithTables, fits)
}

func fits(d markdown.Document) bool {
	return len(utf16.Encode([]rune(escape(d.Plain())))) <= maxUnits && len(render(d)) <= maxMarkup
}

const layout = markdown.Block | markdown.Quote

func render(d markdown.Document) string {
	block := slack.NewRichTextBlock("")
	runs := slices.Collect(d.Runs(func(a, b markdown.Span) bool { return a.Style&layout == b.Style&layout }))
	for i, run := range runs {
		style := run[0].Style
		if style.Has(markdown.Block) {
			code := &slack.RichTextPreformatted{Type: slack.RTEPreformatted}
			code.Elements = append(code.Elements, slack.NewRichTextSectionTextElement(run.Text(), nil))
			if style.Has(markdown.Quote) {
				code.Border = 1
			}
			block.Elements = append(block.Elements, code)
			continue
		}
		// Slack starts each element on a new line, which stands for one of ours.
		run = slices.Clone(run)
		if i > 0 {
			run[0].Text = strings.TrimPrefix(run[0].Text, "\n")
		}
		if last := &run[len(run)-1]; i < len(runs)-1 {
			last.Text = strings.TrimSuffix(last.Text, "\n")
		}
		switch inner := inlines(run); {
		case len(inner) == 0:
		case style.Has(markdown.Quote):
			block.Elements = append(block.Elements, &slack.RichTextQuote{Type: slack.RTEQuote, Elements: inner})
		default:
			block.Elements = append(block.Elements, slack.NewRichTextSection(inner...))
		}
	}
	markup, _ := json.Marshal(block) // strings and flags always encode
	return string(markup)
}

func inlines(run markdown.Document) (elements []slack.RichTextSectionElement) {
	for _, s := range run.Linked() {
		if s.Link == "" {
			elements = append(elements, slack.NewRichTextSectionTextElement(s.Text, styleOf(s.Style)))
		} else {
			elements = append(elements, slack.NewRichTextSectionLinkElement(s.Link, s.Text, styleOf(s.Style)))
		}
	}
	return elements
}

func styleOf(s markdown.Style) *slack.RichTextSectionTextStyle {
	if s&^layout == 0 {
		return nil
	}
	return &slack.RichTextSectionTextStyle{
		Bold: s.Has(markdown.Bold | markdown.Heading), Italic: s.Has(markdown.Italic), Strike: s.Has(markdown.Strike), Code: s.Has(markdown.Code),
	}
}
