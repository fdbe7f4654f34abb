package telegram

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-telegram/bot/models"

	"github.com/ohmo-dev/ohmo/channels"
)

// normalise returns the message if a human said it to the bot.
func normalise(m *models.Message, me *models.User) (channels.Message, bool) {
	// With sender_chat set, Telegram fills in a made-up sender.
	if m == nil || m.SenderChat != nil || !isHuman(m.From) || m.Chat.ID == 0 {
		return channels.Message{}, false
	}
	group := m.Chat.Type != models.ChatTypePrivate
	message := channels.Message{
		Key:         fmt.Sprintf("%d:%d:%d", me.ID, m.Chat.ID, m.ID),
		ID:          strconv.Itoa(m.ID),
		From:        senderOf(m.From),
		In:          channels.Address{Channel: name, Chat: strconv.FormatInt(m.Chat.ID, 10)},
		Sent:        sentAt(m),
		Group:       group,
		GroupName:   m.Chat.Title,
		Quote:       quoteOf(m, me),
		Attachments: attachmentsOf(m),
		Album:       m.MediaGroupID,
	}
	// A chain of replies has a thread id too, but nothing can be sent to it.
	if m.IsTopicMessage {
		message.In.Thread = strconv.Itoa(m.MessageThreadID)
	}
	text := bodyOf(m)
	if text.empty() && len(message.Attachments) == 0 {
		return channels.Message{}, false // a service message, such as a join or a pin
	}
	if m.ForwardOrigin != nil {
		// Somebody else's words must not run as the sender's command.
		message.Quote = &channels.Quote{Author: originOf(m.ForwardOrigin), Text: text.read()}
		message.Attachments = append(message.Attachments, channels.Attachment{Kind: "forwarded message"})
		return message, !group
	}

	var to addressee
	message.Text, to = text.address(me, group)
	if message.Text == "" && message.Quote == nil && len(message.Attachments) == 0 {
		message.Text = text.read() // a mention alone is a greeting
	}
	repliesToBot := message.Quote != nil && message.Quote.FromBot
	if !group || to == thisBot || to == anyone && repliesToBot {
		return message, true
	}
	// Only one message of an album has the caption, and so the mention.
	message.Unaddressed = true
	toOthers := to == anotherBot || message.Quote != nil || strings.HasPrefix(message.Text, "@")
	return message, message.Album != "" || m.IsTopicMessage && !toOthers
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

func quoteOf(m *models.Message, me *models.User) *channels.Quote {
	var quote channels.Quote
	if m.Quote != nil {
		quote.Text = m.Quote.Text
	}
	earlier := m.ReplyToMessage
	// Whatever in a topic is not a reply arrives as a reply to the topic's creation.
	if earlier == nil || earlier.ForumTopicCreated != nil || m.IsTopicMessage && earlier.ID == m.MessageThreadID {
		if quote.Text == "" {
			return nil
		}
		return &quote // from another chat
	}
	switch {
	case earlier.SenderChat != nil:
		quote.Author.Name = earlier.SenderChat.Title
	case earlier.From != nil:
		quote.Author, quote.FromBot = senderOf(earlier.From), earlier.From.ID == me.ID
	}
	quote.Text = cmp.Or(quote.Text, bodyOf(earlier).read())
	if attached := attachmentsOf(earlier); quote.Text == "" && len(attached) > 0 {
		quote.Text = "[" + strings.TrimSpace(attached[0].Kind+" "+attached[0].Name) + "]"
	}
	return &quote
}

func attachmentsOf(m *models.Message) []channels.Attachment {
	var a channels.Attachment
	switch {
	case m.Animation != nil: // comes with a document too
		a = channels.Attachment{Kind: "animation", Name: m.Animation.FileName, Ref: m.Animation.FileID, Size: m.Animation.FileSize}
	case m.Document != nil:
		a = channels.Attachment{Kind: "file", Name: m.Document.FileName, Ref: m.Document.FileID, Size: m.Document.FileSize}
	case len(m.Photo) > 0:
		largest := m.Photo[len(m.Photo)-1]
		a = channels.Attachment{Kind: channels.Photo, Ref: largest.FileID, Size: int64(largest.FileSize)}
	case m.LivePhoto != nil:
		a.Kind = "live photo"
	case m.Sticker != nil:
		a.Kind, a.Name = "sticker", m.Sticker.Emoji
	case m.Voice != nil:
		a = channels.Attachment{Kind: channels.VoiceNote, Ref: m.Voice.FileID, Size: m.Voice.FileSize}
	case m.Audio != nil:
		a = channels.Attachment{Kind: "audio", Name: m.Audio.FileName, Ref: m.Audio.FileID, Size: m.Audio.FileSize}
	case m.Video != nil:
		a = channels.Attachment{Kind: "video", Name: m.Video.FileName, Ref: m.Video.FileID, Size: m.Video.FileSize}
	case m.VideoNote != nil:
		a.Kind = "video note"
	case m.Location != nil:
		a.Kind = "location"
	case m.Contact != nil:
		a.Kind = "contact"
	case m.Poll != nil:
		a.Kind, a.Name = "poll", m.Poll.Question
	case m.Dice != nil:
		a.Kind, a.Name = "dice", m.Dice.Emoji
	case m.Story != nil:
		a.Kind = "story"
	case m.Checklist != nil:
		a.Kind = "checklist"
	case m.RichMessage != nil && m.Text == "":
		a.Kind = "rich message"
	default:
		return nil
	}
	return []channels.Attachment{a}
}
