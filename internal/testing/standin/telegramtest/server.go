// Package telegramtest is a strict stand-in for Telegram's Bot API.
//
// A test plays the users with [Server.Say] and [Server.Click], reads the chats
// with [Server.WaitFor] and [Server.Messages], and breaks things with
// [Server.On]. A user's private chat has the user's id; a negative id is a group.
// Methods that wait or can fail the test belong on the test's goroutine.
package telegramtest

import (
	"encoding/json"
	"net/http"
	"strings"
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
	loopback.Service
	// Token is the only one that it accepts.
	Token string

	chats      map[int64]*chat
	updates    []update // not yet confirmed
	lastUpdate int64
	allowed    []string // kinds of update; empty means all
	poller     *Call
	webhook    bool
	privacy    bool
	localDir   string
	hook       webhookInfo
	files      map[string]chattest.File
	clicks     map[string]*Click
	menu       []Command
	calls      []*Call
	faults     []*Fault
	violations []Call
}

// New serves the API on a loopback port until the test ends.
func New(t testing.TB) *Server { return start(t, false, time.Minute) }

// NewInMemory is New without sockets, for use in a synctest bubble. Only
// [Server.Client] reaches it.
func NewInMemory(t testing.TB) *Server { return start(t, true, time.Hour) }

func start(t testing.TB, inMemory bool, patience time.Duration) *Server {
	s := &Server{
		Token: "424242:made-up_TOKEN-for-the-stand-in-0001",
		chats: map[int64]*chat{}, files: map[string]chattest.File{}, clicks: map[string]*Click{},
	}
	s.Start(t, http.HandlerFunc(s.serve), s, inMemory)
	s.Patience = patience
	return s
}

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

	s.Mu.Lock()
	s.calls = append(s.calls, call)
	s.Notify()
	var result any
	if failure == nil {
		result, failure = s.answer(r.Context(), call)
	}
	call.Done, call.Err = true, failure
	s.Notify()
	s.Mu.Unlock()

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
