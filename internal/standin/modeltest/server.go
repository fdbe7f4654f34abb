// Package modeltest is a stand-in for OpenAI's chat completions. It answers from
// a script, and fails the test when it gets a request that OpenAI would refuse
// as malformed.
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

// Server is one endpoint on a loopback port.
type Server struct {
	// BaseURL ends in /v1.
	BaseURL string
	// Key is the only API key that it accepts.
	Key string

	t     testing.TB
	ended chan struct{}

	mu       sync.Mutex
	queue    []Reply
	script   func(Request) Reply
	requests []Request
	// arrived is closed and replaced with each request.
	arrived chan struct{}
}

// New starts a server that stops with the test. Until it is given replies, it
// answers "OK." to everything.
func New(t testing.TB) *Server {
	t.Helper()
	s := &Server{
		Key: "sk-standin-4f9a1c7e2b6d8035", t: t,
		ended: make(chan struct{}), arrived: make(chan struct{}),
		script: func(Request) Reply { return Say("OK.") },
	}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /v1/chat/completions", s.withKey(s.complete))
	routes.HandleFunc("POST /v1/audio/transcriptions", s.withKey(transcribe))
	routes.HandleFunc("GET /v1/models", s.withKey(listModels))
	routes.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		Failure{Status: http.StatusNotFound, Message: fmt.Sprintf("Invalid URL (%s %s)", r.Method, r.URL.Path)}.write(w)
	})
	server := httptest.NewServer(routes)
	s.BaseURL = server.URL + "/v1"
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

// Requests returns the well-formed completion requests so far, oldest first.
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

func (s *Server) withKey(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if got := r.Header.Get("Authorization"); got != "Bearer "+s.Key {
			// Some services repeat the key, which a client must not pass on.
			Failure{Status: http.StatusUnauthorized, Code: "invalid_api_key", Message: "Incorrect API key provided: " + got}.write(w)
			return
		}
		next(w, r)
	}
}

func listModels(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprint(w, `{"object":"list","data":[{"id":"gpt-5.4","object":"model","created":1,"owned_by":"system"}]}`)
}

func (s *Server) complete(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // The client was killed while it was sending.
	}
	req, err := parseRequest(r.Header, body)
	if err != nil {
		s.t.Errorf("modeltest: refused a malformed request: %v\n%.4000s", err, body)
		Failure{Status: http.StatusBadRequest, Message: err.Error()}.write(w)
		return
	}
	s.mu.Lock()
	req.N = len(s.requests) + 1
	s.requests = append(s.requests, req)
	close(s.arrived)
	s.arrived = make(chan struct{})
	script := s.script
	if len(s.queue) > 0 {
		next := s.queue[0]
		script, s.queue = func(Request) Reply { return next }, s.queue[1:]
	}
	s.mu.Unlock()
	(&response{server: s, w: w, gone: r.Context().Done(), req: req, reply: script(req)}).write()
}
