// Package slacktest is a stand-in for Slack's Web API and Socket Mode. It speaks
// the wire protocol and refuses what Slack is known to refuse.
package slacktest

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
)

// The app's credentials and account.
const (
	BotToken = "xoxb-1000-standin-bot-secret"
	AppToken = "xapp-1-A1000-standin-app-secret"
	BotUser  = "UOHMO0001"

	botID = "BOHMO0001"
)

// Server is one workspace with one app. Beyond [chattest.Platform], it has the
// faults and probes that the adapter's own tests need.
type Server struct {
	chattest.App[string]

	serial  int
	latest  time.Time // of the last ts
	chats   map[string]*chat
	files   map[string]*file
	said    map[string][]envelope
	private []whisper
	calls   []Call

	tickets map[string]bool
	events  []*envelope

	slamming  bool
	downloads int
}

// Platform starts a workspace for the conformance suite.
func Platform(t testing.TB) chattest.Platform { return New(t) }

// New starts a workspace on a loopback port, until the test ends.
func New(t testing.TB) *Server { return start(t, false) }

// NewInMemory is New for a synctest bubble. Only [Server.Client] reaches it.
func NewInMemory(t testing.TB) *Server { return start(t, true) }

func start(t testing.TB, inMemory bool) *Server {
	s := &Server{
		chats: map[string]*chat{}, files: map[string]*file{}, said: map[string][]envelope{}, tickets: map[string]bool{},
	}
	s.Scopes, s.Shown = allScopes(), s.shown
	routes := http.NewServeMux()
	routes.HandleFunc("POST /api/{method}", s.serveAPI)
	routes.HandleFunc("GET /link", s.serveSocket)
	routes.HandleFunc("POST /upload/{file}", s.serveUpload)
	routes.HandleFunc("GET /files-pri/{file}", s.serveDownload)
	routes.HandleFunc("GET /moved", func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, r.FormValue("to"), http.StatusFound) })
	routes.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Sign in to Slack</html>") })
	s.Start(t, routes, s, inMemory)
	return s
}

// Name implements [chattest.Platform], as do the other methods without a comment.
func (s *Server) Name() string { return "slack" }

func (s *Server) Environ() []string {
	return []string{"SLACK_BOT_TOKEN=" + BotToken, "SLACK_APP_TOKEN=" + AppToken, "SLACK_API_BASE_URL=" + s.URL}
}

func (s *Server) Secrets() []string { return []string{BotToken, AppToken} }

func (s *Server) UserID(user int) string { return fmt.Sprintf("U%08d", user) }

func (s *Server) newID(prefix string) string {
	s.serial++
	return fmt.Sprintf("%s9%07d", prefix, s.serial)
}

// String shows every chat and the latest calls, for a failure message.
func (s *Server) String() string {
	defer s.Change()()
	var b strings.Builder
	for _, id := range slices.Sorted(maps.Keys(s.chats)) {
		fmt.Fprintf(&b, "chat %s:\n", id)
		for _, m := range s.chats[id].messages {
			fmt.Fprintf(&b, "  %s %s thread=%q %.300q buttons=%q files=%d\n", m.TS, m.User, m.Thread, m.view.Text, m.view.Buttons, len(m.Files))
		}
	}
	fmt.Fprintf(&b, "%d connections, %d events not acknowledged; latest calls:\n", len(s.Conns), s.unacked())
	for _, c := range s.calls[max(0, len(s.calls)-15):] {
		fmt.Fprintf(&b, "  %s %s %s\n", c.Method, c.Form.Get("channel"), c.Error)
	}
	return b.String()
}
