package feishutest

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
)

// groupScope lets the app hear and read all that a group says.
const groupScope = "im:message.group_msg"

// Raw is a user's message in Feishu's own form.
type Raw struct {
	User int
	In   chattest.Place
	// Kind is a message type such as "post", and Content its JSON.
	Kind, Content string
	// Mentions holds the open ids that "@_user_1" and so on stand for.
	Mentions []string
	// ReplyTo is the message that it quotes, outside a thread.
	ReplyTo string
}

// SayRaw is Say for what a [chattest.Post] cannot express.
func (s *Server) SayRaw(r Raw) (id string) {
	defer s.Change()()
	return s.say(r, chattest.Message{Text: r.Content})
}

func (s *Server) say(r Raw, look chattest.Message) string {
	m := &message{Message: look, sender: s.UserID(r.User), kind: r.Kind, content: r.Content, mentions: r.Mentions}
	s.add(s.chats[r.In.Chat], m, s.messages[cmp.Or(r.In.Thread, r.ReplyTo)], r.In.Thread != "")
	s.announce(messageEvent, m)
	return m.ID
}

func (s *Server) Say(p chattest.Post) string {
	defer s.Change()()
	return s.say(s.raw(p), chattest.Message{Text: p.Text, Files: p.Files})
}

// raw gives a rich-text post where one message must hold several things.
func (s *Server) raw(p chattest.Post) Raw {
	r := Raw{User: p.User, In: p.In, ReplyTo: p.ReplyTo}
	text, row := p.Text, []object{{"tag": "text", "text": p.Text, "style": []string{}}}
	if p.Mention {
		r.Mentions, text = []string{BotOpenID}, "@_user_1 "+text
		row = slices.Insert(row, 0, object{"tag": "at", "user_id": "@_user_1", "user_name": BotName})
	}
	r.Kind, r.Content = "text", encode(object{"text": text})
	rows, files := [][]object{row}, []object{}
	for _, f := range p.Files {
		key := s.store(f)
		switch {
		case f.Picture:
			r.Kind, r.Content = "image", encode(object{"image_key": key})
			rows = append(rows, []object{{"tag": "img", "image_key": key}})
			continue
		case f.Voice:
			r.Kind, r.Content = "audio", encode(object{"file_key": key, "duration": 2000})
		default:
			r.Kind, r.Content = "file", encode(object{"file_key": key, "file_name": f.Name})
		}
		files = append(files, object{"file_key": key, "file_name": f.Name})
	}
	if len(p.Files) > 1 || len(p.Files) == 1 && text != "" {
		r.Kind, r.Content = "post", encode(object{"title": "", "content": rows, "files": files})
	}
	return r
}

func (s *Server) Thread(group chattest.Place, user int, text string) chattest.Place {
	return chattest.Place{Chat: group.Chat, Thread: s.Say(chattest.Post{User: user, In: group, Text: text})}
}

func (s *Server) Repeat(id string) {
	defer s.Change()()
	s.announce(messageEvent, s.messages[id])
}

func (s *Server) announce(kind string, m *message) {
	chatType := "p2p"
	if s.chats[m.In.Chat].person == "" {
		if chatType = "group"; !slices.Contains(s.Scopes, groupScope) && !slices.Contains(m.mentions, BotOpenID) {
			return
		}
	}
	var mentions []object
	for i, id := range m.mentions {
		mentions = append(mentions, object{"key": fmt.Sprint("@_user_", i+1), "id": s.idsOf(id), "name": nameOf(id)})
	}
	body := m.outline()
	body["chat_type"], body["message_type"], body["content"], body["mentions"] = chatType, m.kind, m.content, mentions
	if m.kind == "interactive" {
		body["content"] = hiddenCard
	}
	s.emit(kind, object{"sender": object{"sender_id": s.idsOf(m.sender), "sender_type": "user"}, "message": body})
}

// outline holds the fields that events and history have in common.
func (m *message) outline() object {
	fields := object{"message_id": m.ID, "chat_id": m.In.Chat, "create_time": milliseconds(m.sent)}
	for name, id := range map[string]string{"thread_id": m.thread, "root_id": m.root, "parent_id": m.parent} {
		if id != "" {
			fields[name] = id
		}
	}
	return fields
}

func (s *Server) idsOf(openID string) object {
	ids := object{"open_id": openID, "union_id": "on" + openID[2:], "user_id": nil}
	if s.tenantIDs {
		ids["user_id"] = "staff" + openID[2:]
	}
	return ids
}

func (s *Server) SendUnknownEvent() {
	defer s.Change()()
	s.emit("im.hologram.projected_v9", object{"message": []int{1, 2}})
}

// Click sends frames of type "event" and "card" in turn, since either is reported.
func (s *Server) Click(user int, m chattest.Message, label string) func() string {
	s.T.Helper()
	data := s.ButtonData(m, label)
	defer s.Change()()
	e := s.emit(clickEvent, object{
		"operator": s.idsOf(s.UserID(user)), "token": s.newID("c-"), "host": "im_message",
		"action":  object{"tag": "button", "value": object{"data": data}},
		"context": object{"open_message_id": m.ID, "open_chat_id": m.In.Chat},
	})
	return func() string {
		s.T.Helper()
		s.Await("a click's ack", func() bool { return e.acked })
		return e.toast
	}
}

func milliseconds(t time.Time) string { return strconv.FormatInt(t.UnixMilli(), 10) }
