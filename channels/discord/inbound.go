package discord

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/bwmarrin/discordgo"

	"github.com/ohmo-dev/ohmo/channels"
)

func isHuman(u discordgo.User) bool { return u.ID != "" && !u.Bot && !u.System }

func senderOf(u discordgo.User) channels.Sender {
	return channels.Sender{ID: u.ID, Username: u.Username, Name: cmp.Or(u.GlobalName, u.Username)}
}

// audience is whom a message is for.
type audience int

const (
	nobody audience = iota // no human wrote it
	theBot                 // or perhaps the bot, if the message is marked as unaddressed
	theGroup
)

// normalise returns what a human said, and to whom.
func (c *Channel) normalise(ctx context.Context, m *message, bot string) (heard channels.Message, to audience, err error) {
	if !m.written() || !isHuman(m.Author) || m.WebhookID != "" {
		return heard, nobody, nil
	}
	at, err := c.placeOf(ctx, m.ChannelID, m.GuildID)
	if err != nil {
		return heard, nobody, err
	}
	var botRole string
	if at.server != "" && len(m.MentionRoles) > 0 {
		if botRole, err = c.botRole(ctx, at.server, bot); err != nil {
			return heard, nobody, err
		}
	}
	heard = at.message(bot, m.ID, m.Author)
	heard.ID, heard.Attachments = m.ID, m.attachments(m)
	heard.Text = m.readable(withoutAddress(m.words(), heard.Group, "<@"+bot+">", "<@!"+bot+">", "<@&"+botRole+">"))
	switch {
	case len(m.Forwarded) > 0:
		// Somebody else's words must not run as the sender's command.
		heard.Quote = m.forwarded()
		heard.Attachments = append(heard.Attachments, channels.Attachment{Kind: "forwarded message"})
	case m.Referenced != nil:
		heard.Quote = m.Referenced.quote(bot)
	case heard.Text == "" && len(heard.Attachments) == 0:
		if heard.Text = m.readable(m.Content); heard.Text == "" { // a mention alone is a greeting
			heard.Attachments = []channels.Attachment{{Kind: "message", Unreadable: true}} // all of it is in a field that is newer than ohmo
		}
	}
	if !heard.Group || c.open || m.addresses(bot, botRole) || len(m.Mentions) == 0 && c.isCommand(m.words()) {
		return heard, theBot, nil
	}
	if heard.Unaddressed = true; at.in.Thread != "" && !m.addressesOthers() {
		return heard, theBot, nil
	}
	return heard, theGroup, nil
}

// message starts the form of whatever has id and was said here.
func (p place) message(bot, id string, from discordgo.User) channels.Message {
	return channels.Message{Key: bot + ":" + id, From: senderOf(from), In: p.in, Sent: parseSnowflake(id).time(), Group: p.server != "", GroupName: p.name}
}

func (m *message) addresses(bot, botRole string) bool {
	return slices.ContainsFunc(m.Mentions, func(u discordgo.User) bool { return u.ID == bot }) ||
		slices.Contains(m.MentionRoles, botRole) || m.Referenced != nil && m.Referenced.Author.ID == bot
}

func (m *message) addressesOthers() bool {
	return len(m.Mentions) > 0 || len(m.MentionRoles) > 0 || m.Referenced != nil && m.Referenced.Author.ID != m.Author.ID
}

var typedCommand = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^/([\w-]+)(?:\s|$)`) })

// isCommand tells one of the bot's commands from a path or another bot's command.
func (c *Channel) isCommand(text string) bool {
	typed, menu := typedCommand().FindStringSubmatch(text), c.menu.Load()
	return typed != nil && menu != nil && slices.ContainsFunc(*menu, func(command channels.Command) bool { return strings.EqualFold(command.Name, typed[1]) })
}

// withoutAddress removes the mention that addresses the bot. In a private chat
// only a leading one does that; a later one is part of the sentence.
func withoutAddress(text string, group bool, mentions ...string) string {
	for _, mention := range mentions {
		before, after, found := strings.Cut(text, mention)
		if !found || !group && before != "" {
			continue
		}
		if before == "" {
			after = strings.TrimLeft(after, ",:")
		}
		return strings.TrimSpace(strings.TrimSuffix(before, " ") + after)
	}
	return text
}

// readable puts names in place of the ids of the people whom m mentions.
func (m *message) readable(text string) string {
	var pairs []string
	for _, u := range m.Mentions {
		pairs = append(pairs, "<@"+u.ID+">", "@"+u.Username, "<@!"+u.ID+">", "@"+u.Username)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

func (m *message) quote(bot string) *channels.Quote {
	q := m.forwarded()
	q.Author, q.FromBot = senderOf(m.Author), m.Author.ID == bot
	q.Text = joinLines(m.readable(m.words()), q.Text)
	q.Attachments = append(m.attachments(m), q.Attachments...)
	return q
}

// forwarded returns what m forwards. Discord does not tell who wrote it.
func (m *message) forwarded() *channels.Quote {
	q := new(channels.Quote)
	for _, snapshot := range m.Forwarded {
		q.Text = joinLines(q.Text, snapshot.Message.readable(snapshot.Message.words()))
		q.Attachments = append(q.Attachments, snapshot.Message.attachments(m)...)
	}
	return q
}
