package feishutest

import (
	"net/http"
	"slices"
	"time"
)

// faults is what tests have arranged to go wrong, and what came of it.
type faults struct {
	scopes         []string
	refusals       map[string][]int
	stalled        map[string]bool
	pause          time.Duration
	pausedUntil    time.Time
	lose           []string
	moderated      string
	moderationCode int

	offline, tenantIDs bool
	frameSize          int

	violations []string
}

// Call is a request to the REST API.
type Call struct {
	// Route is one of the names in this package's table of routes, such as "send".
	Route, Body string
	At          time.Time
	// Code and Reason are Feishu's, if it refused.
	Code   int
	Reason string
}

// Calls returns the calls of a route, oldest first.
func (s *Server) Calls(route string) []Call {
	defer s.Change()()
	return slices.DeleteFunc(slices.Clone(s.calls), func(c Call) bool { return c.Route != route })
}

// Refuse answers a route's next calls with these codes, one each. A zero lets
// its call through, and a code such as 502 is the HTTP status too.
func (s *Server) Refuse(route string, codes ...int) {
	defer s.Change()()
	s.refusals[route] = codes
}

// arranged returns the refusal that a test has set up for a call, if any.
func (s *Server) arranged(route route, r *request) *refusal {
	writes := r.Method != http.MethodGet && !route.signsIn() && route.name != "react"
	switch {
	case writes && time.Now().Before(s.pausedUntil):
		s.violations = append(s.violations, route.name+" came "+time.Until(s.pausedUntil).String()+" early")
	case s.pause > 0 && (route.name == "send" || route.name == "reply"):
		s.pausedUntil, s.pause = time.Now().Add(s.pause), 0
	default:
		codes := s.refusals[route.name]
		if len(codes) == 0 {
			return nil
		}
		if s.refusals[route.name] = codes[1:]; codes[0] == 0 {
			return nil
		}
		return refuse(codes[0], "refused, as the test arranged")
	}
	return &refusal{codeAppThrottled, "request trigger frequency limit", time.Until(s.pausedUntil)}
}

// Stall leaves a route's calls unanswered until the result is called.
func (s *Server) Stall(route string) (release func()) {
	defer s.Change()()
	s.stalled[route] = true
	return func() {
		defer s.Change()()
		delete(s.stalled, route)
	}
}

// Revoke takes scopes from the app.
func (s *Server) Revoke(scopes ...string) {
	defer s.Change()()
	s.scopes = slices.DeleteFunc(s.scopes, func(scope string) bool { return slices.Contains(scopes, scope) })
}

// ExpireTokens voids the tenant's tokens ahead of their time.
func (s *Server) ExpireTokens() {
	defer s.Change()()
	clear(s.tokens)
}

// ShowTenantIDs adds each person's user_id to later events, as a further scope does.
func (s *Server) ShowTenantIDs() {
	defer s.Change()()
	s.tenantIDs = true
}

// SplitEvents sends later events in frames of at most size bytes, the last first.
func (s *Server) SplitEvents(size int) {
	defer s.Change()()
	s.frameSize = size
}

// Deafen leaves the present connections open, but silent in both directions.
func (s *Server) Deafen() {
	defer s.Change()()
	for _, c := range s.conns {
		c.deaf = true
	}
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

// Violations also describes each frame that broke the long connection's protocol.
func (s *Server) Violations() []string {
	defer s.Change()()
	return slices.Clone(s.violations)
}

func (s *Server) LoseAnswer(text string) {
	defer s.Change()()
	s.lose = append(s.lose, text)
}

// Moderate refuses every later post that holds a word, as a tenant's data protection does.
func (s *Server) Moderate(word string, code int) {
	defer s.Change()()
	s.moderated, s.moderationCode = word, code
}

func (s *Server) Block(user int) {
	defer s.Change()()
	s.private(s.UserID(user)).blocked = true
}

func (s *Server) Downloads() int { return len(s.Calls("download")) }
