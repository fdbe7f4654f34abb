// Package slacktest is a stand-in for Slack's Web API and Socket Mode. It speaks
// the wire protocol and refuses what Slack is known to refuse.
package slacktest

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
)

// The app's credentials and account.
const (
	BotToken = "xoxb-1000-standin-bot-secret"
	AppToken = "xapp-1-A1000-standin-app-secret"
	BotUser  = "UOHMO0001"

	botID    = "BOHMO0001"
	patience = 2 * time.Minute
)

// Server is one workspace with one app. Beyond [chattest.Platform], it has the
// faults and probes that the adapter's own tests need.
type Server struct {
	// URL is the base URL, without /api.
	URL string

	t       testing.TB
	client  *http.Client
	ctx     context.Context // ends with the test
	sockets sync.WaitGroup

	mu      sync.Mutex
	changed chan struct{}
	serial  int
	latest  time.Time // of the last ts
	chats   map[string]*chat
	files   map[string]*file
	said    map[string][]envelope
	private []whisper
	calls   []Call

	tickets map[string]bool
	conns   []*conn
	events  []*envelope
	faults
}

// Platform starts a workspace for the conformance suite.
func Platform(t testing.TB) chattest.Platform { return New(t) }

// New starts a workspace on a loopback port, until the test ends.
func New(t testing.TB) *Server {
	s, server := newServer(t)
	server.Start()
	s.URL, s.client = server.URL, loopback.Client()
	return s
}

// NewInMemory is New for a synctest bubble. Only [Server.Client] reaches it.
func NewInMemory(t testing.TB) *Server {
	s, server := newServer(t)
	pipes, client := loopback.NewPipes()
	_ = server.Listener.Close()
	server.Listener = pipes
	server.Start()
	s.URL, s.client = server.URL, client
	return s
}

func newServer(t testing.TB) (*Server, *httptest.Server) {
	ctx, cancel := context.WithCancel(context.Background())
	s := &Server{
		t: t, ctx: ctx, changed: make(chan struct{}),
		chats: map[string]*chat{}, files: map[string]*file{}, said: map[string][]envelope{}, tickets: map[string]bool{},
		faults: faults{scopes: allScopes(), refusals: map[string][]string{}, stalled: map[string]bool{}},
	}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /api/{method}", s.serveAPI)
	routes.HandleFunc("GET /link", s.serveSocket)
	routes.HandleFunc("POST /upload/{file}", s.serveUpload)
	routes.HandleFunc("GET /files-pri/{file}", s.serveDownload)
	routes.HandleFunc("GET /moved", func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, r.FormValue("to"), http.StatusFound) })
	routes.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Sign in to Slack</html>") })
	server := httptest.NewUnstartedServer(routes)
	t.Cleanup(func() {
		cancel()
		s.client.CloseIdleConnections()
		server.Close()
		s.sockets.Wait()
	})
	return s, server
}

// Client returns a client that reaches no other host.
func (s *Server) Client() *http.Client { return s.client }

// Name implements [chattest.Platform], as do the other methods without a comment.
func (s *Server) Name() string { return "slack" }

func (s *Server) Environ() []string {
	return []string{"SLACK_BOT_TOKEN=" + BotToken, "SLACK_APP_TOKEN=" + AppToken, "SLACK_API_BASE_URL=" + s.URL}
}

func (s *Server) Secrets() []string { return []string{BotToken, AppToken} }

func (s *Server) UserID(user int) string { return fmt.Sprintf("U%08d", user) }

// lock takes the lock. Its result gives it up and wakes all who wait.
func (s *Server) lock() (unlock func()) {
	s.mu.Lock()
	return func() {
		close(s.changed)
		s.changed = make(chan struct{})
		s.mu.Unlock()
	}
}

// until reports whether ok, which runs under the lock, came true before ctx or the test ended.
func (s *Server) until(ctx context.Context, ok func() bool) bool {
	for {
		s.mu.Lock()
		done, changed := ok(), s.changed
		s.mu.Unlock()
		if done {
			return true
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return false
		case <-s.ctx.Done():
			return false
		}
	}
}

func (s *Server) await(what string, ok func() bool) {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.ctx, patience)
	defer cancel()
	if !s.until(ctx, ok) {
		s.t.Fatalf("Slack waited %v for %s\n%v", patience, what, s)
	}
}

func (s *Server) newID(prefix string) string {
	s.serial++
	return fmt.Sprintf("%s9%07d", prefix, s.serial)
}

// String shows every chat and the latest calls, for a failure message.
func (s *Server) String() string {
	defer s.lock()()
	var b strings.Builder
	for _, id := range slices.Sorted(maps.Keys(s.chats)) {
		fmt.Fprintf(&b, "chat %s:\n", id)
		for _, m := range s.chats[id].messages {
			fmt.Fprintf(&b, "  %s %s thread=%q %.300q buttons=%q files=%d\n", m.TS, m.User, m.Thread, m.view.Text, m.view.Buttons, len(m.Files))
		}
	}
	fmt.Fprintf(&b, "%d connections, %d events not acknowledged; latest calls:\n", len(s.conns), s.unacked())
	for _, c := range s.calls[max(0, len(s.calls)-15):] {
		fmt.Fprintf(&b, "  %s %s %s\n", c.Method, c.Form.Get("channel"), c.Error)
	}
	return b.String()
}
