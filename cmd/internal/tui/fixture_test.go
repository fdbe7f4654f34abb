package tui

import (
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/ohmo-dev/ohmo/cmd/internal/tui/backend"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
)

// fakeConversation is the UI's model, and stands in for the conversation behind it.
type fakeConversation struct {
	*model
	t testing.TB
	// got is what the conversation was told.
	got []string
}

func newFakeConversation(t testing.TB, o Options) *fakeConversation {
	s := &fakeConversation{t: t}
	s.model = newModel(s, o)
	return s
}

func (s *fakeConversation) Events() <-chan backend.Event { return nil }
func (s *fakeConversation) Send(text string)             { s.got = append(s.got, text) }
func (s *fakeConversation) Choose(id string, c slash.Choice) {
	s.got = append(s.got, id+" chose "+c.Value)
}

func (s *fakeConversation) Interrupt() { s.got = append(s.got, "interrupted") }

func (s *fakeConversation) Commands() []backend.Command {
	return []backend.Command{{Name: "clear", Description: "Start again"}, {Name: "model", Usage: "[NAME]"}, {Name: "memory"}}
}

func (s *fakeConversation) do(msg tea.Msg) {
	s.Update(msg)
	s.View()
}

func (s *fakeConversation) show(items ...backend.Item) {
	var n eventBatch
	for _, item := range items {
		n.events = append(n.events, backend.Event{Item: &item})
	}
	s.do(n)
}

func (s *fakeConversation) set(status backend.Status) {
	s.do(eventBatch{events: []backend.Event{{Status: &status}}})
}

// wait lets the keyboard be still.
func (s *fakeConversation) wait() { s.do(s.latestTimer) }

var namedKeys = map[string]rune{
	"enter": tea.KeyEnter, "esc": tea.KeyEscape, "tab": tea.KeyTab, "up": tea.KeyUp, "down": tea.KeyDown, "left": tea.KeyLeft,
	"pgup": tea.KeyPgUp, "pgdown": tea.KeyPgDown, "backspace": tea.KeyBackspace, "home": tea.KeyHome, "end": tea.KeyEnd,
}

// press types text, with other keys as in "hello{ctrl+j}{enter}".
func (s *fakeConversation) press(keys string) {
	for keys != "" {
		var key tea.KeyPressMsg
		if name, rest, _ := strings.Cut(keys[1:], "}"); keys[0] == '{' {
			if mod, base, ok := strings.Cut(name, "+"); ok {
				key.Mod, name = map[string]tea.KeyMod{"ctrl": tea.ModCtrl, "shift": tea.ModShift, "alt": tea.ModAlt}[mod], base
			}
			if key.Code, keys = namedKeys[name], rest; key.Code == 0 {
				key.Code = rune(name[0])
			}
		} else {
			key.Code = []rune(keys)[0]
			key.Text = string(key.Code)
			keys = keys[len(key.Text):]
		}
		s.do(key)
	}
}

func (s *fakeConversation) screen() string { return ansi.Strip(s.View().Content) }

// sees checks that each text is on screen, or is not if it begins with a !.
func (s *fakeConversation) sees(texts ...string) {
	s.t.Helper()
	for _, want := range texts {
		if text, absent := strings.CutPrefix(want, "!"); strings.Contains(s.screen(), text) == absent {
			s.t.Errorf("want %q on:\n%s", want, s.screen())
		}
	}
}

// told checks what the conversation has been told since the last check.
func (s *fakeConversation) told(want ...string) {
	s.t.Helper()
	if !slices.Equal(s.got, want) {
		s.t.Errorf("the conversation was told %q, want %q", s.got, want)
	}
	s.got = nil
}

func request(id string) backend.Item {
	return backend.Item{ID: id, Kind: backend.Request, Text: "**Change** `a.go`?", Choices: []slash.Choice{{Label: "Allow once", Value: "once"}, {Label: "Deny", Value: "deny"}}}
}
