// Package feishutest is a stand-in for Feishu's REST API, long connection and
// webhook calls. It speaks the wire protocol, shares no code with the SDK, and
// refuses what Feishu is known to refuse.
package feishutest

import (
	"context"
	"encoding/json"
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

// The app's credentials and its bot.
const (
	AppID             = "cli_a1000standin"
	AppSecret         = "standin-feishu-app-secret"
	EncryptKey        = "standin-feishu-encrypt-secret"
	VerificationToken = "standin-feishu-verification-secret"
	BotOpenID         = "ou_bot"
	BotName           = "ohmo"

	patience = 2 * time.Minute
)

// Server is one tenant with one custom app. Beyond [chattest.Platform], it has
// the faults and probes that the adapter's own tests need.
type Server struct {
	// URL is the base URL, without /open-apis.
	URL string

	t       testing.TB
	client  *http.Client
	ctx     context.Context // ends with the test
	sockets sync.WaitGroup

	mu       sync.Mutex
	changed  chan struct{}
	serial   int
	tokens   map[string]time.Time // when each expires
	chats    map[string]*chat
	messages map[string]*message
	byUUID   map[string]*message
	cards    map[string]*entity
	files    map[string]chattest.File
	created  []CreatedGroup
	calls    []Call

	tickets map[string]bool
	conns   []*conn
	events  []*event
	faults
}

// Platform starts a tenant for the conformance suite.
func Platform(t testing.TB) chattest.Platform { return New(t) }

// New starts a tenant on a loopback port, until the test ends.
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
		t: t, ctx: ctx, changed: make(chan struct{}), tokens: map[string]time.Time{}, tickets: map[string]bool{},
		chats: map[string]*chat{}, messages: map[string]*message{}, byUUID: map[string]*message{},
		cards: map[string]*entity{}, files: map[string]chattest.File{},
		faults: faults{scopes: slices.Clone(allScopes), refusals: map[string][]int{}, stalled: map[string]bool{}},
	}
	server := httptest.NewUnstartedServer(s.routes())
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
func (s *Server) Name() string { return "feishu" }

func (s *Server) Environ() []string {
	return []string{"FEISHU_APP_ID=" + AppID, "FEISHU_APP_SECRET=" + AppSecret, "FEISHU_API_BASE_URL=" + s.URL}
}

func (s *Server) Secrets() []string {
	return []string{AppSecret, EncryptKey, VerificationToken, tokenPrefix, ticketPrefix}
}

func (s *Server) UserID(user int) string { return fmt.Sprint("ou_", user) }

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
		s.t.Fatalf("Feishu waited %v for %s\n%v", patience, what, s)
	}
}

func (s *Server) newID(prefix string) string {
	s.serial++
	return fmt.Sprintf("%s%08d", prefix, s.serial)
}

// String shows every chat and the latest calls, for a failure message.
func (s *Server) String() string {
	defer s.lock()()
	var b strings.Builder
	for _, id := range slices.Sorted(maps.Keys(s.chats)) {
		fmt.Fprintf(&b, "chat %s:\n", id)
		for _, m := range s.chats[id].messages {
			fmt.Fprintf(&b, "  %s %s thread=%q %.300q buttons=%q files=%d recalled=%t\n",
				m.ID, m.sender, m.In.Thread, m.Text, m.Buttons, len(m.Files), m.recalled)
		}
	}
	fmt.Fprintf(&b, "%d connections, %d events not acknowledged; latest calls:\n", len(s.conns), s.unacked())
	for _, c := range s.calls[max(0, len(s.calls)-15):] {
		fmt.Fprintf(&b, "  %s %d %s\n", c.Route, c.Code, c.Reason)
	}
	return b.String()
}

// object is JSON that the stand-in writes and never reads.
type object = map[string]any

func encode(v any) string {
	text, err := json.Marshal(v)
	check(err)
	return string(text)
}

// decode refuses fields that Feishu does not know.
func decode(text string, into any) error {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}
