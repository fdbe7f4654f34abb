package telegramtest

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
)

// Message is a snapshot of a message, as a reader sees it.
type Message struct {
	// ID is unique only within the chat.
	ID     int
	Chat   int64
	Thread int
	From   int64
	Version
	// Earlier holds what edits have replaced, oldest first.
	Earlier []Version
	Silent  bool
	// ReplyTo is the id of the quoted message, or 0.
	ReplyTo int
	File    *File
	Deleted bool
	// Draft is the id of a draft, which has no ID. It counts as deleted once the bot sends a message.
	Draft int64

	said *wireMessage // set if a user sent it
}

// Version is a message's content between two edits.
type Version struct {
	At time.Time
	// Text is what is visible. HTML is what was sent, and is empty for plain text.
	Text, HTML string
	// Rich is what was sent for a rich message. In its Text, tabs set a table's cells apart.
	Rich    string
	Buttons [][]Button
	// Mentions lists the usernames that the text notifies.
	Mentions    []string
	LinkPreview bool
	// Stoppable marks a draft with a Stop button.
	Stoppable bool
}

// Button is a button under a message.
type Button struct {
	Label string `json:"text"`
	Data  string `json:"callback_data"`
}

// File is a document that the bot sent.
type File = chattest.File

// Command is an entry of the bot's menu.
type Command struct {
	Name        string `json:"command"`
	Description string `json:"description"`
}

// Button returns the first button whose label starts with label.
func (v Version) Button(label string) (Button, bool) {
	for _, b := range slices.Concat(v.Buttons...) {
		if strings.HasPrefix(b.Label, label) {
			return b, true
		}
	}
	return Button{}, false
}

// Versions returns all that the message has shown, oldest first.
func (m Message) Versions() []Version { return append(slices.Clone(m.Earlier), m.Version) }

func (m Message) String() string {
	who := fmt.Sprint("user ", m.From)
	if m.From == BotID {
		who = "bot"
	}
	line := fmt.Sprintf("#%d %s: %.400q", m.ID, who, m.Text)
	for _, b := range slices.Concat(m.Buttons...) {
		line += " [" + b.Label + "]"
	}
	if m.File != nil {
		line += " file " + m.File.Name
	}
	if m.Thread != 0 {
		line += fmt.Sprintf(" (topic %d)", m.Thread)
	}
	if m.Draft != 0 {
		line += " (draft)"
	}
	if m.Deleted {
		line += " (deleted)"
	}
	return line
}

type chat struct {
	messages []*Message
	lastID   int
	topics   map[int]bool
	blocked  bool
	movedTo  int64
	ban      ban
}

func (s *Server) open(id int64) *chat {
	if s.chats[id] == nil {
		s.chats[id] = &chat{topics: map[int]bool{}}
	}
	return s.chats[id]
}

func (c *chat) add(m *Message) {
	if m.ID == 0 {
		m.ID = c.lastID + 1
	}
	c.lastID = max(c.lastID, m.ID)
	c.messages = append(c.messages, m)
}

func (c *chat) find(id int) *Message {
	for _, m := range c.messages {
		if m.ID == id && !m.Deleted && m.Draft == 0 {
			return m
		}
	}
	return nil
}

// Messages returns the bot's messages that a chat now shows, oldest first.
func (s *Server) Messages(chat int64) []Message {
	s.Mu.Lock()
	defer s.Mu.Unlock()
	return s.botMessages(chat, false)
}

// History is Messages with the deleted ones too.
func (s *Server) History(chat int64) []Message {
	s.Mu.Lock()
	defer s.Mu.Unlock()
	return s.botMessages(chat, true)
}

// Find returns those of Messages that show text.
func (s *Server) Find(chat int64, text string) []Message {
	return slices.DeleteFunc(s.Messages(chat), func(m Message) bool { return !strings.Contains(m.Text, text) })
}

func (s *Server) botMessages(chat int64, deletedToo bool) []Message {
	if s.chats[chat] == nil {
		return nil
	}
	var found []Message
	for _, m := range s.chats[chat].messages {
		if m.said == nil && (deletedToo || !m.Deleted && (m.Draft == 0 || time.Since(m.At) < draftLife)) {
			found = append(found, *m)
		}
	}
	return found
}

// Menu returns the commands that the bot last set.
func (s *Server) Menu() []Command {
	s.Mu.Lock()
	defer s.Mu.Unlock()
	return slices.Clone(s.menu)
}

// Open lets the bot write to chats in which nobody has spoken during the test.
func (s *Server) Open(chats ...int64) {
	defer s.Change()()
	for _, id := range chats {
		s.open(id)
	}
}

// Block has a user block the bot, until they next speak to it in private.
func (s *Server) Block(user int64) {
	defer s.Change()()
	s.open(user).blocked = true
}

// Delete has a user delete a message.
func (s *Server) Delete(m Message) {
	defer s.Change()()
	if found := s.open(m.Chat).find(m.ID); found != nil {
		found.Deleted = true
	}
}

// DeleteTopic removes a topic from a group.
func (s *Server) DeleteTopic(group int64, thread int) {
	defer s.Change()()
	delete(s.open(group).topics, thread)
}

// Migrate upgrades a group to a supergroup, which has a new id. Both get a notice.
func (s *Server) Migrate(from, to int64) {
	defer s.Change()()
	s.open(from).movedTo = to
	s.open(to)
	for _, notice := range []wireMessage{
		{Chat: wireChat{ID: from, Type: "group"}, more: fmt.Sprint(`"migrate_to_chat_id":`, to)},
		{Chat: chatOf(to), more: fmt.Sprint(`"migrate_from_chat_id":`, from)},
	} {
		notice.From, notice.Date = userOf(1), time.Now().Unix()
		s.offer("message", notice)
	}
}
