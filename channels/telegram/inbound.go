package telegram

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-telegram/bot/models"

	"github.com/ohmo-dev/ohmo/channels"
)

// nearLimit is the length from which a text may be a piece of a longer one. Telegram's
// apps cut at a paragraph or a line, which can be well short of the limit.
const nearLimit = 3000

// audience is whom a message is for.
type audience int

const (
	// nobody is that of what no human said.
	nobody audience = iota
	others
	theBot
)

// normalise returns a message, with Unaddressed set unless it addresses the bot.
func normalise(m *message, me *models.User) (channels.Message, audience) {
	// With sender_chat set, Telegram fills in a made-up sender.
	if m == nil || m.SenderChat != nil || !isHuman(m.From) || m.Chat.ID == 0 || m.isService() {
		return channels.Message{}, nobody
	}
	group := m.Chat.Type != models.ChatTypePrivate
	text, attached := m.content()
	heard := channels.Message{
		Key:       fmt.Sprintf("%d:%d:%d", me.ID, m.Chat.ID, m.ID),
		ID:        strconv.Itoa(m.ID),
		From:      senderOf(m.From),
		In:        addressOf(m.Chat.ID, 0),
		Sent:      sentAt(&m.Message),
		Group:     group,
		GroupName: m.Chat.Title,
		Album:     m.MediaGroupID,
	}
	// A chain of replies has a thread id too, but nothing can be sent to it.
	if m.IsTopicMessage {
		heard.In = addressOf(m.Chat.ID, m.MessageThreadID)
	}
	if m.has("forward_origin") {
		// Somebody else's words must not run as the sender's command.
		heard.Quote = &channels.Quote{Author: originOf(m.ForwardOrigin), Text: text.read(), Attachments: attached}
		heard.Attachments = []channels.Attachment{{Kind: "forwarded message"}}
		if heard.Unaddressed = group; group {
			return heard, others
		}
		return heard, theBot
	}

	var to addressee
	heard.Quote, heard.Attachments, heard.Unfinished = quoteOf(m, me), attached, units(m.Text) >= nearLimit
	heard.Text, to = text.address(me, group)
	if heard.Text == "" && heard.Quote == nil && len(attached) == 0 {
		heard.Text = text.read() // a mention alone is a greeting
	}
	repliesToBot := heard.Quote != nil && heard.Quote.FromBot
	if !group || to == thisBot || to != anotherBot && repliesToBot {
		return heard, theBot
	}
	if to == anyBot {
		heard.ForAnyBot = true
		return heard, theBot
	}
	// Only one message of an album has the caption, and so the mention.
	heard.Unaddressed = true
	toOthers := to == anotherBot || heard.Quote != nil || strings.HasPrefix(heard.Text, "@")
	if heard.Album != "" || m.IsTopicMessage && !toOthers {
		return heard, theBot
	}
	return heard, others
}

func addressOf(chat int64, thread int) channels.Address {
	a := channels.Address{Channel: name, Chat: strconv.FormatInt(chat, 10)}
	if thread != 0 {
		a.Thread = strconv.Itoa(thread)
	}
	return a
}

func sentAt(m *models.Message) time.Time {
	if m.Date == 0 {
		return time.Time{}
	}
	return time.Unix(int64(m.Date), 0)
}

func isHuman(u *models.User) bool { return u != nil && u.ID != 0 && !u.IsBot }

func senderOf(u *models.User) channels.Sender {
	return channels.Sender{
		ID:       strconv.FormatInt(u.ID, 10),
		Username: u.Username,
		Name:     strings.TrimSpace(u.FirstName + " " + u.LastName),
		Language: u.LanguageCode,
	}
}

func originOf(origin *models.MessageOrigin) channels.Sender {
	switch {
	case origin == nil:
	case origin.MessageOriginUser != nil:
		return senderOf(&origin.MessageOriginUser.SenderUser)
	case origin.MessageOriginHiddenUser != nil:
		return channels.Sender{Name: origin.MessageOriginHiddenUser.SenderUserName}
	case origin.MessageOriginChat != nil:
		return channels.Sender{Name: origin.MessageOriginChat.SenderChat.Title}
	case origin.MessageOriginChannel != nil:
		return channels.Sender{Name: origin.MessageOriginChannel.Chat.Title}
	}
	return channels.Sender{}
}

func quoteOf(m *message, me *models.User) *channels.Quote {
	var quote channels.Quote
	switch earlier, elsewhere := decodeMessage(m.fields["reply_to_message"]), decodeMessage(m.fields["external_reply"]); {
	case elsewhere != nil:
		if m.ExternalReply != nil {
			quote.Author = originOf(&m.ExternalReply.Origin)
		}
		// Of a text in another chat, only the quoted part comes along.
		_, attached := elsewhere.content()
		quote.Attachments = slices.DeleteFunc(attached, func(a channels.Attachment) bool { return a.Kind == unsupported })
	case m.ReplyToStory != nil:
		quote.Attachments = []channels.Attachment{unreadable("story")}
	// Whatever in a topic is not a reply arrives as a reply to the topic's creation.
	case earlier != nil && !earlier.isService() && (!m.IsTopicMessage || earlier.ID != m.MessageThreadID):
		text, attached := earlier.content()
		quote.Text, quote.Attachments = text.read(), attached
		if earlier.SenderChat != nil {
			quote.Author.Name = earlier.SenderChat.Title
		} else if earlier.From != nil {
			quote.Author, quote.FromBot = senderOf(earlier.From), earlier.From.ID == me.ID
		}
	case m.Quote == nil:
		return nil
	}
	if m.Quote != nil {
		quote.Text = cmp.Or(m.Quote.Text, quote.Text)
	}
	return &quote
}
