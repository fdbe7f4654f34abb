package slacktest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
)

type chat struct {
	ID       string `json:"id"`
	Name     string `json:"name,omitempty"`
	IsIM     bool   `json:"is_im"`
	User     string `json:"user,omitempty"`
	IsMember bool   `json:"is_member,omitempty"`

	messages    []*message
	blocked     bool
	pausedUntil time.Time
}

type message struct {
	Type        string          `json:"type"`
	Subtype     string          `json:"subtype,omitempty"`
	Channel     string          `json:"channel,omitempty"` // in events only
	User        string          `json:"user"`
	Bot         string          `json:"bot_id,omitempty"`
	Text        string          `json:"text"`
	TS          string          `json:"ts"`
	Thread      string          `json:"thread_ts,omitempty"`
	LatestReply string          `json:"latest_reply,omitempty"`
	Files       []*file         `json:"files,omitempty"`
	Blocks      json.RawMessage `json:"blocks,omitempty"`
	Cards       json.RawMessage `json:"attachments,omitempty"`
	Metadata    json.RawMessage `json:"metadata,omitempty"`
	Edited      reply           `json:"edited,omitempty"`

	view      chattest.Message
	reactions []string
	// streamEnds is when an open stream expires, and status is that of the thread under the message.
	streamEnds time.Time
	status     string
}

// whisper is an ephemeral message.
type whisper struct{ user, text string }

func (c *chat) find(ts string) *message {
	if i := slices.IndexFunc(c.messages, func(m *message) bool { return m.TS == ts }); i >= 0 {
		return c.messages[i]
	}
	return nil
}

// stamp returns a new ts.
func (s *Server) stamp() string {
	if now := time.Now().Truncate(time.Microsecond); now.After(s.latest) {
		s.latest = now
	}
	s.latest = s.latest.Add(time.Microsecond)
	return fmt.Sprintf("%d.%06d", s.latest.Unix(), s.latest.Nanosecond()/1000)
}

// add stamps and stores m. Like Slack, it ignores a thread that does not exist.
func (s *Server) add(c *chat, m *message) {
	m.Type, m.TS = "message", s.stamp()
	if root := c.find(m.Thread); root != nil {
		root = c.find(cmp.Or(root.Thread, root.TS))
		m.Thread, root.Thread, root.LatestReply = root.TS, root.TS, m.TS
	} else {
		m.Thread = ""
	}
	m.view.ID, m.view.In = m.TS, chattest.Place{Chat: c.ID, Thread: m.Thread}
	c.messages = append(c.messages, m)
}

// announce sends the events for a new message, the bot's own too.
func (s *Server) announce(c *chat, m *message) []envelope {
	event := *m
	event.Channel = c.ID
	sent := []envelope{s.emitEvent(event)}
	if !c.IsIM && strings.Contains(m.Text, "<@"+BotUser+">") {
		event.Type, event.Subtype = "app_mention", ""
		sent = append(sent, s.emitEvent(event))
	}
	return sent
}

func (s *Server) im(user string) *chat {
	id := "D" + user[1:]
	if s.chats[id] == nil {
		s.chats[id] = &chat{ID: id, IsIM: true, User: user}
	}
	return s.chats[id]
}

func (s *Server) Private(user int) chattest.Place {
	defer s.Change()()
	return chattest.Place{Chat: s.im(s.UserID(user)).ID}
}

func (s *Server) Group() chattest.Place { return s.group(true) }

// GroupWithoutBot is a public channel that the bot is not in.
func (s *Server) GroupWithoutBot() chattest.Place { return s.group(false) }

func (s *Server) group(withBot bool) chattest.Place {
	defer s.Change()()
	id := s.newID("C")
	s.chats[id] = &chat{ID: id, Name: "team", IsMember: withBot}
	return chattest.Place{Chat: id}
}

func (s *Server) Thread(group chattest.Place, user int, text string) chattest.Place {
	return chattest.Place{Chat: group.Chat, Thread: s.Say(chattest.Post{User: user, In: group, Text: text})}
}

var (
	escape   = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace
	unescape = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">").Replace
	bareURL  = regexp.MustCompile(`https?://[\w./?=-]*\w`)
)

// Say returns the ts, unless the post became a slash command.
func (s *Server) Say(p chattest.Post) string {
	defer s.Change()()
	text := escape(p.Text)
	if rest, isCommand := strings.CutPrefix(text, "/"); isCommand && len(p.Files) == 0 {
		// Slash commands work neither in threads nor without a connection.
		if p.In.Thread == "" && !s.Offline {
			e := s.slash(p.User, p.In.Chat, rest)
			s.said[e.ID] = []envelope{*e}
			return e.ID
		}
		text = "!" + rest
	}
	text = bareURL.ReplaceAllString(text, "<$0>")
	if p.Mention {
		text = strings.TrimSpace("<@" + BotUser + "> " + text)
	}
	m := &message{User: s.UserID(p.User), Text: text, Thread: cmp.Or(p.In.Thread, p.ReplyTo), view: chattest.Message{Text: p.Text}}
	for _, f := range p.Files {
		m.Subtype, m.Files = "file_share", append(m.Files, s.newFile(f))
	}
	s.add(s.chats[p.In.Chat], m)
	s.said[m.TS] = s.announce(s.chats[p.In.Chat], m)
	return m.TS
}

func (s *Server) slash(user int, chat, text string) *envelope {
	return s.emit("slash_commands", map[string]string{
		"command": "/ohmo", "text": text, "user_id": s.UserID(user), "channel_id": chat, "trigger_id": s.newID("T"),
	})
}

// Slash sends "/ohmo text" from any chat, and returns what its ack tells the user alone.
func (s *Server) Slash(user int, chat, text string) string {
	s.T.Helper()
	unlock := s.Change()
	e := s.slash(user, chat, escape(text))
	unlock()
	s.Await("the ack of a slash command", func() bool { return e.acked })
	return e.answer
}

func (s *Server) Click(user int, m chattest.Message, label string) func() string {
	s.T.Helper()
	data := s.ButtonData(m, label)
	defer s.Change()()
	type fields = map[string]string
	e := s.emit("interactive", map[string]any{
		"type": "block_actions", "user": fields{"id": s.UserID(user)}, "channel": fields{"id": m.In.Chat},
		"container": fields{"type": "message", "channel_id": m.In.Chat, "message_ts": m.ID},
		"message":   message{Type: "message", User: BotUser, Bot: botID, TS: m.ID, Thread: m.In.Thread},
		"actions":   []fields{{"type": "button", "value": data}},
	})
	earlier := len(s.private)
	return sync.OnceValue(func() (toast string) {
		s.Await("a click's ack and its ephemeral answer", func() bool {
			i := slices.IndexFunc(s.private[earlier:], func(w whisper) bool { return w.user == s.UserID(user) })
			if i < 0 || !e.acked {
				return false
			}
			// Each answers one click.
			toast, s.private[earlier+i] = s.private[earlier+i].text, whisper{}
			return true
		})
		return toast
	})
}

func (s *Server) shown(chat string) (shown []chattest.Message) {
	for _, m := range s.chats[chat].messages {
		if m.User == BotUser {
			shown = append(shown, m.view)
		}
	}
	return shown
}
