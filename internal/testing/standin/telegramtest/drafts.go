package telegramtest

import "time"

const draftLife = 30 * time.Second

func (in *chat) sendDraft(c *Call) (any, *Error) {
	id, thread := c.number("draft_id"), int(c.number("message_thread_id"))
	version, failure := readVersion(c)
	switch {
	case c.Chat < 0:
		return nil, badRequest("TEXTDRAFT_PEER_INVALID")
	case id == 0:
		return nil, badRequest("RANDOM_ID_INVALID")
	case failure != nil:
		return nil, failure
	}
	version.Stoppable = c.Params["can_stop"] == "true"
	in.dropDrafts(thread)
	in.messages = append(in.messages, &Message{Chat: c.Chat, Thread: thread, From: BotID, Version: version, Draft: id})
	return true, nil
}

func (in *chat) dropDrafts(thread int) {
	for _, m := range in.messages {
		m.Deleted = m.Deleted || m.Draft != 0 && m.Thread == thread
	}
}

// StopDraft has the user press a draft's Stop button.
func (s *Server) StopDraft(m Message) {
	s.T.Helper()
	if !m.Stoppable {
		s.T.Fatalf("no Stop button on %v", m)
	}
	defer s.Change()()
	s.open(m.Chat).dropDrafts(m.Thread)
	s.offer("stopped_message_generation", struct {
		Chat   wireChat `json:"chat"`
		Thread int      `json:"message_thread_id,omitempty"`
		Draft  int64    `json:"draft_id,string"`
	}{chatOf(m.Chat), m.Thread, m.Draft})
}
