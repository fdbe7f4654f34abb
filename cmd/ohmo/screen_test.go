//go:build unix

package main

import (
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/cmd/internal/tui/tuitest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

func TestBareOhmoIsTheOwnersConversation(t *testing.T) {
	m := newMachine(t)
	m.setenv("OPENAI_API_KEY="+m.model.Key, "NO_COLOR=yes")
	m.expect("", 2, "no terminal", "-p MESSAGE")

	// A change as long as this reaches a chat as a file.
	content := strings.Repeat("a line of the shopping list\n", 400) + "and lastly figs\n"
	m.model.Queue(modeltest.Use("write_file", map[string]string{"path": "list.txt", "content": content}), modeltest.Say("The list is **saved**."))
	s := tuitest.Start(t, m.command(), 80, 24)
	s.Wait("enter send", "default")
	s.Press("write my list" + tuitest.Enter)
	s.Wait("+and lastly figs", "Change this file?", "enter choose")
	s.Press("1")
	s.Wait("Allowed once", "The list is saved.", "enter send")
	if m.read(".ohmo/work/list.txt") != content {
		t.Error("the file was not written")
	}

	m.model.Queue(modeltest.Use("read_file", map[string]string{"path": "list.txt"}), modeltest.Say("I have read it."))
	s.Press("read it" + tuitest.Enter)
	s.Wait("Reading list.txt", "I have read it.", "enter send", "!200 ")
	s.Press("\x0f") // Ctrl+O
	s.Wait("200 ")
	s.Press("\x0f" + "/run wc -l list.txt" + tuitest.Enter)
	s.Wait("401 list.txt", "enter send")
	if strings.Count(s.Text(), "401 list.txt") != 1 {
		t.Errorf("the result of the user's own call is repeated:\n%s", s.Text())
	}
	s.Press(tuitest.CtrlL)
	s.Wait("Choose a model")
	s.Press(tuitest.Escape + "/new" + tuitest.Enter + tuitest.CtrlR)
	s.Wait("Go back to a conversation", "❯ write my list  ")
	s.Press(tuitest.Enter)
	s.Wait("We are back in")
	s.Press(tuitest.ShiftTab)
	s.Wait("Choose the permission mode")
	s.Press(tuitest.Down + tuitest.Enter)
	s.Wait("plan · ")
	s.Press("/vim" + tuitest.Enter)
	s.Wait("INSERT")
	s.Press("/exit" + tuitest.Enter)
	s.Finish()
	if colour := regexp.MustCompile(`\x1b\[(\d+;)*(3\d|9[0-7])(;\d+)*m`).FindString(s.Written()); colour != "" {
		t.Errorf("with NO_COLOR set, it wrote %q", colour)
	}

	s = tuitest.Start(t, m.command(), 80, 24)
	s.Wait("We are back in", "INSERT")
	s.Press(tuitest.CtrlD)
	s.Finish()
}

func TestTheHighlighterIsNotLinked(t *testing.T) {
	t.Parallel()
	out, err := exec.Command("go", "list", "-deps", ".").Output()
	if deps := string(out); err != nil || !strings.Contains(deps, "cmd/internal/tui\n") || strings.Contains(deps, "glamour") || strings.Contains(deps, "chroma/") {
		t.Errorf("%v: ohmo depends on:\n%s", err, out)
	}
}

func TestScrollingToTheTopLoadsEarlierMessages(t *testing.T) {
	m := newMachine(t)
	m.setenv("OPENAI_API_KEY=" + m.model.Key)
	var searches modeltest.Reply
	for i := range 110 {
		searches.Calls = append(searches.Calls, modeltest.Calling("glob", map[string]string{"pattern": fmt.Sprint("file", i)}))
	}
	m.model.Queue(searches, modeltest.Say("Nothing there."))
	if out, err := m.command("-p", "the very first message").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	s := tuitest.Start(t, m.command(), 80, 24)
	s.Wait("Nothing there.")
	s.Press("\x1b[1;5H") // Ctrl+Home
	s.Wait("!Nothing there.", "!the very first message")
	// Messages go in order, so the earlier page has come by the time that this is answered.
	s.Press("/cost" + tuitest.Enter)
	s.Wait("This conversation")
	s.Press("\x1b[1;5H")
	s.Wait("the very first message")
	s.Press(tuitest.CtrlD)
	s.Finish()
}
