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

// script is a model, and the partner that it talks to.
type script struct {
	*model
	t testing.TB
	// got is what the partner was told.
	got []string
}

func newScript(t testing.TB, o Options) *script {
	s := &script{t: t}
	s.model = newModel(s, o)
	return s
}

func (s *script) Events() <-chan backend.Event     { return nil }
func (s *script) Send(text string)                 { s.got = append(s.got, text) }
func (s *script) Choose(id string, c slash.Choice) { s.got = append(s.got, id+" chose "+c.Value) }
func (s *script) Interrupt()                       { s.got = append(s.got, "interrupted") }

func (s *script) Commands() []backend.Command {
	return []backend.Command{{Name: "clear", Description: "Start again"}, {Name: "model", Usage: "[NAME]"}, {Name: "memory"}}
}

func (s *script) do(msg tea.Msg) {
	s.Update(msg)
	s.View()
}

func (s *script) show(items ...backend.Item) {
	var n news
	for _, item := range items {
		n.events = append(n.events, backend.Event{Item: &item})
	}
	s.do(n)
}

func (s *script) set(status backend.Status) { s.do(news{events: []backend.Event{{Status: &status}}}) }

// wait lets the keyboard be still.
func (s *script) wait() { s.do(s.pauses) }

var namedKeys = map[string]rune{
	"enter": tea.KeyEnter, "esc": tea.KeyEscape, "tab": tea.KeyTab, "up": tea.KeyUp, "down": tea.KeyDown, "left": tea.KeyLeft,
	"pgup": tea.KeyPgUp, "pgdown": tea.KeyPgDown, "backspace": tea.KeyBackspace, "home": tea.KeyHome, "end": tea.KeyEnd,
}

// press types text, with other keys as in "hello{ctrl+j}{enter}".
func (s *script) press(keys string) {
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

func (s *script) screen() string { return ansi.Strip(s.View().Content) }

// sees checks that each text is on screen, or is not if it begins with a !.
func (s *script) sees(texts ...string) {
	s.t.Helper()
	for _, want := range texts {
		if text, absent := strings.CutPrefix(want, "!"); strings.Contains(s.screen(), text) == absent {
			s.t.Errorf("want %q on:\n%s", want, s.screen())
		}
	}
}

// told checks what the partner has been told since the last check.
func (s *script) told(want ...string) {
	s.t.Helper()
	if !slices.Equal(s.got, want) {
		s.t.Errorf("the partner was told %q, want %q", s.got, want)
	}
	s.got = nil
}

func request(id string) backend.Item {
	return backend.Item{ID: id, Kind: backend.Request, Text: "**Change** `a.go`?", Choices: []slash.Choice{{Label: "Allow once", Value: "once"}, {Label: "Deny", Value: "deny"}}}
}
