package discordtest

import (
	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
)

// Disconnect implements [chattest.Platform]. It ends every session, so that what
// is said meanwhile can only be read from history.
func (s *Server) Disconnect() (restore func()) {
	defer s.Change()()
	s.eachConn(func(c *conn) { c.drop() })
	clear(s.sessions)
	s.Offline = true
	return func() {
		defer s.Change()()
		s.Offline = false
	}
}

func (s *Server) eachConn(do func(*conn)) {
	for _, session := range s.sessions {
		if session.conn != nil {
			do(session.conn)
		}
	}
}

// Drop cuts the open connections. Their sessions can be resumed.
func (s *Server) Drop() {
	defer s.Change()()
	s.eachConn(func(c *conn) { c.deaf = true; c.drop() })
}

// Deafen keeps the open connections open, and sends nothing more on them.
func (s *Server) Deafen() {
	defer s.Change()()
	s.eachConn(func(c *conn) { c.deaf = true })
}

// AskToReconnect sends opcode 7.
func (s *Server) AskToReconnect() {
	defer s.Change()()
	s.eachConn(func(c *conn) { s.send(c, 7, nil) })
}

// ServerOutage keeps the events of during from every session, and then describes
// the server again, as Discord does when a server comes back.
func (s *Server) ServerOutage(during func()) {
	unlock := s.Change()
	s.outage = true
	unlock()
	during()
	defer s.Change()()
	s.outage = false
	s.dispatch(event{"GUILD_CREATE", intentGuilds, s.guild()})
}

// Archive closes a thread until someone posts in it.
func (s *Server) Archive(thread chattest.Place) {
	defer s.Change()()
	s.roomAt(thread).archived = true
}

// Block implements [chattest.Platform].
func (s *Server) Block(user int) {
	defer s.Change()()
	s.private(s.UserID(user)).blocked = true
}
