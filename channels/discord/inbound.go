package discord

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/bwmarrin/discordgo"

	"github.com/ohmo-dev/ohmo/channels"
)

// message is what we read of one. The SDK's type cannot be decoded if it holds a
// kind of component that the SDK does not know.
type message struct {
	ID           string                        `json:"id"`
	Type         discordgo.MessageType         `json:"type"`
	ChannelID    string                        `json:"channel_id"`
	GuildID      string                        `json:"guild_id"` // not in history
	WebhookID    string                        `json:"webhook_id"`
	Author       discordgo.User                `json:"author"`
	Content      string                        `json:"content"`
	Flags        discordgo.MessageFlags        `json:"flags"`
	Mentions     []discordgo.User              `json:"mentions"`
	MentionRoles []string                      `json:"mention_roles"`
	Attachments  []discordgo.MessageAttachment `json:"attachments"`
	Stickers     []discordgo.StickerItem       `json:"sticker_items"`
	Components   []component                   `json:"components"`
	Embeds       []embed                       `json:"embeds"`
	Reference    discordgo.MessageReference    `json:"message_reference"`
	Referenced   *message                      `json:"referenced_message"`
	Forwarded    []struct {
		Message message `json:"message"`
	} `json:"message_snapshots"`
}

type embed struct {
	Title       string `json:"title"`
	Description string `json:"description"`
}

type component struct {
	CustomID   string      `json:"custom_id"`
	Components []component `json:"components"`
}

// written reports whether someone typed the message. A notice, such as of a join or a pin, is not written.
func (m *message) written() bool {
	return m.Author.ID != "" && (m.Type == discordgo.MessageTypeDefault || m.Type == discordgo.MessageTypeReply)
}

// visible returns what a reader of a thread sees in m's place, or nil for a notice.
func (m *message) visible() *message {
	switch {
	case m.Type == discordgo.MessageTypeThreadStarterMessage:
		return m.Referenced
	case m.written():
		return m
	}
	return nil
}

func isHuman(u discordgo.User) bool { return u.ID != "" && !u.Bot && !u.System }

func senderOf(u discordgo.User) channels.Sender {
	return channels.Sender{ID: u.ID, Username: u.Username, Name: cmp.Or(u.GlobalName, u.Username)}
}

// normalise returns the message if a human said it to the bot, or may have.
func (c *Channel) normalise(ctx context.Context, m *message, bot string) (heard channels.Message, ok bool, err error) {
	if !m.written() || !isHuman(m.Author) || m.WebhookID != "" {
		return heard, false, nil
	}
	at, err := c.placeOf(ctx, m.ChannelID, m.GuildID)
	if err != nil {
		return heard, false, err
	}
	var botRole string
	if at.server != "" && len(m.MentionRoles) > 0 {
		if botRole, err = c.botRole(ctx, at.server, bot); err != nil {
			return heard, false, err
		}
	}
	heard = at.message(bot, m.ID, m.Author)
	heard.ID, heard.Attachments = m.ID, m.attachments()
	heard.Text = m.readable(withoutAddress(m.Content, heard.Group, "<@"+bot+">", "<@!"+bot+">", "<@&"+botRole+">"))
	switch {
	case len(m.Forwarded) > 0:
		// Somebody else's words must not run as the sender's command.
		heard.Quote = m.Forwarded[0].Message.quote(bot)
		heard.Attachments = append(heard.Attachments, channels.Attachment{Kind: "forwarded message"})
	case m.Referenced != nil:
		heard.Quote = m.Referenced.quote(bot)
	case heard.Text == "" && len(heard.Attachments) == 0:
		if heard.Text = m.readable(m.Content); heard.Text == "" { // a mention alone is a greeting
			return heard, false, nil
		}
	}
	if !heard.Group || c.open || m.addresses(bot, botRole) || len(m.Mentions) == 0 && c.isCommand(m.Content) {
		return heard, true, nil
	}
	heard.Unaddressed = true
	return heard, at.in.Thread != "" && !m.addressesOthers(), nil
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

var typedCommand = regexp.MustCompile(`^/([\w-]+)(?:\s|$)`)

// isCommand tells one of the bot's commands from a path or another bot's command.
func (c *Channel) isCommand(text string) bool {
	typed, menu := typedCommand.FindStringSubmatch(text), c.menu.Load()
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
	q := &channels.Quote{Author: senderOf(m.Author), FromBot: m.Author.ID == bot, Text: m.readable(m.Content)}
	if !isHuman(m.Author) { // a thread often starts with an alert, which has no other text
		for _, e := range m.Embeds {
			q.Text = strings.TrimSpace(q.Text + "\n" + strings.TrimSpace(e.Title+"\n"+e.Description))
		}
	}
	if attached := m.attachments(); q.Text == "" && len(attached) > 0 {
		q.Text = "[" + strings.TrimSpace(attached[0].Kind+" "+attached[0].Name) + "]"
	}
	return q
}

func (m *message) attachments() []channels.Attachment {
	var all []channels.Attachment
	for _, a := range m.Attachments {
		kind := "file"
		switch {
		case m.Flags&discordgo.MessageFlagsIsVoiceMessage != 0:
			kind = channels.VoiceNote
		case slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, a.ContentType):
			kind = channels.Photo
		}
		all = append(all, channels.Attachment{Kind: kind, Name: a.Filename, Ref: attachmentRef(m, a), Size: int64(a.Size)})
	}
	for _, s := range m.Stickers {
		all = append(all, channels.Attachment{Kind: "sticker", Name: s.Name})
	}
	return all
}
