package discordtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
)

// Private implements [chattest.Platform].
func (s *Server) Private(user int) chattest.Place {
	defer s.Change()()
	return s.private(s.UserID(user)).place()
}

// Group implements [chattest.Platform]. The group is a channel in the server.
func (s *Server) Group() chattest.Place {
	defer s.Change()()
	r := &room{ID: s.newID(), Type: roomText, GuildID: GuildID, Name: fmt.Sprint("room-", len(s.rooms)+1)}
	s.rooms[r.ID] = r
	s.dispatch(event{"CHANNEL_CREATE", intentGuilds, r})
	return r.place()
}

// Thread implements [chattest.Platform].
func (s *Server) Thread(group chattest.Place, user int, text string) chattest.Place {
	defer s.Change()()
	first := &message{Author: s.user(user), Content: text}
	s.add(s.roomAt(group), first)
	r := &room{ID: first.ID, Type: roomThread, GuildID: GuildID, ParentID: group.Chat, Name: "a thread"}
	s.rooms[r.ID] = r
	s.dispatch(event{"THREAD_CREATE", intentGuilds, r})
	s.add(r, &message{Type: typeThreadStarter, Author: first.Author, Reference: &reference{MessageID: first.ID}, Referenced: first})
	return r.place()
}

func (s *Server) roomAt(p chattest.Place) *room { return s.rooms[cmp.Or(p.Thread, p.Chat)] }

// Say implements [chattest.Platform]. A command is a slash command if it is
// registered and the bot is online, and otherwise is typed after a mention.
func (s *Server) Say(p chattest.Post) string {
	defer s.Change()()
	in := s.roomAt(p.In)
	if strings.HasPrefix(p.Text, "/") && len(p.Files) == 0 && p.ReplyTo == "" {
		if id := s.slash(s.user(p.User), in, p.Text); id != "" {
			return id
		}
		p.Mention = p.Mention || in.Type != roomPrivate
	}
	return s.post(p, p.ReplyTo)
}

// Type posts p as it is written, and as a reply if replyTo is set.
func (s *Server) Type(p chattest.Post, replyTo string) string {
	defer s.Change()()
	return s.post(p, replyTo)
}

var idMention = regexp.MustCompile(`<@([!&]?)([0-9]+)>`)

func (s *Server) post(p chattest.Post, replyTo string) string {
	in, m := s.roomAt(p.In), &message{Author: s.user(p.User), Content: p.Text}
	if p.Mention {
		m.Content = strings.TrimSpace("<@" + BotID + "> " + p.Text)
	}
	for _, found := range idMention.FindAllStringSubmatch(m.Content, -1) {
		switch id := found[2]; {
		case found[1] == "&":
			m.MentionRoles = append(m.MentionRoles, id)
		case id == BotID:
			m.Mentions = append(m.Mentions, bot)
		default:
			m.Mentions = append(m.Mentions, s.user(int(number(id)-userBase)))
		}
	}
	for _, f := range p.Files {
		if m.Attachments = append(m.Attachments, s.attach(f)); f.Voice {
			m.Flags = flagVoice
		}
	}
	if earlier := in.find(replyTo); earlier != nil {
		m.Type, m.Reference, m.Referenced = typeReply, &reference{MessageID: replyTo}, earlier
	}
	s.add(in, m)
	return m.ID
}

// Repeat implements [chattest.Platform].
func (s *Server) Repeat(id string) {
	defer s.Change()()
	s.dispatch(s.events[id])
}

// SendUnknownEvent implements [chattest.Platform].
func (s *Server) SendUnknownEvent() { s.SendEvent("HOLOGRAM_CREATE", `{"id":7,"author":"nobody"}`) }

// SendEvent delivers an event as it is written. It leaves no trace in history.
func (s *Server) SendEvent(name, data string) {
	defer s.Change()()
	s.dispatch(event{name: name, data: json.RawMessage(data)})
}
