package feishutest

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
)

// hiddenCard stands for a card in events, and in history unless it is asked for as it was sent.
const hiddenCard = `{"title":null,"elements":[[{"tag":"text","text":"请升级至最新版本客户端，以查看内容"}]]}`

// item is a message as the REST API gives it.
func (m *message) item(r *request) object {
	sender := object{"id": m.sender, "id_type": "open_id", "sender_type": "user"}
	if m.sender == AppID {
		sender["id_type"], sender["sender_type"] = "app_id", "app"
	}
	if r.FormValue("with_sender_name") == "true" {
		sender["sender_name"] = nameOf(m.sender)
	}
	content := m.content
	switch {
	case m.recalled:
		content = "This message was recalled"
	case m.kind == "interactive" && r.FormValue("card_msg_content_type") != "user_card_content":
		content = hiddenCard
	}
	var mentions []object
	for i, id := range m.mentions {
		at := object{"key": fmt.Sprint("@_user_", i+1), "id": id, "id_type": "open_id", "name": nameOf(id)}
		if id == BotOpenID {
			at["id"], at["id_type"] = AppID, "app_id"
		}
		mentions = append(mentions, at)
	}
	item := m.outline()
	item["msg_type"], item["body"], item["deleted"] = m.kind, object{"content": content}, m.recalled
	item["sender"], item["mentions"] = sender, mentions
	if item["updated"] = !m.edited.IsZero(); !m.edited.IsZero() {
		item["update_time"] = milliseconds(m.edited)
	}
	if m.upper != "" {
		item["upper_message_id"] = m.upper
	}
	return item
}

func (s *Server) readable(c *chat) *refusal {
	if c.person == "" && !slices.Contains(s.Scopes, groupScope) {
		return refuse(230027, "Lack of necessary permissions, ext=need scope: %s", groupScope)
	}
	return nil
}

func (s *Server) get(r *request) *refusal {
	m := s.messages[r.PathValue("message")]
	if m == nil {
		return refuse(99992354, "not a valid open_message_id")
	}
	items := []object{m.item(r)}
	for _, part := range m.parts {
		items = append(items, part.item(r))
	}
	r.answer["data"] = object{"items": items}
	return s.readable(s.chats[m.In.Chat])
}

func (s *Server) list(r *request) *refusal {
	size, _ := strconv.Atoi(cmp.Or(r.FormValue("page_size"), "20"))
	since, _ := strconv.ParseInt(r.FormValue("start_time"), 10, 64)
	if size < 1 || size > 50 {
		return refuse(99992402, "field validation failed: page_size")
	}
	c, thread := s.container(r.FormValue("container_id_type"), r.FormValue("container_id"))
	if c == nil || thread != "" && since != 0 {
		return refuse(codeBadParameter, "invalid container_id, or a time range for a thread")
	}
	found := slices.DeleteFunc(slices.Clone(c.messages), func(m *message) bool {
		if thread != "" {
			return m.thread != thread
		}
		return m.In.Thread != "" || m.sent.Unix() < since
	})
	if r.FormValue("sort_type") == "ByCreateTimeDesc" {
		slices.Reverse(found)
	}
	// A page's token is the last message of the page before.
	found = found[1+slices.IndexFunc(found, func(m *message) bool { return m.ID == r.FormValue("page_token") }):]
	items, last := []object{}, ""
	for _, m := range found[:min(size, len(found))] {
		items, last = append(items, m.item(r)), m.ID
	}
	r.answer["data"] = object{"items": items, "has_more": len(found) > size, "page_token": last}
	return s.readable(c)
}

func (s *Server) container(kind, id string) (_ *chat, thread string) {
	if kind == "chat" {
		return s.chats[id], ""
	}
	for _, m := range s.messages {
		if kind == "thread" && id != "" && m.thread == id {
			return s.chats[m.In.Chat], id
		}
	}
	return nil, ""
}
