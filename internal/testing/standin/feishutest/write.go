package feishutest

import (
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
)

// maxBody is the most that a request with a card or a post may hold.
const maxBody = 30 << 10

type outgoing struct {
	Kind    string `json:"msg_type"`
	Content string `json:"content"`
	UUID    string `json:"uuid"`
}

func (s *Server) send(r *request) *refusal {
	var body struct {
		outgoing
		To string `json:"receive_id"`
	}
	if no := r.decode(&body); no != nil {
		return no
	}
	switch kind := r.FormValue("receive_id_type"); {
	case kind == "open_id" && !isNoOpenID(body.To):
		return s.post(r, s.private(body.To), body.outgoing, nil, false)
	case kind != "chat_id" || !strings.HasPrefix(body.To, "oc_"):
		return refuse(codeBadParameter, "invalid receive_id")
	case s.chats[body.To] == nil:
		return refuse(230002, "The bot can not be outside the group.")
	}
	return s.post(r, s.chats[body.To], body.outgoing, nil, false)
}

func (s *Server) reply(r *request) *refusal {
	var body struct {
		outgoing
		InThread bool `json:"reply_in_thread"`
	}
	parent, no := s.named(r, &body)
	if no != nil {
		return no
	}
	return s.post(r, s.chats[parent.In.Chat], body.outgoing, parent, body.InThread)
}

// named returns the message in the request's path, and decodes a body if one is expected.
func (s *Server) named(r *request, body any) (*message, *refusal) {
	m := s.messages[r.PathValue("message")]
	switch {
	case m == nil:
		return nil, refuse(99992354, "not a valid open_message_id")
	case m.recalled:
		return nil, refuse(230011, "The message is recalled.")
	case body != nil:
		return m, r.decode(body)
	}
	return m, nil
}

func (s *Server) post(r *request, c *chat, l outgoing, parent *message, inThread bool) *refusal {
	switch earlier := s.byUUID[l.UUID]; {
	case len(l.UUID) > 50:
		return refuse(99992402, "field validation failed: uuid")
	case len(r.body) > maxBody:
		return refuse(230025, "The length of the message content reaches its limit.")
	case s.Moderates(r.body):
		return refuse(s.ModerationCode, "The messages do NOT pass the audit.")
	case c.blocked:
		return refuse(230053, "The user has stopped the bot from sending messages.")
	case !c.sends.allow(5):
		return refuse(230020, "This operation triggers the frequency limit.")
	case l.UUID != "" && earlier != nil && time.Since(earlier.sent) < time.Hour:
		r.answer["data"] = earlier.item(r)
		return nil
	}
	m := &message{sender: AppID, kind: l.Kind, content: l.Content}
	if no := s.compose(m); no != nil {
		return no
	}
	s.add(c, m, parent, inThread)
	s.byUUID[l.UUID], r.answer["data"] = m, m.item(r)
	r.hangUp = s.Loses(m.Text)
	return nil
}

// compose works out how a new message looks.
func (s *Server) compose(m *message) *refusal {
	var content struct {
		Image string `json:"image_key"`
		File  string `json:"file_key"`
		Type  string `json:"type"`
		Data  struct {
			Card string `json:"card_id"`
		} `json:"data"`
	}
	err := loopback.DecodeStrictly(m.content, &content)
	switch m.kind {
	case "interactive":
		if err == nil && content.Type == "card" {
			return s.attach(m, content.Data.Card)
		}
		c, no := parseCard(m.content)
		if no == nil {
			m.Message = c.look
		}
		return no
	case "post":
		return m.composePost()
	case "image", "file", "audio", "media":
		f, uploaded := s.files[content.Image+content.File]
		if err != nil || !uploaded || f.Picture != (content.Image != "") || f.Picture != (m.kind == "image") {
			return refuse(codeBadParameter, "invalid image_key or file_key")
		}
		if f.Voice != (m.kind == "audio") || f.Plays != (m.kind == "audio" || m.kind == "media") {
			return refuse(230055, "The type of file upload does not match the type of message being sent.")
		}
		if m.Files = []chattest.File{f}; !f.Picture {
			m.content = encode(object{"file_key": content.File, "file_name": f.Name})
		}
		return nil
	}
	return refuse(codeBadParameter, "the stand-in takes no message of type %q", m.kind)
}

func (m *message) composePost() *refusal {
	var post struct {
		Chinese struct {
			Content [][]struct{ Tag, Text string }
		} `json:"zh_cn"`
	}
	if loopback.DecodeStrictly(m.content, &post) != nil || len(post.Chinese.Content) == 0 {
		return refuse(codeBadParameter, "invalid post")
	}
	var lines []string
	var rows [][]object
	for _, row := range post.Chinese.Content {
		line, runs := "", []object{}
		for _, run := range row {
			if run.Tag != "text" {
				return refuse(codeBadParameter, "the stand-in takes no %q in a post", run.Tag)
			}
			// Even an unstyled run acts on the tag.
			m.Notifies = m.Notifies || pingTag.MatchString(run.Text)
			line, runs = line+run.Text, append(runs, object{"tag": run.Tag, "text": run.Text})
		}
		lines, rows = append(lines, line), append(rows, runs)
	}
	m.Text, m.content = strings.Join(lines, "\n"), encode(object{"title": "", "content": rows})
	return nil
}

func (s *Server) patch(r *request) *refusal {
	var body struct{ Content string }
	m, no := s.named(r, &body)
	switch {
	case no != nil:
		return no
	case m.sender != AppID || m.kind != "interactive":
		return refuse(codeBadParameter, "This message is NOT a card of this bot.")
	case len(r.body) > maxBody:
		return refuse(230025, "The length of the message content reaches its limit.")
	case time.Since(m.sent) > 14*24*time.Hour:
		return refuse(230031, "Message can only be modified within 14 days after sending.")
	case !m.patches.allow(5):
		return refuse(230020, "This operation triggers the frequency limit.")
	}
	c, no := parseCard(body.Content)
	if no == nil {
		m.show(c)
	}
	return no
}

// show changes a message's card.
func (m *message) show(c *card) {
	m.content, m.Text, m.Buttons, m.Data = encode(c), c.look.Text, c.look.Buttons, c.look.Data
	m.Notifies = m.Notifies || c.look.Notifies
	m.Edits++
}

func (s *Server) recall(r *request) *refusal {
	m, no := s.named(r, nil)
	switch {
	case no != nil:
		return no
	case m.sender != AppID:
		return refuse(230026, "No permission to recall this message.")
	case time.Since(m.sent) > 24*time.Hour:
		return refuse(230009, "Message has expired when recall message.")
	}
	s.withdraw(m)
	return nil
}

func (s *Server) react(r *request) *refusal {
	var body struct {
		Reaction struct {
			Emoji string `json:"emoji_type"`
		} `json:"reaction_type"`
	}
	m, no := s.named(r, &body)
	if no == nil {
		m.reactions = append(m.reactions, body.Reaction.Emoji)
	}
	return no
}
