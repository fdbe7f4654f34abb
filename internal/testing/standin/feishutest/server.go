// Package feishutest is a stand-in for Feishu's REST API, long connection and
// webhook calls. It speaks the wire protocol, shares no code with the SDK, and
// refuses what Feishu is known to refuse.
package feishutest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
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
)

// Server is one tenant with one custom app. Beyond [chattest.Platform], it has
// the faults and probes that the adapter's own tests need. A refusal's code such as 502
// is the HTTP status too, and the violations include each frame that broke the protocol.
type Server struct {
	chattest.App[int]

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
	events  []*event
	// subscribed holds the events and callbacks that the app gets. Nil means all.
	subscribed []string

	registration *registration

	pausedUntil time.Time
	quotaSpent  bool
	tenantIDs   bool
	frameSize   int
}

// Platform starts a tenant for the conformance suite.
func Platform(t testing.TB) chattest.Platform { return New(t) }

// New starts a tenant on a loopback port, until the test ends.
func New(t testing.TB) *Server { return start(t, false) }

// NewInMemory is New for a synctest bubble. Only [Server.Client] reaches it.
func NewInMemory(t testing.TB) *Server { return start(t, true) }

func start(t testing.TB, inMemory bool) *Server {
	s := &Server{
		tokens: map[string]time.Time{}, tickets: map[string]bool{},
		chats: map[string]*chat{}, messages: map[string]*message{}, byUUID: map[string]*message{},
		cards: map[string]*entity{}, files: map[string]chattest.File{},
	}
	s.Scopes, s.Shown = slices.Clone(allScopes), s.shown
	s.Start(t, s.routes(), s, inMemory)
	return s
}

// Name implements [chattest.Platform], as do the other methods without a comment.
func (s *Server) Name() string { return "feishu" }

func (s *Server) Environ() []string {
	return []string{"FEISHU_APP_ID=" + AppID, "FEISHU_APP_SECRET=" + AppSecret, "FEISHU_API_BASE_URL=" + s.URL}
}

func (s *Server) Secrets() []string {
	return []string{AppSecret, EncryptKey, VerificationToken, tokenPrefix, ticketPrefix}
}

func (s *Server) UserID(user int) string { return fmt.Sprint("ou_", user) }

func (s *Server) newID(prefix string) string {
	s.serial++
	return fmt.Sprintf("%s%08d", prefix, s.serial)
}

// String shows every chat and the latest calls, for a failure message.
func (s *Server) String() string {
	defer s.Change()()
	var b strings.Builder
	for _, id := range slices.Sorted(maps.Keys(s.chats)) {
		fmt.Fprintf(&b, "chat %s:\n", id)
		for _, m := range s.chats[id].messages {
			fmt.Fprintf(&b, "  %s %s thread=%q %.300q buttons=%q files=%d recalled=%t\n",
				m.ID, m.sender, m.In.Thread, m.Text, m.Buttons, len(m.Files), m.recalled)
		}
	}
	fmt.Fprintf(&b, "%d connections, %d events not acknowledged; latest calls:\n", len(s.Conns), s.unacked())
	for _, c := range s.calls[max(0, len(s.calls)-15):] {
		fmt.Fprintf(&b, "  %s %d %s\n", c.Route, c.Code, c.Reason)
	}
	return b.String()
}

// object is JSON that the stand-in writes and never reads.
type object = map[string]any

func encode(v any) string { return string(loopback.JSON(v)) }
