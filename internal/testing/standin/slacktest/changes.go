package slacktest

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
)

// locate finds a message in any chat. The lock is held.
func (s *Server) locate(ts string) (*chat, *message) {
	for _, c := range s.chats {
		if m := c.find(ts); m != nil {
			return c, m
		}
	}
	s.T.Fatalf("no message has the ts %s", ts)
	return nil, nil
}

func (s *Server) change(ts string, change func(*message)) {
	defer s.Change()()
	c, m := s.locate(ts)
	before := *m
	change(m)
	now := s.stamp()
	s.emitEvent(reply{
		"type": "message", "subtype": "message_changed", "hidden": true, "channel": c.ID, "ts": now, "event_ts": now,
		"message": *m, "previous_message": before,
	})
}

func (s *Server) Edit(id, text string) {
	s.change(id, func(m *message) {
		mention := "<@" + BotUser + "> "
		if !strings.HasPrefix(m.Text, mention) {
			mention = ""
		}
		// The time of an edit is in whole seconds.
		seconds, _, _ := strings.Cut(s.stamp(), ".")
		m.Text, m.Edited = mention+escape(text), reply{"user": m.User, "ts": seconds + ".000000"}
	})
}

// Unfurl adds a link's preview to a message, which Slack reports as a change.
func (s *Server) Unfurl(id string) {
	s.change(id, func(m *message) { m.Cards = json.RawMessage(`[{"from_url":"https://example.test","text":"A page"}]`) })
}

// Delete has its sender delete a message.
func (s *Server) Delete(id string) {
	defer s.Change()()
	s.erase(s.locate(id))
}

func (s *Server) erase(c *chat, m *message) {
	c.messages = slices.DeleteFunc(c.messages, func(other *message) bool { return other == m })
	s.emitEvent(reply{
		"type": "message", "subtype": "message_deleted", "hidden": true, "channel": c.ID, "ts": s.stamp(), "deleted_ts": m.TS, "previous_message": *m,
	})
}

func (s *Server) React(user int, to chattest.Message) {
	defer s.Change()()
	if c, m := s.locate(to.ID); slices.Contains(s.Scopes, "reactions:read") {
		s.emitEvent(reply{
			"type": "reaction_added", "user": s.UserID(user), "reaction": "+1", "item_user": m.User, "event_ts": s.stamp(),
			"item": reply{"type": "message", "channel": c.ID, "ts": m.TS},
		})
	}
}
