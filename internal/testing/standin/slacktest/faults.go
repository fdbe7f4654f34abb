package slacktest

import (
	"net/url"
	"slices"
	"time"
)

// Call is a request to the Web API.
type Call struct {
	Method string
	Form   url.Values
	At     time.Time
	// Error is Slack's code, if it refused.
	Error string
}

// Calls returns the answered calls of a method, oldest first.
func (s *Server) Calls(method string) []Call {
	defer s.Change()()
	return slices.DeleteFunc(slices.Clone(s.calls), func(c Call) bool { return c.Method != method })
}

// Slam closes each new connection just after its hello, with code 1005, while on is set.
func (s *Server) Slam(on bool) {
	defer s.Change()()
	s.slamming = on
}

func (s *Server) Block(user int) {
	defer s.Change()()
	s.im(s.UserID(user)).blocked = true
}

func (s *Server) Downloads() int {
	defer s.Change()()
	return s.downloads
}
