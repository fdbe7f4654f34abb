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
	"bytes"
	"fmt"
	"io"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
)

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
	loopback.Service
	// BaseURL is URL with /v1.
	BaseURL string
	// Key is the only API key that it accepts.
	Key string

	routes *http.ServeMux

	rules             rules
	refusals, tooLong int
	queue             []Reply
	script            func(Request) Reply
	requests          []Request
	audioCalls        []AudioCall
}

// New starts a server that stops with the test. Until it is given replies, it
// answers "OK." to everything.
func New(t testing.TB) *Server {
	t.Helper()
	s := &Server{
		Key: "sk-standin-4f9a1c7e2b6d8035", routes: http.NewServeMux(),
		script: func(Request) Reply { return Say("OK.") },
	}
	s.routes.HandleFunc("POST /v1/chat/completions", s.withKey(diverting(`"model":"gpt-audio`, s.speakInChat, s.Handler(Chat))))
	s.routes.HandleFunc("POST /v1beta/models/{call}", s.searchGemini)
	s.routes.HandleFunc("POST /api/v1/chat/completions", s.withKey(s.searchOpenRouter))
	s.routes.HandleFunc("POST /api/paas/v4/web_search", s.withKey(s.searchGLM))
	s.routes.HandleFunc("POST /v1/responses", s.withKey(diverting(`"type":"web_search"`, s.searchOpenAI, s.Handler(Responses))))
	s.routes.HandleFunc("POST /v1/messages", s.withKey(diverting(`"type":"web_search_`, s.searchAnthropic, s.Handler(Anthropic))))
	s.routes.HandleFunc("POST /v1/audio/transcriptions", s.withKey(s.transcribe))
	s.routes.HandleFunc("POST /v1/audio/speech", s.withKey(s.speak))
	s.routes.HandleFunc("GET /v1/models", s.withKey(ListModels))
	s.routes.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		Failure{Status: http.StatusNotFound, Message: fmt.Sprintf("Invalid URL (%s %s)", r.Method, r.URL.Path)}.Write(w, Chat)
	})
	s.Start(t, s.routes, s, false)
	s.BaseURL, s.Patience = s.URL+"/v1", time.Minute
	return s
}

// String is for a failure message.
func (s *Server) String() string { return fmt.Sprint(len(s.Requests()), " requests came") }

// Environ returns the variables that point a program at the server.
func (s *Server) Environ() []string {
	return []string{"OPENAI_BASE_URL=" + s.BaseURL, "OPENAI_API_KEY=" + s.Key}
}

// Queue adds replies that are used once each, in order, ahead of the script.
func (s *Server) Queue(replies ...Reply) {
	defer s.Change()()
	s.queue = append(s.queue, replies...)
}

// Script sets what answers when the queue is empty. It may be called for several
// requests at once.
func (s *Server) Script(script func(Request) Reply) {
	defer s.Change()()
	s.script = script
}

// Requests returns the accepted requests so far, oldest first.
func (s *Server) Requests() []Request {
	s.Mu.Lock()
	defer s.Mu.Unlock()
	return slices.Clone(s.requests)
}

// Wait returns the nth request, counting from 1, once it has arrived.
func (s *Server) Wait(n int) Request {
	s.T.Helper()
	return s.WaitFor(func(r Request) bool { return r.N == n })
}

// WaitFor returns the first request, past or future, that matches. Like all
// waits, it must be called from the test's goroutine.
func (s *Server) WaitFor(match func(Request) bool) (found Request) {
	s.T.Helper()
	s.Await("a request", func() bool {
		requests := s.requests
		s.Mu.Unlock() // match may ask the server more
		defer s.Mu.Lock()
		i := slices.IndexFunc(requests, match)
		if i >= 0 {
			found = requests[i]
		}
		return i >= 0
	})
	return found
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

// diverting gives special the requests whose JSON has a mark, and usual the rest.
func diverting(mark string, special, usual http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // The client was killed while it was sending.
		}
		if r.Body = io.NopCloser(bytes.NewReader(body)); bytes.Contains(body, []byte(mark)) {
			special(w, r)
		} else {
			usual(w, r)
		}
	}
}

// decode refuses a request with a field that into lacks, and reports whether there was none.
func decode(w http.ResponseWriter, r *http.Request, into any) bool {
	body, _ := io.ReadAll(r.Body) // What is cut short does not decode.
	err := loopback.DecodeStrictly(body, into)
	if err != nil {
		badRequest(w, "Unknown or invalid parameter: %v", err)
	}
	return err == nil
}

func badRequest(w http.ResponseWriter, format string, args ...any) {
	Failure{Status: http.StatusBadRequest, Message: fmt.Sprintf(format, args...)}.Write(w, Chat)
}

// ListModels answers a request for the list of models, whatever its credentials.
func ListModels(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprint(w, `{"object":"list","data":[{"id":"gpt-5.4","object":"model"},{"id":"gpt-6.2-sol","object":"model"},{"id":"text-embedding-4","object":"model"}]}`)
}

// Handler answers requests for a reply in one format, whatever their path and credentials.
func (s *Server) Handler(format Format) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // The client was killed while it was sending.
		}
		s.Mu.Lock()
		out := &response{server: s, rules: s.rules, w: w, ctx: r.Context()}
		s.Mu.Unlock()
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
	defer s.Change()()
	req.N = len(s.requests) + 1
	s.requests = append(s.requests, *req)
	if len(s.queue) == 0 {
		return s.script
	}
	next := s.queue[0]
	s.queue = s.queue[1:]
	return func(Request) Reply { return next }
}
