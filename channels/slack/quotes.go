package slack

import (
	"cmp"
	"context"
	"strings"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/markdown"
)

// quote includes what other apps post, since a thread often starts with an alert.
func (c *Channel) quote(ctx context.Context, m message, me *identity) channels.Quote {
	q := channels.Quote{FromBot: m.isFrom(me), Author: channels.Sender{ID: m.User, Name: cmp.Or(m.BotName, m.BotProfile.Name)}}
	if m.Bot == "" && m.User != "" {
		q.Author = c.names.sender(ctx, m.User)
	}
	if q.FromBot && m.Text != "" {
		m.Blocks = nil // They say the same.
	}
	words, attached := m.read()
	q.Text, q.Attachments = c.readable(ctx, words), attached
	if inner := c.forwarded(ctx, m); inner != nil {
		q.Text, q.Attachments = strings.TrimSpace(q.Text+"\n"+inner.Text), append(q.Attachments, inner.Attachments...)
	}
	return q
}

// forwarded returns the messages that m forwards or links to, as one, or nil.
func (c *Channel) forwarded(ctx context.Context, m message) *channels.Quote {
	var q channels.Quote
	var authors, texts []string
	for _, card := range m.Cards {
		if card.isQuote() {
			text, attached := card.read()
			authors, texts, q.Attachments = append(authors, card.Author), append(texts, text), append(q.Attachments, attached...)
		}
	}
	if texts == nil {
		return nil
	}
	q.Author.Name, q.Text = markdown.JoinFilled(", ", authors), c.readable(ctx, markdown.JoinFilled("\n\n", texts))
	return &q
}

// repliedTo returns what a reply in a thread is about. When the bot is first called there, that is a file just
// above, or else the thread's first message with its files. A group's thread is read whole later, so only files matter there.
func (c *Channel) repliedTo(ctx context.Context, m message, me *identity, opens bool) *channels.Quote {
	var earlier []message
	err := c.names.lookUp(ctx, func() (err error) {
		earlier, err = c.api.read(ctx, timeline{m.Chat, m.thread()}, "", m.Stamp, func([]message) bool { return !opens })
		return err
	})
	if err != nil || len(earlier) == 0 {
		return nil // The turn reads the thread itself, with more patience.
	}
	meant := earlier[0]
	if last := earlier[len(earlier)-1]; opens && len(last.Files) > 0 {
		meant = last
	}
	q := c.quote(ctx, meant, me)
	if !opens {
		for i := range q.Attachments {
			q.Attachments[i].Ref = ""
		}
	}
	if !isPrivate(m.Chat) && len(q.Attachments) == 0 {
		return nil
	}
	return &q
}
