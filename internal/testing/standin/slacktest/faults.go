package slacktest

import (
	"net/url"
	"slices"
	"time"
)

// faults is what tests have arranged to go wrong, and what came of it.
type faults struct {
	scopes            []string
	offline, slamming bool
	refusals          map[string][]string
	stalled           map[string]bool
	pause             time.Duration
	lose              []string

	violations []string
	downloads  int
}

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

// Refuse answers a method's next calls with these codes, one each. An empty one lets its call through.
func (s *Server) Refuse(method string, codes ...string) {
	defer s.Change()()
	s.refusals[method] = codes
}

// Stall leaves a method's calls unanswered until the result is called.
func (s *Server) Stall(method string) (release func()) {
	defer s.Change()()
	s.stalled[method] = true
	return func() {
		defer s.Change()()
		delete(s.stalled, method)
	}
}

// Revoke takes scopes from the tokens.
func (s *Server) Revoke(scopes ...string) {
	defer s.Change()()
	s.scopes = slices.DeleteFunc(s.scopes, func(scope string) bool { return slices.Contains(scopes, scope) })
}

// Deafen leaves the present connections open, but silent in both directions.
func (s *Server) Deafen() {
	defer s.Change()()
	for _, c := range s.conns {
		c.deaf = true
	}
}

// Slam closes each new connection just after its hello, with code 1005, while on is set.
func (s *Server) Slam(on bool) {
	defer s.Change()()
	s.slamming = on
}

func (s *Server) Disconnect() func() {
	defer s.Change()()
	for _, c := range s.conns {
		c.drop()
	}
	s.offline, s.conns = true, nil
	return func() {
		defer s.Change()()
		s.offline = false
	}
}

func (s *Server) Throttle(pause time.Duration) {
	defer s.Change()()
	s.pause = pause
}

func (s *Server) Violations() []string {
	defer s.Change()()
	return slices.Clone(s.violations)
}

func (s *Server) LoseAnswer(text string) {
	defer s.Change()()
	s.lose = append(s.lose, text)
}

func (s *Server) Block(user int) {
	defer s.Change()()
	s.im(s.UserID(user)).blocked = true
}

func (s *Server) Downloads() int {
	defer s.Change()()
	return s.downloads
}
