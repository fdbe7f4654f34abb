package feishutest

import (
	"net/http"
	"slices"
	"time"
)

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

// arranged returns the refusal that a test has set up for a call, if any.
func (s *Server) arranged(route route, r *request) *refusal {
	writes := r.Method != http.MethodGet && !route.signsIn() && route.name != "react"
	switch {
	case writes && time.Now().Before(s.pausedUntil):
		s.Violated("%s came %v early", route.name, time.Until(s.pausedUntil))
	case s.Pause > 0 && (route.name == "send" || route.name == "reply"):
		s.pausedUntil, s.Pause = time.Now().Add(s.Pause), 0
	default:
		if code := s.TakeRefusal(route.name); code != 0 {
			return refuse(code, "refused, as the test arranged")
		}
		return nil
	}
	return &refusal{codeAppThrottled, "request trigger frequency limit", time.Until(s.pausedUntil)}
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

func (s *Server) Block(user int) {
	defer s.Change()()
	s.private(s.UserID(user)).blocked = true
}

func (s *Server) Downloads() int { return len(s.Calls("download")) }

// SubscribeToMessagesOnly makes this an app that gets messages and clicks, and no other event.
func (s *Server) SubscribeToMessagesOnly() {
	defer s.Change()()
	s.subscribed = []string{messageEvent, clickEvent}
}

// SpendQuota refuses every call but signing in, as when the month's quota is spent, until renew is called. Events still come.
func (s *Server) SpendQuota() (renew func()) {
	defer s.Change()()
	s.quotaSpent = true
	return func() {
		defer s.Change()()
		s.quotaSpent = false
	}
}
