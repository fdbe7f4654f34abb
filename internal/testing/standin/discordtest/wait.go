package discordtest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

// String shows every chat, for a failure message.
func (s *Server) String() string {
	s.Mu.Lock()
	defer s.Mu.Unlock()
	var b strings.Builder
	for _, id := range slices.Sorted(maps.Keys(s.rooms)) {
		fmt.Fprintf(&b, "%+v\n", s.rooms[id].place())
		for _, m := range s.rooms[id].messages {
			fmt.Fprintf(&b, "  %s: %q, %d files, buttons %v\n", m.Author.Username, clip.Line(m.Content, 300), len(m.Attachments), m.Components)
		}
	}
	return b.String()
}

func (s *Server) seenIn(chat string) []chattest.Message {
	var seen []chattest.Message
	for _, r := range s.rooms {
		for _, m := range r.messages {
			if r.place().Chat == chat && m.Author == bot {
				seen = append(seen, m.seen(r))
			}
		}
	}
	slices.SortFunc(seen, func(a, b chattest.Message) int { return cmp.Compare(number(a.ID), number(b.ID)) })
	return seen
}

func (m *message) seen(in *room) chattest.Message {
	seen := chattest.Message{ID: m.ID, In: in.place(), Text: Show(m.Content).Text, Edits: m.edits, Notifies: m.notifies}
	for _, row := range m.Components {
		for _, b := range row.Components {
			seen.Buttons, seen.Data = append(seen.Buttons, b.Label), append(seen.Data, b.CustomID)
		}
	}
	for _, a := range m.Attachments {
		seen.Files = append(seen.Files, a.file)
	}
	return seen
}

// Details is what a [chattest.Message] leaves out.
type Details struct {
	ReplyTo          string
	Silent, NoEmbeds bool
}

// Details describes one of the messages that Messages returns.
func (s *Server) Details(seen chattest.Message) Details {
	s.Mu.Lock()
	defer s.Mu.Unlock()
	m := s.roomAt(seen.In).find(seen.ID)
	d := Details{Silent: m.Flags&flagSilent != 0, NoEmbeds: m.Flags&flagNoEmbeds != 0}
	if m.Reference != nil {
		d.ReplyTo = m.Reference.MessageID
	}
	return d
}

func (s *Server) listening() (found bool) {
	s.eachConn(func(c *conn) { found = found || !c.deaf && c.closing == 0 })
	return found
}

// WaitListening implements [chattest.Platform]. The bot has been told of the
// server's channels by then.
func (s *Server) WaitListening() {
	s.T.Helper()
	s.Await("a gateway to connect", s.flushed)
}

// WaitTaken implements [chattest.Platform].
func (s *Server) WaitTaken() {
	s.T.Helper()
	s.Await("every event to be written to a connection", s.flushed)
}

func (s *Server) flushed() bool {
	unwritten := false
	s.eachConn(func(c *conn) { unwritten = unwritten || !c.deaf && len(c.out) > 0 })
	return s.listening() && !unwritten
}

// Downloads implements [chattest.Platform].
func (s *Server) Downloads() int { return s.Stats().Downloads }
