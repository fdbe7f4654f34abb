// Package modeltest is a stand-in for OpenAI's chat completions and Responses, and
// for Anthropic's Messages. One server speaks all three from the same script, and
// fails the test when it gets a request that the vendor would refuse as malformed.
//
//	m := modeltest.New(t)
//	m.Queue(
//		modeltest.Use("bash", `{"command":"touch done.txt"}`),
//		modeltest.Say("It is ", "done."),
//	)
//	// … run the program against m.BaseURL, with m.Key …
//	result := m.Wait(2).Last()
package modeltest

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"
)

// patience bounds a wait for something that should happen at once.
const patience = 60 * time.Second

// Format is a wire format.
type Format string

// The formats. Codex is the dialect of Responses that ChatGPT subscriptions use:
// it is served only where a test mounts its [Server.Handler].
const (
	Chat      Format = "chat"
	Responses Format = "responses"
	Anthropic Format = "anthropic"
	Codex     Format = "codex"
)

// Server is one endpoint on a loopback port.
type Server struct {
	// URL has no path, and BaseURL ends in /v1.
	URL, BaseURL string
	// Key is the only API key that it accepts.
	Key string

	t      testing.TB
	ended  chan struct{}
	routes *http.ServeMux

	mu                sync.Mutex
	rules             rules
	refusals, tooLong int
	queue             []Reply
	script            func(Request) Reply
	requests          []Request
	// arrived is closed and replaced with each request.
	arrived chan struct{}
}

// New starts a server that stops with the test. Until it is given replies, it
// answers "OK." to everything.
func New(t testing.TB) *Server {
	t.Helper()
	s := &Server{
		Key: "sk-standin-4f9a1c7e2b6d8035", t: t, routes: http.NewServeMux(),
		ended: make(chan struct{}), arrived: make(chan struct{}),
		script: func(Request) Reply { return Say("OK.") },
	}
	s.routes.HandleFunc("POST /v1/chat/completions", s.withKey(s.Handler(Chat)))
	s.routes.HandleFunc("POST /v1/responses", s.withKey(s.Handler(Responses)))
	s.routes.HandleFunc("POST /v1/messages", s.withKey(s.Handler(Anthropic)))
	s.routes.HandleFunc("POST /v1/audio/transcriptions", s.withKey(transcribe))
	s.routes.HandleFunc("GET /v1/models", s.withKey(ListModels))
	s.routes.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		Failure{Status: http.StatusNotFound, Message: fmt.Sprintf("Invalid URL (%s %s)", r.Method, r.URL.Path)}.Write(w, Chat)
	})
	server := httptest.NewServer(s.routes)
	s.URL, s.BaseURL = server.URL, server.URL+"/v1"
	t.Cleanup(func() {
		close(s.ended)
		server.Close()
	})
	return s
}

// Environ returns the variables that point a program at the server.
func (s *Server) Environ() []string {
	return []string{"OPENAI_BASE_URL=" + s.BaseURL, "OPENAI_API_KEY=" + s.Key}
}

// EnvironFor is Environ for a format. It overrides what Environ has set.
func (s *Server) EnvironFor(format Format) []string {
	switch format {
	case Responses:
		return append(s.Environ(), "OPENHARNESS_API_FORMAT=responses")
	case Anthropic:
		return []string{"OPENAI_BASE_URL=", "OPENAI_API_KEY=", "ANTHROPIC_BASE_URL=" + s.URL, "ANTHROPIC_API_KEY=" + s.Key}
	}
	return s.Environ()
}

// Queue adds replies that are used once each, in order, ahead of the script.
func (s *Server) Queue(replies ...Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queue = append(s.queue, replies...)
}

// Script sets what answers when the queue is empty. It may be called for several
// requests at once.
func (s *Server) Script(script func(Request) Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = script
}

// Requests returns the accepted requests so far, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Wait returns the nth request, counting from 1, once it has arrived.
func (s *Server) Wait(n int) Request {
	s.t.Helper()
	return s.WaitFor(func(r Request) bool { return r.N == n })
}

// WaitFor returns the first request, past or future, that matches. Like all
// waits, it must be called from the test's goroutine.
func (s *Server) WaitFor(match func(Request) bool) Request {
	s.t.Helper()
	timeout := time.After(patience)
	for {
		s.mu.Lock()
		requests, arrived := s.requests, s.arrived
		s.mu.Unlock()
		if i := slices.IndexFunc(requests, match); i >= 0 {
			return requests[i]
		}
		select {
		case <-arrived:
		case <-timeout:
			s.t.Fatalf("modeltest: the awaited request is not among the %d that came", len(requests))
		}
	}
}

// Handle serves more paths, for a stand-in that has addresses and logins of its own.
func (s *Server) Handle(pattern string, handler http.Handler) { s.routes.Handle(pattern, handler) }

func (s *Server) withKey(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		format, got := Chat, r.Header.Get("Authorization")
		if r.Header.Get("Anthropic-Version") != "" {
			format = Anthropic
		}
		if got != "Bearer "+s.Key && (format != Anthropic || r.Header.Get("X-Api-Key") != s.Key) {
			// Some services repeat the key, which a client must not pass on.
			Failure{Status: http.StatusUnauthorized, Code: "invalid_api_key", Message: "Incorrect API key provided: " + got}.Write(w, format)
			return
		}
		next(w, r)
	}
}

// ListModels answers a request for the list of models, whatever its credentials.
func ListModels(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprint(w, `{"object":"list","data":[{"id":"gpt-5.4","object":"model","created":1,"owned_by":"system"}]}`)
}

// Handler answers requests for a reply in one format, whatever their path and credentials.
func (s *Server) Handler(format Format) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // The client was killed while it was sending.
		}
		s.mu.Lock()
		out := &response{server: s, rules: s.rules, w: w, gone: r.Context().Done()}
		s.mu.Unlock()
		if out.req, err = out.rules.parse(format, r.Header, body); err != nil {
			out.refuse(err)
			return
		}
		out.reply = s.accept(&out.req)(out.req)
		out.write()
	}
}

// accept records a request, and returns what answers it.
func (s *Server) accept(req *Request) func(Request) Reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	req.N = len(s.requests) + 1
	s.requests = append(s.requests, *req)
	close(s.arrived)
	s.arrived = make(chan struct{})
	if len(s.queue) == 0 {
		return s.script
	}
	next := s.queue[0]
	s.queue = s.queue[1:]
	return func(Request) Reply { return next }
}
