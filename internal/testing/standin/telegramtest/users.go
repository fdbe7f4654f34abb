package telegramtest

import (
	"fmt"
	"strconv"
	"time"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
)

// Option changes what [Server.Say] sends.
type Option func(*draft)

type draft struct {
	Message
	replyTo           *Message
	quote             *wireQuote
	sticker, document *wireFile
	attached          *chattest.File
	album, more       string
}

// In sends to a group, whose id is negative. The bot hears all that is said
// there, as it does with privacy mode off.
func In(group int64) Option { return func(d *draft) { d.Chat = group } }

// InTopic sends to a topic of a group, and creates the topic if need be.
func InTopic(group int64, thread int) Option {
	return func(d *draft) { d.Chat, d.Thread = group, thread }
}

// Mentioning puts the bot's @username before the text.
func Mentioning() Option { return func(d *draft) { d.Text = "@" + BotUsername + " " + d.Text } }

// ReplyTo replies to m, in its chat and topic.
func ReplyTo(m Message) Option {
	return func(d *draft) { d.Chat, d.Thread, d.ReplyTo, d.replyTo = m.Chat, m.Thread, m.ID, &m }
}

// Quoting replies to a part of m.
func Quoting(m Message, part string) Option {
	return func(d *draft) {
		ReplyTo(m)(d)
		d.quote = &wireQuote{part}
	}
}

// Sticker sends a sticker. The text should be empty.
func Sticker(emoji string) Option {
	return func(d *draft) { d.sticker = &wireFile{ID: "sticker", Emoji: emoji} }
}

// Document sends a file, with the text as its caption.
func Document(name string) Option {
	return func(d *draft) { d.document = &wireFile{ID: "document", Name: name} }
}

// WithFields adds the members of a JSON object, such as `"dice":{"emoji":"🎲","value":4}`.
func WithFields(members string) Option { return func(d *draft) { d.more = members } }

// WithID chooses the message's id.
func WithID(id int) Option { return func(d *draft) { d.ID = id } }

// Say has a user send text, by default in their private chat. User 7 is named
// "User 7", with the username "user7".
func (s *Server) Say(user int64, text string, options ...Option) Message {
	d := draft{Message: Message{Chat: user, From: user, Version: Version{At: time.Now(), Text: text}}}
	for _, option := range options {
		option(&d)
	}
	defer s.Change()()
	in := s.open(d.Chat)
	in.blocked = false
	if d.Thread != 0 {
		in.topics[d.Thread] = true
		in.lastID = max(in.lastID, d.Thread)
	}
	in.add(&d.Message)
	d.said = d.compose()
	if d.said.Album = d.album; d.attached != nil {
		s.attach(d.said, *d.attached)
	}
	s.offer("message", d.said)
	return d.Message
}

func (d *draft) compose() *wireMessage {
	w := d.wire()
	w.Entities, w.Quote, w.Sticker, w.Document, w.more = detect(d.Text), d.quote, d.sticker, d.document, d.more
	if w.Document != nil {
		w.Caption, w.CaptionEntities, w.Text, w.Entities = w.Text, w.Entities, "", nil
	}
	switch {
	case d.replyTo != nil:
		w.ReplyTo = d.replyTo.wire()
		if d.Chat < 0 && d.Thread == 0 {
			w.Thread = d.ReplyTo // a chain of replies has a thread id, but is no topic
		}
	case d.Thread != 0:
		// All else in a topic replies to its creation. Making the bot its creator is the harder case.
		w.ReplyTo = Message{ID: d.Thread, Chat: d.Chat, Thread: d.Thread, From: BotID, Version: Version{At: d.At}}.wire()
		w.ReplyTo.TopicCreated = &wireTopic{fmt.Sprint("Topic ", d.Thread)}
	}
	return w
}

// Repeat delivers a message from Say again, in a new update.
func (s *Server) Repeat(m Message) {
	defer s.Change()()
	s.offer("message", m.said)
}

// Edit has its sender change the text or caption of a message from Say.
func (s *Server) Edit(m Message, text string) {
	defer s.Change()()
	w := *m.said
	if w.EditDate = time.Now().Unix(); w.Text != "" {
		w.Text, w.Entities = text, detect(text)
	} else {
		w.Caption, w.CaptionEntities = text, detect(text)
	}
	s.offer("edited_message", w)
}

// React has a user change their reactions to a message. The bot hears of it as it does
// in a private chat, or as a group's admin.
func (s *Server) React(user int64, m Message, before, after []string) {
	listed := func(all []string) []map[string]string {
		reactions := []map[string]string{}
		for _, emoji := range all {
			reactions = append(reactions, map[string]string{"type": "emoji", "emoji": emoji})
		}
		return reactions
	}
	defer s.Change()()
	s.offer("message_reaction", map[string]any{
		"chat": chatOf(m.Chat), "message_id": m.ID, "user": userOf(user), "date": time.Now().Unix(),
		"old_reaction": listed(before), "new_reaction": listed(after),
	})
}

// Click is a press of a button.
type Click struct {
	s        *Server
	answered bool
	toast    string
}

// Click has a user press the button of m whose label starts with label. The
// snapshot may be stale, as a user's screen may be.
func (s *Server) Click(user int64, m Message, label string) *Click {
	s.T.Helper()
	button, ok := m.Button(label)
	if !ok {
		s.T.Fatalf("no button %q on %v", label, m)
	}
	return s.ClickData(user, m, button.Data)
}

// ClickData is Click with data that need not belong to any button.
func (s *Server) ClickData(user int64, m Message, data string) *Click {
	defer s.Change()()
	id := strconv.Itoa(len(s.clicks) + 1)
	s.clicks[id] = &Click{s: s}
	s.offer("callback_query", wireClick{ID: id, From: userOf(user), Message: m.wire(), Instance: "1", Data: data})
	return s.clicks[id]
}

// Toast waits for the bot to answer the click, and returns what the user is shown.
func (c *Click) Toast() string {
	c.s.T.Helper()
	c.s.Await("the answer to a click", func() bool { return c.answered })
	return c.toast
}

// SetPrivacy sets what getMe says of privacy mode.
func (s *Server) SetPrivacy(on bool) {
	defer s.Change()()
	s.privacy = on
}
