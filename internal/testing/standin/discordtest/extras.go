package discordtest

import (
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
)

// event adds the room to data, and takes the intent for a server or that for a private chat.
func (r *room) event(name string, inServer, inPrivate int, data object) event {
	if data["channel_id"] = r.ID; r.Type == roomPrivate {
		return event{name, inPrivate, data}
	}
	data["guild_id"] = r.GuildID
	return event{name, inServer, data}
}

func (s *Server) locate(id string) (*room, *message) {
	for _, r := range s.rooms {
		if m := r.find(id); m != nil {
			return r, m
		}
	}
	panic("there is no message " + id + "; a slash command is none")
}

// Edit implements [chattest.Platform].
func (s *Server) Edit(id, text string) {
	defer s.Change()()
	in, m := s.locate(id)
	if slices.Contains(m.Mentions, bot) {
		text = strings.TrimSpace("<@" + BotID + "> " + text)
	}
	m.Content, m.Edited = text, new(time.Now())
	s.dispatch(s.messageEvent("MESSAGE_UPDATE", in, m))
}

// Unfurl adds a link's preview to a message. Discord reports that as an update, and leaves the time of the last edit.
func (s *Server) Unfurl(id string) {
	defer s.Change()()
	in, m := s.locate(id)
	m.Embeds = append(m.Embeds, object{"type": "link", "title": "A page", "url": "https://example.test"})
	s.dispatch(s.messageEvent("MESSAGE_UPDATE", in, m))
}

// Remove has the sender delete a message.
func (s *Server) Remove(id string) {
	defer s.Change()()
	in, m := s.locate(id)
	s.erase(in, m)
}

func (s *Server) erase(in *room, m *message) {
	in.messages = slices.DeleteFunc(in.messages, func(other *message) bool { return other == m })
	s.dispatch(in.event("MESSAGE_DELETE", intentGuildMessages, intentPrivate, object{"id": m.ID}))
}

// React implements [chattest.Platform].
func (s *Server) React(user int, m chattest.Message) { s.react(user, m.ID, true) }

// Unreact takes off what React put on. The event tells less.
func (s *Server) Unreact(user int, m chattest.Message) { s.react(user, m.ID, false) }

func (s *Server) react(user int, id string, add bool) {
	defer s.Change()()
	in, m := s.locate(id)
	name, data := "MESSAGE_REACTION_REMOVE", object{"user_id": s.UserID(user), "message_id": id, "emoji": object{"id": nil, "name": "👍"}, "burst": false, "type": 0}
	if add {
		if name, data["message_author_id"] = "MESSAGE_REACTION_ADD", m.Author.ID; in.Type != roomPrivate {
			data["member"] = object{"user": s.user(user)}
		}
	}
	s.dispatch(in.event(name, intentGuildReactions, intentPrivateReactions, data))
}

// Kinds implements [chattest.Platform]. People send embeds and components only by forwarding an app's message.
func (s *Server) Kinds() []chattest.Kind {
	kind := func(name string, fill func(*message), shows ...string) chattest.Kind {
		return chattest.Kind{Name: name, Shows: shows, Say: func(user int, in chattest.Place) {
			defer s.Change()()
			m := &message{Author: s.user(user)}
			fill(m)
			s.add(s.roomAt(in), m)
		}}
	}
	forward := func(name string, fill func(*snapshot), shows ...string) chattest.Kind {
		return kind(name, func(m *message) {
			m.Flags, m.Snapshots = flagSnapshot, make([]snapshot, 1)
			fill(&m.Snapshots[0])
		}, shows...)
	}
	invoice := chattest.File{Name: "invoice.txt", Data: []byte("Invoice 4471: 120 euros")}
	withFile := forward("forwarded file", func(f *snapshot) {
		f.Message.Content, f.Message.Attachments = "Please pay by Friday", []attachment{s.attach(invoice)}
	}, "Please pay by Friday", invoice.Name)
	withFile.File = invoice.Data
	return []chattest.Kind{
		withFile,
		kind("poll", func(m *message) {
			m.Poll = object{"question": object{"text": "Where to eat?"}, "allow_multiselect": false, "layout_type": 1, "answers": []object{
				{"answer_id": 1, "poll_media": object{"text": "Noodle bar"}}, {"answer_id": 2, "poll_media": object{"text": "Pizzeria", "emoji": object{"id": nil, "name": "🍕"}}},
			}}
		}, "Where to eat?", "Noodle bar", "Pizzeria"),
		kind("sticker", func(m *message) {
			m.Stickers = []object{{"id": "749054660769218631", "name": "Wumpus waves", "format_type": 3}}
		}, "Wumpus waves"),
		kind("link preview", func(m *message) {
			m.Content = "https://news.example.test/tides"
			m.Embeds = []object{{"type": "article", "url": m.Content, "title": "Spring tides", "description": "The highest in a decade"}}
		}, "https://news.example.test/tides", "Spring tides", "The highest in a decade"),
		kind("activity", func(m *message) {
			m.Activity, m.Application = object{"type": 1, "party_id": "p1"}, object{"id": "7", "name": "Chess in the Park"}
		}, "Chess in the Park"),
		forward("forwarded embed", func(f *snapshot) {
			f.Message.Embeds = []object{{"type": "rich", "title": "Disk alert", "fields": []object{{"name": "Host", "value": "atlas"}}, "footer": object{"text": "Monitor"}}}
		}, "Disk alert", "Host", "atlas", "Monitor"),
		forward("forwarded components", func(f *snapshot) {
			f.Message.Components = []object{{"type": 17, "components": []object{
				{"type": 9, "components": []object{{"type": 10, "content": "Build 88 failed"}}, "accessory": object{"type": 2, "style": 5, "label": "Logs", "url": "https://ci.example.test/88"}},
				{"type": 14},
				{"type": 1, "components": []object{{"type": 3, "custom_id": "c", "options": []object{{"label": "Run again", "value": "1"}}}}},
			}}}
		}, "Build 88 failed", "https://ci.example.test/88", "Run again"),
		kind("unknown", func(m *message) { m.Type = 99 }, "type 99"),
	}
}
