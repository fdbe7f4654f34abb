package telegramtest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// WaitFor returns the first of the bot's messages in a chat that shows text.
func (s *Server) WaitFor(chat int64, text string) Message {
	s.T.Helper()
	return s.WaitMessage(chat, fmt.Sprintf("the text %q", text), func(m Message) bool { return strings.Contains(m.Text, text) })
}

// WaitButton returns the first of the bot's messages in a chat with a button
// whose label starts with label.
func (s *Server) WaitButton(chat int64, label string) Message {
	s.T.Helper()
	return s.WaitMessage(chat, fmt.Sprintf("the button %q", label), func(m Message) bool {
		_, ok := m.Button(label)
		return ok
	})
}

// WaitMessage returns the first of the bot's messages in a chat that satisfies
// ok, which must not call the server. What names it in a failure.
func (s *Server) WaitMessage(chat int64, what string, ok func(Message) bool) Message {
	s.T.Helper()
	shown := s.WaitChat(chat, what, func(shown []Message) bool { return slices.ContainsFunc(shown, ok) })
	return shown[slices.IndexFunc(shown, ok)]
}

// WaitChat is WaitMessage for a condition on all of [Server.Messages].
func (s *Server) WaitChat(chat int64, what string, ok func([]Message) bool) (shown []Message) {
	s.T.Helper()
	s.Await(fmt.Sprintf("%s in chat %d", what, chat), func() bool {
		shown = s.botMessages(chat, false)
		return ok(shown)
	})
	return shown
}

// WaitCall returns the first matching call, past or future, once it has arrived.
func (s *Server) WaitCall(m Match) (found Call) {
	s.T.Helper()
	s.Await(fmt.Sprintf("a call like %+v", m), func() bool {
		seen := 0
		for _, c := range s.calls {
			if !m.matches(c) {
				continue
			}
			if seen++; seen > m.Skip {
				found = *c
				return true
			}
		}
		return false
	})
	return found
}

// WaitConfirmed waits until the bot has confirmed every update.
func (s *Server) WaitConfirmed() {
	s.T.Helper()
	s.Await("every update to be confirmed", func() bool { return len(s.updates) == 0 })
}

// WaitPolling waits until a long poll is open.
func (s *Server) WaitPolling() {
	s.T.Helper()
	s.Await("a long poll", func() bool { return s.poller != nil })
}

// String shows every chat and the latest calls, for a failure message.
func (s *Server) String() string {
	s.Mu.Lock()
	defer s.Mu.Unlock()
	var b strings.Builder
	for _, id := range slices.Sorted(maps.Keys(s.chats)) {
		fmt.Fprintf(&b, "chat %d:\n", id)
		for _, m := range s.chats[id].messages {
			fmt.Fprintf(&b, "  %v\n", m)
		}
	}
	fmt.Fprintf(&b, "%d updates unconfirmed; latest calls:\n", len(s.updates))
	for _, c := range s.calls[max(0, len(s.calls)-15):] {
		fmt.Fprintf(&b, "  %v\n", c)
	}
	return b.String()
}
