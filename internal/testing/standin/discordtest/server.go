// Package discordtest is a stand-in for Discord's REST API, gateway and file
// server, with one bot in one server. It refuses what Discord refuses.
package discordtest

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
)

// The bot's token and ids.
const (
	Token   = "OTAwMDAwMDAwMDAwMDAwMDAx.StandIn.not-a-real-discord-token"
	BotID   = "900000000000000001"
	AppID   = "900000000000000002"
	BotRole = "900000000000000003"
	GuildID = "900000000000000004"
)

// Server is the stand-in. It is a [chattest.Platform], and can do more.
type Server struct {
	chattest.Base
	began time.Time

	lastID  uint64
	rooms   map[string]*room
	events  map[string]event // by message or interaction id, for Repeat
	nonces  map[string]*message
	windows map[string]*window

	commands     []command
	interactions map[string]*interaction
	sessions     map[string]*session
	faults       Faults
	stats        Stats
	outage       bool
}

// Faults are the ways in which the stand-in can be made to misbehave.
type Faults struct {
	// NoVoice takes away the permission to send voice messages.
	NoVoice bool
	// NoContentIntent switches the Message Content intent off in the portal.
	NoContentIntent bool
	// CloseResumes and CloseLogins answer each with that close code, if it is set.
	CloseResumes, CloseLogins int
	// NoHistory takes the Read Message History permission away.
	NoHistory bool
	// BrokenHistory is a channel whose history gives a 500.
	BrokenHistory string
	// LoginsUsed is how many of the day's logins other programs have made.
	LoginsUsed int
}

// Stats is what the bot has done so far.
type Stats struct {
	Logins, Resumes []time.Time
	// Intents is what the last login asked for.
	Intents int
	// Commands names those registered, and MenuWrites counts the changes.
	Commands   []string
	MenuWrites int
	// UserInstalls is true if a command was ever offered outside the bot's own chats.
	UserInstalls bool
	// Limited counts the answers of 429 that the bot brought on itself.
	Limited, Typing, Downloads int
}

// Platform starts a stand-in for the conformance suite.
func Platform(t testing.TB) chattest.Platform { return New(t) }

// New starts a stand-in on a loopback port, until the test ends.
func New(t testing.TB) *Server { return start(t, false) }

// NewInMemory starts a stand-in that only its Client reaches, for a synctest
// bubble. It moves the bubble's clock to a year that Discord's ids can hold.
func NewInMemory(t testing.TB) *Server {
	time.Sleep(time.Until(time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)))
	return start(t, true)
}

func start(t testing.TB, inMemory bool) *Server {
	s := &Server{
		began: time.Now(), rooms: map[string]*room{}, events: map[string]event{}, nonces: map[string]*message{}, windows: map[string]*window{},
		interactions: map[string]*interaction{}, sessions: map[string]*session{},
	}
	s.Shown = s.seenIn
	s.Start(t, s.routes(), s, inMemory)
	return s
}

func (s *Server) newID() string {
	const epochMillis = 1420070400000
	s.lastID = max(s.lastID+1, uint64(time.Now().UnixMilli()-epochMillis)<<22)
	return strconv.FormatUint(s.lastID, 10)
}

func number(id string) uint64 {
	n, _ := strconv.ParseUint(id, 10, 64)
	return n
}

// SetFaults replaces the faults.
func (s *Server) SetFaults(f Faults) {
	defer s.Change()()
	s.faults = f
}

// Stats returns what the bot has done so far.
func (s *Server) Stats() Stats {
	s.Mu.Lock()
	defer s.Mu.Unlock()
	return s.stats
}

// Name returns "discord".
func (s *Server) Name() string { return "discord" }

// Environ implements [chattest.Platform].
func (s *Server) Environ() []string {
	return []string{"DISCORD_BOT_TOKEN=" + Token, "DISCORD_API_BASE_URL=" + s.URL}
}

// Secrets implements [chattest.Platform].
func (s *Server) Secrets() []string { return []string{Token} }

const userBase = 800000000000000000

// UserID implements [chattest.Platform].
func (s *Server) UserID(user int) string { return fmt.Sprint(userBase + int64(user)) }
