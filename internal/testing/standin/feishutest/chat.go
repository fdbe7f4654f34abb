package feishutest

import (
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
)

type chat struct {
	id, name string
	// person is whose private chat it is, and empty for a group.
	person   string
	messages []*message
	blocked  bool
	sends    meter
}

type message struct {
	// Message is how it looks. Its In.Thread names the message that started the thread.
	chattest.Message
	sender        string // an open id, or AppID
	kind, content string
	sent, edited  time.Time
	// parts are the copies in a merged forward, and upper is that forward's id in each.
	parts []*message
	upper string
	// thread is set on the message that starts one too, but root and parent are not.
	thread, root, parent string
	mentions             []string // open ids, in the order of their placeholders
	recalled             bool
	reactions            []string
	patches              meter
}

// add stores m, as a reply if it has a parent.
func (s *Server) add(c *chat, m *message, parent *message, inThread bool) {
	m.ID, m.In.Chat, m.sent = s.newID("om_"), c.id, time.Now()
	if parent != nil {
		if m.parent, m.root = parent.ID, parent.root; m.root == "" || inThread && parent.thread == "" {
			m.root = parent.ID
		}
		if inThread && parent.thread == "" {
			parent.thread, parent.root = s.newID("omt_"), ""
		}
		if m.thread = parent.thread; m.thread != "" {
			m.parent, m.In.Thread = m.root, m.root
		}
	}
	c.messages, s.messages[m.ID] = append(c.messages, m), m
}

func (s *Server) private(person string) *chat {
	id := "oc_with_" + strings.TrimPrefix(person, "ou_")
	if s.chats[id] == nil {
		s.chats[id] = &chat{id: id, person: person}
	}
	return s.chats[id]
}

func (s *Server) group(name string) chattest.Place {
	id := s.newID("oc_")
	s.chats[id] = &chat{id: id, name: name}
	return chattest.Place{Chat: id}
}

func nameOf(id string) string {
	if id == AppID || id == BotOpenID {
		return BotName
	}
	return "User " + strings.TrimPrefix(id, "ou_")
}

func (s *Server) Private(user int) chattest.Place {
	defer s.Change()()
	return chattest.Place{Chat: s.private(s.UserID(user)).id}
}

func (s *Server) Group() chattest.Place {
	defer s.Change()()
	return s.group("team")
}

// CreatedGroup is a group that the bot made. Any user can write in its Place.
type CreatedGroup struct {
	chattest.Place
	Name string
	// Owner and Members are ids as [Server.UserID] gives them.
	Owner   string
	Members []string
}

// CreatedGroups returns the groups that the bot has made, oldest first.
func (s *Server) CreatedGroups() []CreatedGroup {
	defer s.Change()()
	return slices.Clone(s.created)
}

func (s *Server) createChat(r *request) *refusal {
	var body struct {
		Name    string   `json:"name"`
		Owner   string   `json:"owner_id"`
		Members []string `json:"user_id_list"`
		Mode    string   `json:"chat_mode"`
		Type    string   `json:"chat_type"`
	}
	if no := r.decode(&body); no != nil {
		return no
	}
	if body.Mode != "group" || body.Type != "private" && body.Type != "public" {
		return refuse(232001, "invalid chat_mode or chat_type")
	}
	if r.FormValue("user_id_type") != "open_id" || slices.ContainsFunc(append(body.Members, body.Owner), isNoOpenID) {
		return refuse(99992351, "not a valid open_id")
	}
	place := s.group(body.Name)
	s.created = append(s.created, CreatedGroup{place, body.Name, body.Owner, body.Members})
	r.answer["data"] = object{"chat_id": place.Chat, "name": body.Name}
	return nil
}

func isNoOpenID(id string) bool { return !strings.HasPrefix(id, "ou_") }

func (s *Server) describeChat(r *request) *refusal {
	c := s.chats[r.PathValue("chat")]
	if c == nil {
		return refuse(232006, "invalid chat_id")
	}
	r.answer["data"] = object{"name": c.name, "chat_mode": "group"}
	if c.person != "" {
		r.answer["data"] = object{"chat_mode": "p2p"}
	}
	return nil
}

func (s *Server) shown(chat string) (shown []chattest.Message) {
	for _, m := range s.chats[chat].messages {
		if m.sender == AppID && !m.recalled {
			shown = append(shown, m.Message)
		}
	}
	return shown
}

// Reactions returns the bot's emoji on a message.
func (s *Server) Reactions(id string) []string {
	defer s.Change()()
	return slices.Clone(s.messages[id].reactions)
}

// Recall takes a message back, as its sender or a group's owner can.
func (s *Server) Recall(id string) {
	defer s.Change()()
	s.withdraw(s.messages[id])
}

func (s *Server) withdraw(m *message) {
	m.recalled = true
	s.emit("im.message.recalled_v1", object{"message_id": m.ID, "chat_id": m.In.Chat, "recall_time": milliseconds(time.Now()), "recall_type": "message_owner"})
}
