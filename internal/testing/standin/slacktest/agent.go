package slacktest

import (
	"regexp"
	"time"
	"unicode/utf8"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
)

const (
	maxMarkdown = 12_000
	// streamLife is as users report it. Slack documents none.
	streamLife = 5 * time.Minute
)

// pingInMarkdown assumes the worst of the text that Slack parses. A reader here sees that text as it was sent.
var pingInMarkdown = regexp.MustCompile(ping.String() + `|@(here|channel|everyone)`)

func (s *Server) startStream(r *request) reply {
	c, refused := s.writable(r, r.Get("channel"))
	text := r.Get("markdown_text")
	switch {
	case refused != nil:
		return refused
	case c.find(r.Get("thread_ts")) == nil:
		return refusal("invalid_thread_ts")
	case !c.IsIM && r.Get("recipient_team_id") == "":
		return refusal("missing_recipient_team_id")
	case !c.IsIM && r.Get("recipient_user_id") == "":
		return refusal("missing_recipient_user_id")
	case utf8.RuneCountInString(text) > maxMarkdown:
		return refusal("msg_too_long")
	}
	m := &message{Text: text, view: chattest.Message{Text: text, Notifies: pingInMarkdown.MatchString(text)}, streamEnds: time.Now().Add(streamLife)}
	s.publish(r, c, m, text)
	return reply{"channel": c.ID, "ts": m.TS}
}

func (s *Server) continueStream(r *request) reply {
	c, refused := s.enter(r.Get("channel"))
	if refused != nil {
		return refused
	}
	m, text := c.find(r.Get("ts")), r.Get("markdown_text")
	switch {
	case m == nil:
		return refusal("message_not_found")
	case !time.Now().Before(m.streamEnds):
		return refusal("message_not_in_streaming_state")
	case r.method == "chat.stopStream":
		m.streamEnds = time.Time{}
	case text == "":
		return refusal("no_text")
	}
	m.Text += text
	m.view.Text, m.view.Notifies, r.lost = m.Text, m.view.Notifies || pingInMarkdown.MatchString(m.Text), s.Loses(text)
	return reply{"channel": c.ID, "ts": m.TS}
}

func (s *Server) setStatus(r *request) reply {
	c, refused := s.enter(r.Get("channel_id"))
	if refused != nil {
		return refused
	}
	root := c.find(r.Get("thread_ts"))
	if root == nil {
		return refusal("invalid_thread_ts")
	}
	root.status = r.Get("status")
	return reply{}
}

// Signs returns the statuses of a chat's threads, and the bot's reactions there.
func (s *Server) Signs(in chattest.Place) (signs []string) {
	s.Mu.Lock()
	defer s.Mu.Unlock()
	for _, m := range s.chats[in.Chat].messages {
		if signs = append(signs, m.reactions...); m.status != "" {
			signs = append(signs, m.status)
		}
	}
	return signs
}
