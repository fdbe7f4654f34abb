package slacktest

import (
	"encoding/json"
	"regexp"
	"slices"
	"time"
)

// writable returns a chat that takes a post or an edit now, or the refusal.
func (s *Server) writable(r *request, id string) (*chat, reply) {
	c, refused := s.enter(id)
	switch {
	case refused != nil:
		return nil, refused
	case c.blocked:
		return nil, refusal("is_archived") // as for a deactivated user: Slack has no blocking
	case time.Now().Before(c.pausedUntil):
		s.Violated("%s in %s, %v early", r.method, id, time.Until(c.pausedUntil))
	case s.Pause > 0 && r.method != "chat.update":
		c.pausedUntil, s.Pause = time.Now().Add(s.Pause), 0
	default:
		return c, nil
	}
	r.retryAfter = time.Until(c.pausedUntil)
	return nil, refusal("ratelimited")
}

// publish posts the bot's message.
func (s *Server) publish(r *request, c *chat, m *message, holds string) {
	m.User, m.Bot, m.Thread = BotUser, botID, r.Get("thread_ts")
	s.add(c, m)
	if root := c.find(m.Thread); root != nil {
		root.status = ""
	}
	s.announce(c, m)
	r.lost = s.Loses(holds)
}

var eventType = regexp.MustCompile(`^[\w-]+$`)

func (s *Server) post(r *request) reply {
	c, refused := s.writable(r, r.Get("channel"))
	if refused != nil {
		return refused
	}
	view, code := show(r)
	if code != "" {
		return refusal(code)
	}
	m := &message{Text: r.Get("text"), Blocks: json.RawMessage(r.Get("blocks")), view: view}
	if r.Has("metadata") {
		var metadata struct {
			Type    string                     `json:"event_type"`
			Payload map[string]json.RawMessage `json:"event_payload"`
		}
		if json.Unmarshal([]byte(r.Get("metadata")), &metadata) != nil || !eventType.MatchString(metadata.Type) || metadata.Payload == nil {
			return refusal("invalid_metadata_format")
		}
		m.Metadata = json.RawMessage(r.Get("metadata"))
	}
	s.publish(r, c, m, view.Text)
	return reply{"channel": c.ID, "ts": m.TS}
}

func (s *Server) postEphemeral(r *request) reply {
	if _, refused := s.enter(r.Get("channel")); refused != nil {
		return refused
	}
	if _, ok := userNumber(r.Get("user")); !ok {
		return refusal("user_not_in_channel")
	}
	view, code := show(r)
	if code != "" {
		return refusal(code)
	}
	s.private = append(s.private, whisper{r.Get("user"), view.Text})
	return reply{"message_ts": "1.000001"}
}

func (s *Server) update(r *request) reply {
	c, refused := s.writable(r, r.Get("channel"))
	if refused != nil {
		return refused
	}
	m := c.find(r.Get("ts"))
	view, code := show(r)
	switch {
	case m == nil:
		return refusal("message_not_found")
	case m.User != BotUser:
		return refusal("cant_update_message")
	case time.Now().Before(m.streamEnds):
		return refusal("streaming_state_conflict")
	case len(r.Get("text")) > 4000:
		return refusal("msg_too_long")
	case code != "":
		return refusal(code)
	}
	view.ID, view.In, view.Edits, view.Notifies = m.TS, m.view.In, m.view.Edits+1, view.Notifies || m.view.Notifies
	m.Text, m.Blocks, m.view = r.Get("text"), json.RawMessage(r.Get("blocks")), view
	s.emitEvent(reply{"type": "message", "subtype": "message_changed", "hidden": true, "channel": c.ID, "ts": m.TS, "message": m})
	return reply{"channel": c.ID, "ts": m.TS}
}

func (s *Server) remove(r *request) reply {
	c, refused := s.enter(r.Get("channel"))
	if refused != nil {
		return refused
	}
	m := c.find(r.Get("ts"))
	if m == nil {
		return refusal("message_not_found")
	}
	if m.User != BotUser {
		return refusal("cant_delete_message")
	}
	s.erase(c, m)
	return reply{"channel": c.ID, "ts": m.TS}
}

var emojiName = regexp.MustCompile(`^[a-z0-9_+-]+$`)

func (s *Server) react(r *request) reply {
	c, refused := s.enter(r.Get("channel"))
	if refused != nil {
		return refused
	}
	m := c.find(r.Get("timestamp"))
	switch {
	case m == nil:
		return refusal("message_not_found")
	case !emojiName.MatchString(r.Get("name")):
		return refusal("invalid_name")
	case r.method == "reactions.remove" && !slices.Contains(m.reactions, r.Get("name")):
		return refusal("no_reaction")
	case r.method == "reactions.remove":
		m.reactions = slices.DeleteFunc(m.reactions, func(name string) bool { return name == r.Get("name") })
		return reply{}
	case slices.Contains(m.reactions, r.Get("name")):
		return refusal("already_reacted")
	}
	m.reactions = append(m.reactions, r.Get("name"))
	return reply{}
}
