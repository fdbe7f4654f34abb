package feishutest

import (
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
)

// Edit implements [chattest.Platform]. The event and the editor's tags are as users report them: Feishu's SDKs know neither.
func (s *Server) Edit(id, text string) {
	defer s.Change()()
	m := s.messages[id]
	if m.Text, m.edited = text, time.Now(); slices.Contains(m.mentions, BotOpenID) {
		text = "@_user_1 " + text
	}
	m.content = encode(object{"text": "<p>" + strings.ReplaceAll(text, "\n", "</p><p>") + "</p>"})
	s.announce("im.message.updated_v1", m)
}

// React implements [chattest.Platform]. The event names neither the chat nor the message's author.
func (s *Server) React(user int, m chattest.Message) { s.reaction("created", user, m) }

// Unreact takes off what React put on.
func (s *Server) Unreact(user int, m chattest.Message) { s.reaction("deleted", user, m) }

func (s *Server) reaction(change string, user int, m chattest.Message) {
	defer s.Change()()
	s.emit("im.message.reaction."+change+"_v1", object{
		"message_id": m.ID, "reaction_type": object{"emoji_type": "THUMBSUP"}, "operator_type": "user",
		"user_id": s.idsOf(s.UserID(user)), "action_time": milliseconds(time.Now()),
	})
}

// Forward posts other users' texts and files as one merged forward, whose event holds none of them.
func (s *Server) Forward(user int, in chattest.Place, posts ...chattest.Post) (id string) {
	defer s.Change()()
	id = s.say(Raw{User: user, In: in, Kind: "merge_forward", Content: "Merged and Forwarded Message"}, chattest.Message{})
	for _, p := range posts {
		r := s.raw(p)
		part := &message{sender: s.UserID(p.User), kind: r.Kind, content: r.Content, sent: time.Now(), upper: id}
		part.ID = s.newID("om_")
		s.messages[id].parts, s.messages[part.ID] = append(s.messages[id].parts, part), &message{}
	}
	return id
}

// Kinds implements [chattest.Platform].
func (s *Server) Kinds() []chattest.Kind {
	const start, end = `"1798797600000"`, `"1798801200000"`
	kind := func(name, content string, shows ...string) chattest.Kind {
		return chattest.Kind{Name: name, Shows: shows, Say: func(user int, in chattest.Place) {
			s.SayRaw(Raw{User: user, In: in, Kind: name, Content: content})
		}}
	}
	event := func(name, title string) chattest.Kind {
		return kind(name, `{"summary":"`+title+`","start_time":`+start+`,"end_time":`+end+`}`, title, "2027-01-01T10:00", "2027-01-01T11:00")
	}
	film := chattest.File{Name: "walk.mp4", Data: []byte("a short film")}
	return []chattest.Kind{
		{Name: "merge_forward", Shows: []string{"User 41: Dinner at eight?", "User 42: Make it nine"}, Say: func(user int, in chattest.Place) {
			s.Forward(user, in, chattest.Post{User: 41, Text: "Dinner at eight?"}, chattest.Post{User: 42, Text: "Make it nine"})
		}},
		{Name: "media", Shows: []string{film.Name}, File: film.Data, Say: func(user int, in chattest.Place) {
			defer s.Change()()
			s.say(Raw{User: user, In: in, Kind: "media", Content: encode(object{"file_key": s.store(film), "image_key": "img_cover", "file_name": film.Name, "duration": 2000})}, chattest.Message{})
		}},
		kind("post", `{"title":"Prices","content":[[{"tag":"text","text":"Tea"}]],"content_v2":[[{"tag":"md","text":"| Tea | 3.50 |"}]]}`, "Prices", "| Tea | 3.50 |"),
		kind("interactive", `{"schema":"2.0","header":{"title":{"tag":"plain_text","content":"Disk alert"}},"body":{"elements":[
			{"tag":"column_set","columns":[{"tag":"column","elements":[{"tag":"markdown","content":"Nearly **full**"}]}]},
			{"tag":"table","columns":[{"name":"h","display_name":"Host"},{"name":"u","display_name":"Used"}],"rows":[{"h":"atlas","u":97}]}]}}`,
			"Disk alert", "Nearly full", "Host | Used", "atlas | 97"),
		kind("location", `{"name":"West Lake","longitude":"120.1486","latitude":"30.2424"}`, "West Lake", "120.1486", "30.2424"),
		kind("vote", `{"topic":"Where to eat?","options":["Noodle bar","Pizzeria"]}`, "Where to eat?", "Noodle bar", "Pizzeria"),
		kind("todo", `{"task_id":"t1","summary":{"title":"","content":[[{"tag":"text","text":"Renew the lease"}]]},"due_time":`+start+`}`, "Renew the lease", "2027-01-01T10:00"),
		event("share_calendar_event", "Dentist"), event("calendar", "Stand-up"), event("general_calendar", "Review"),
		kind("video_chat", `{"topic":"Weekly call","start_time":`+start+`,"meet_number":"123456789"}`, "Weekly call", "123456789"),
		kind("share_user", `{"user_id":"ou_4242"}`, "ou_4242"),
		kind("share_chat", `{"chat_id":"oc_4343"}`, "oc_4343"),
		kind("hongbao", `{"text":"[红包]"}`, "红包"),
		kind("sticker", `{"file_key":"v2_sticker"}`, "sticker"),
		kind("folder", `{"file_key":"file_v3_folder","file_name":"Receipts"}`, "folder", "Receipts"),
		kind("hologram", `{"depth":3}`, "hologram"),
	}
}
