// Package telegramtest is a strict stand-in for Telegram's Bot API.
//
// A test plays the users with [Server.Say] and [Server.Click], reads the chats
// with [Server.WaitFor] and [Server.Messages], and breaks things with
// [Server.On]. A user's private chat has the user's id; a negative id is a group.
// Methods that wait or can fail the test belong on the test's goroutine.
package telegramtest

import (
	"encoding/json"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
)

// The bot's account.
const (
	BotID       = 424242
	BotUsername = "ohmo_bot"
)

// Server is Telegram, as one bot sees it.
type Server struct {
	// URL is the API's base, and Token the only token that it accepts.
	URL, Token string
	// Patience is how long a wait may take before it fails the test.
	Patience time.Duration

	t      testing.TB
	client *http.Client

	mu         sync.Mutex
	changed    chan struct{} // closed and replaced whenever anything below changes
	chats      map[int64]*chat
	updates    []update // not yet confirmed
	lastUpdate int64
	allowed    []string // kinds of update; empty means all
	poller     *Call
	webhook    bool
	hook       webhookInfo
	files      map[string]chattest.File
	clicks     map[string]*Click
	menu       []Command
	calls      []*Call
	faults     []*Fault
	violations []Call
}

// New serves the API on a loopback port until the test ends.
func New(t testing.TB) *Server {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return start(t, listener, loopback.Client())
}

// NewInMemory is New without sockets, for use in a synctest bubble. Only
// [Server.Client] reaches it.
func NewInMemory(t testing.TB) *Server {
	pipes, client := loopback.NewPipes()
	s := start(t, pipes, client)
	s.Patience = time.Hour
	return s
}

func start(t testing.TB, listener net.Listener, client *http.Client) *Server {
	s := &Server{
		URL:      "http://" + listener.Addr().String(),
		Token:    "424242:made-up_TOKEN-for-the-stand-in-0001",
		Patience: time.Minute,
		t:        t,
		client:   client,
		changed:  make(chan struct{}),
		chats:    map[int64]*chat{},
		files:    map[string]chattest.File{},
		clicks:   map[string]*Click{},
	}
	server := &http.Server{Handler: http.HandlerFunc(s.serve)}
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) })
	t.Cleanup(func() {
		client.CloseIdleConnections()
		server.Close()
		serving.Wait()
	})
	return s
}

// Client returns a client that reaches the server, and no other host.
func (s *Server) Client() *http.Client { return s.client }

// reply is the API's envelope.
type reply struct {
	OK          bool        `json:"ok"`
	Result      any         `json:"result,omitempty"`
	Code        int         `json:"error_code,omitempty"`
	Description string      `json:"description,omitempty"`
	Parameters  *parameters `json:"parameters,omitempty"`
}

type parameters struct {
	RetryAfter int   `json:"retry_after,omitempty"`
	MigrateTo  int64 `json:"migrate_to_chat_id,omitempty"`
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	if strings.HasPrefix(r.URL.Path, "/file/") {
		s.serveFile(w, r)
		return
	}
	token, method, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/bot"), "/")
	call, failure := readCall(r, method)
	switch {
	case !strings.HasPrefix(r.URL.Path, "/bot"):
		failure = &NotFound
	case token != s.Token:
		failure = &Unauthorized
	}

	s.mu.Lock()
	s.calls = append(s.calls, call)
	s.notify()
	var result any
	if failure == nil {
		result, failure = s.answer(r.Context(), call)
	}
	call.Done, call.Err = true, failure
	s.notify()
	s.mu.Unlock()

	if failure == &dropped {
		panic(http.ErrAbortHandler)
	}
	w.Header().Set("Content-Type", "application/json")
	body := reply{OK: true, Result: result}
	if failure != nil {
		w.WriteHeader(failure.Code)
		body = reply{Code: failure.Code, Description: failure.Description}
		if p := (parameters{failure.RetryAfter, failure.MigrateTo}); p != (parameters{}) {
			body.Parameters = &p
		}
	}
	_ = json.NewEncoder(w).Encode(body) // the caller may have been killed
}

func (s *Server) notify() {
	close(s.changed)
	s.changed = make(chan struct{})
}

// lock takes the lock for a change. Its result announces the change and unlocks.
func (s *Server) lock() (unlock func()) {
	s.mu.Lock()
	return func() {
		s.notify()
		s.mu.Unlock()
	}
}
