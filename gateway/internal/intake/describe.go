package intake

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const (
	// InQuote labels an attachment of the message that another replies to.
	InQuote         = "That message has"
	maxContentBytes = 16_000
	maxMessageBytes = 4_000
)

// Describe names an attachment to the model, with any content that is no file. Others may have written both, so they are quoted.
func Describe(a channels.Attachment) string {
	words := clip.Line(a.Kind, 60)
	if a.Unreadable {
		words = fmt.Sprintf("something of the type %q, which you cannot read", words)
	}
	if a.Name != "" {
		words += fmt.Sprintf(" %q", clip.Line(a.Name, 100))
	}
	if a.Text != "" {
		words += fmt.Sprintf(": %q", clip.Head(a.Text, maxContentBytes))
	}
	return words
}

// Contents returns a line, with the line break before it, for each attachment that has nothing to fetch.
func Contents(label string, attachments []channels.Attachment) string {
	var lines strings.Builder
	for _, a := range attachments {
		if a.Ref == "" {
			fmt.Fprintf(&lines, "\n[%s: %s]", label, Describe(a))
		}
	}
	return lines.String()
}

// Mention is a message's text with the names of its attachments, for one that is only context.
func Mention(text string, attachments []channels.Attachment) string {
	for _, a := range attachments {
		if len(text) < maxMessageBytes {
			text += " [" + Describe(a) + "]"
		}
	}
	return clip.Head(clip.Valid(strings.TrimSpace(text)), maxMessageBytes)
}

// Author names a quote's author to the model. They chose the name, so it is quoted.
func Author(q channels.Quote) string {
	if q.FromBot {
		return "you"
	}
	return fmt.Sprintf("%q", clip.Line(cmp.Or(q.Author.Name, q.Author.Username, "someone"), 100))
}

// QuotesAgent recognises a line of a preface in which a reply or a thread quotes the agent.
func QuotesAgent(line string) bool {
	return strings.HasPrefix(strings.TrimPrefix(line, "[In reply to "), Author(channels.Quote{FromBot: true})+": ")
}
