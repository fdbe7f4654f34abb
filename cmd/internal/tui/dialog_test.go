package tui

import (
	"fmt"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/ohmo-dev/ohmo/cmd/internal/tui/backend"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
)

func TestARequestIsAnsweredByNumberOrArrows(t *testing.T) {
	for keys, want := range map[string]string{"{enter}": "r chose once", "2": "r chose deny", "{down}{enter}": "r chose deny", "{esc}": "interrupted", "no, 2{enter}": "no, 2"} {
		s := newFakeConversation(t, Options{})
		s.show(request("r"))
		s.wait()
		s.sees("Change a.go?", "❯ 1. Allow once", "2. Deny")
		s.press(keys)
		s.told(want)
	}
}

func TestKeysMeantForSomethingElseApproveNothing(t *testing.T) {
	for name, play := range map[string]func(*fakeConversation){
		"as it opens":         func(s *fakeConversation) { s.show(request("r")); s.press("{enter}1{enter}") },
		"a command under way": func(s *fakeConversation) { s.press("/approve 1"); s.show(request("r")); s.press("{enter}") },
		"a writer who thinks": func(s *fakeConversation) { s.press("step "); s.show(request("r")); s.wait(); s.press("1") },
		"a paste":             func(s *fakeConversation) { s.show(request("r")); s.wait(); s.do(tea.PasteMsg{Content: "1\r"}) },
		"a draft just erased": func(s *fakeConversation) { s.press("a"); s.show(request("r")); s.wait(); s.press("{backspace}{enter}") },
		"a key held down": func(s *fakeConversation) {
			s.show(request("r"))
			for range 3 {
				earlier := s.latestTimer
				s.press("{enter}")
				s.do(earlier)
			}
		},
		"a picker's keys": func(s *fakeConversation) {
			s.do(eventBatch{events: []backend.Event{{Picker: &slash.Picker{}}}})
			s.show(request("r"))
			s.press("{down}{enter}")
		},
		"a request that changes": func(s *fakeConversation) {
			s.show(request("r"))
			s.wait()
			other := request("r")
			other.Text = "Run rm?"
			s.show(other)
			s.press("{enter}")
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newFakeConversation(t, Options{})
			play(s)
			s.told()
			s.sees("Allow once")
		})
	}
}

func TestADoublePressAnswersOneRequest(t *testing.T) {
	s := newFakeConversation(t, Options{})
	s.show(request("a"), request("b"))
	s.sees("1 of 2 requests")
	s.wait()
	s.press("{enter}{enter}")
	s.told("a chose once")
	s.wait()
	s.press("2")
	s.told("b chose deny")
	s.sees("!Allow once")
}

func TestAQuestionTakesDigitsAsText(t *testing.T) {
	s, question := newFakeConversation(t, Options{}), request("q")
	question.FreeText = true
	s.show(question)
	s.wait()
	s.press("2 days{enter}")
	s.told("2 days")
}

func TestEmojiPushNoPartOfACommandOutOfSight(t *testing.T) {
	s, r := newFakeConversation(t, Options{}), request("r")
	r.Text = "```sh\necho " + strings.Repeat("👍🏽", 30) + "; rm x\n```"
	s.show(r)
	var drawn string
	for line := range strings.Lines(s.screen()) {
		drawn += ansi.TruncateWc(line, s.width, "")
	}
	if !strings.Contains(drawn, "; rm x") {
		t.Errorf("a terminal that does not join emoji shows:\n%s", drawn)
	}
}

func TestAllOfALongDiffCanBeSeen(t *testing.T) {
	s, r := newFakeConversation(t, Options{}), request("r")
	r.Diff = "--- a.go\n+++ a.go\n@@ -1 +1,60 @@\n--- old\n"
	for i := range 60 {
		r.Diff += fmt.Sprintf("+line %d;\n", i)
	}
	r.Diff += "+" + strings.Repeat(" ", 200) + "far right\n"
	s.show(r)
	if view := s.View().Content; !strings.Contains(view, onDark.bad("--- old")) || !strings.Contains(view, onDark.good("+line 0;")) {
		t.Errorf("the diff is not coloured: %q", view)
	}
	var seen string
	for range 6 {
		s.sees("Allow once", "Deny", "pgup/pgdn")
		seen += s.screen()
		s.press("{pgdown}")
	}
	for i := range 60 {
		if !strings.Contains(seen, fmt.Sprintf("+line %d;", i)) {
			t.Errorf("line %d was never shown", i)
		}
	}
	s.sees("far right")
}
