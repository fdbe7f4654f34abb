//go:build unix

package session

import (
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/cmd/internal/tui/backend"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

var say, use = modeltest.Say, modeltest.Use

type args = map[string]string

func TestGrantsLastAsLongAsTheySay(t *testing.T) {
	d := newFixture(t, "")
	d.model.Queue(bash("touch a"), bash("touch b"), say("first end"), bash("touch c"), bash("touch d"), say("second end"), bash("touch e"), say("three"))
	d.Send("go")
	d.decide(allowTask)
	d.sees("first end")
	d.Wait()
	d.Send("again")
	d.decide(deny)
	d.decide(allowAlways)
	d.sees("second end")
	d.start(false)
	d.says("in a new session", "three")
	for file, want := range map[string]bool{"a": true, "b": true, "c": false, "d": true, "e": true} {
		d.has(file, want)
	}
	d.says("/grants revoke 1", "Revoked")
	d.says("/grants", "Nothing")
}

func TestAFileThatChangedDuringTheRequestAsksAgain(t *testing.T) {
	d := newFixture(t, "")
	d.model.Queue(use("write_file", args{"path": "a", "content": "new"}), say("done"))
	d.Send("go")
	first := d.request()
	if err := os.WriteFile(filepath.Join(d.dir, "a"), []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	d.Choose(first.ID, first.Choices[0])
	if second := d.request(); !strings.Contains(second.Text, "has changed") || !strings.Contains(second.Diff, "-mine") {
		t.Errorf("asked %+v", second)
	}
}

func TestAMessageOvertakesARequestAndAnswersAQuestion(t *testing.T) {
	d := newFixture(t, "")
	d.model.Queue(bash("touch a"), use("ask_user_question", args{"question": "Which?"}), say("done"))
	d.Send("go")
	d.request()
	d.Send("no, use pnpm")
	d.request()
	d.says("the blue one", "done")
	d.has("a", false)
	if r := d.lastRequest(); !r.Contains("no, use pnpm") || !r.Contains("answered: the blue one") {
		t.Errorf("sent %s", r.Body)
	}
}

func TestPlanModeStopsACallThatIsWaiting(t *testing.T) {
	d := newFixture(t, "")
	d.model.Queue(bash("touch a"), say("refused"))
	d.Send("go")
	stale := d.request()
	d.says("/plan on", "refused")
	d.Choose(stale.ID, stale.Choices[0])
	d.has("a", false)
	d.start(true)
	d.says("/status", "plan")
}

func TestACallThatWasCutOffIsNotRunAgain(t *testing.T) {
	d := newFixture(t, `{"permission": {"mode": "full_auto"}}`)
	d.model.Queue(bash("sleep 60"), say("resumed"))
	d.Send("go")
	d.await("a running call", func(e backend.Event) bool { return e.Item != nil && e.Item.Kind == backend.Tool && e.Item.Working })
	for len(d.current().history()) < 3 { // The start is stored just after it is announced.
		runtime.Gosched()
	}
	first := *d
	d.start(true) // The file is as a killed process would leave it.
	d.says("what happened?", "resumed")
	if !d.lastRequest().Contains("Outcome unknown: this call") {
		t.Errorf("sent %s", d.lastRequest().Body)
	}
	first.Interrupt()
	first.sees("Interrupted")
	if sessions, _ := d.runtime.Store.List(5); len(sessions) != 2 {
		t.Errorf("two writers left %d sessions", len(sessions))
	}
}

func TestASubagentAsksInTheTerminalAndWakesItsParent(t *testing.T) {
	d := newFixture(t, "")
	d.model.Script(func(r modeltest.Request) modeltest.Reply {
		switch child := r.Contains("You are the subagent"); {
		case child && len(r.ByRole("tool")) == 0:
			return bash("touch a")
		case child:
			return say("child's report")
		case r.Contains("child's report"):
			return say("all done")
		case len(r.ByRole("tool")) == 0:
			return use("agent", args{"description": "helper", "prompt": "touch it"})
		}
		return say("waiting")
	})
	d.Send("go")
	request := d.request()
	if !strings.Contains(request.Text, "(helper) asks") {
		t.Errorf("asked %q", request.Text)
	}
	d.Choose(request.ID, request.Choices[0])
	d.sees("all done")
	d.has("a", true)
}

func TestBackgroundCommandsAskOnceReportAndStop(t *testing.T) {
	d := newFixture(t, "")
	d.model.Script(func(modeltest.Request) modeltest.Reply { return say("noted") })
	d.Send("/tasks run touch a; echo glazed; exit 3")
	d.decide(allowOnce)
	if report := d.sees("has failed"); !strings.Contains(report.Text, "glazed") {
		t.Errorf("reported %q", report.Text)
	}
	d.Wait()
	d.Send("/tasks run touch b; sleep 60")
	d.decide(allowOnce)
	d.sees("Started as task")
	d.Interrupt()
	d.Wait()
	d.says("/tasks", "killed")
}

func TestMemoryIsExtractedRecalledAndKeepsThePrefix(t *testing.T) {
	d := newFixture(t, `{"memory": {"auto_extract_enabled": true}}`)
	d.model.Queue(say("ok"), say(`{"write": [{"text": "Prefers tabs in Makefiles"}]}`), use("memory_save", args{"text": "CI runs on two cores"}), say("saved"))
	d.says("I like tabs", "+ Prefers tabs")
	d.says("Fix the Makefile", "saved")
	if r := d.lastRequest(); !r.Contains("Prefers tabs in Makefiles") || !r.Continues(d.model.Requests()[0]) {
		t.Errorf("sent %s", r.Body)
	}
	d.says("/memory search cores", "(project)")
}

// The gateway's end-to-end tests type the same lines.
func TestCommonCommands(t *testing.T) {
	d := newFixture(t, `{"permission": {"mode": "full_auto"}}`)
	d.model.Script(func(r modeltest.Request) modeltest.Reply { return say("heard " + r.Last().Text) })
	steps, err := os.ReadFile("../../../../internal/commands/common/testdata/steps.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(steps)) {
		if typed, answer, ok := strings.Cut(strings.TrimSpace(line), " => "); ok {
			d.says(typed, answer)
		}
	}
}

func TestCommands(t *testing.T) {
	d := newFixture(t, `{"permission": {"mode": "full_auto"}}`)
	d.model.Script(func(r modeltest.Request) modeltest.Reply { return say("from " + r.Model) })
	for _, step := range [][2]string{
		{"/help", "/pr_comments"},
		{"/model kiln-2", "Model: `kiln-2`"},
		{"hello", "from kiln-2"},
		{"/model add kiln-3", "Saved"},
		{"/model list", "kiln-3"},
		{"/effort max", "xhigh"},
		{"/turns 600", "usage:"},
		{"/usage", "tokens in"},
		{"/stats", "Messages: 1."},
		{"/issue set Leak :: It drips", "Saved"},
		{"/pr_comments add a.go:3 :: Rename", "Saved"},
		{"/context prompt", "It drips"},
		{"/run git init -qb main && git config user.name a && git config user.email a@example.com", "output"},
		{"/commit it's $(touch x)", "it's $(touch x)"},
		{"/branch", "main"},
		{"/diff", "## main\n```"},
		{"/memory add --team Build :: Use make", "`build`"},
		{"/diff", ".openharness/memory"},
		{"/memory add key sk-abcdefghijklmnopqrstuvwxyz", "looks like a key"},
		{"/files", "Nothing matches"},
		{"/skills", "review"},
		{"/review", "from kiln-2"},
		{"/agents", "general-purpose"},
		{"/theme dark", "now dark"},
		{"/vim on", "is on"},
		{"/config show vim_mode", "true"},
		{"/login groq gsk-not-a-real-key", "Stored"},
		{"/provider list", "groq"},
		{"/logout groq", "Logged out"},
		{"/config set sandbox.off true", "Saved"},
		{"/doctor", "Sandbox: off"},
		{"/export", "transcript.md"},
		{"/mdel", "did you mean /model"},
		{"/fast", "/effort low"},
		{"/clear", "new conversation"},
		{"/summary", "conversation is empty"},
	} {
		d.says(step[0], step[1])
	}
	d.has("x", false)
	d.Send("/resume")
	picker := d.await("picker", func(e backend.Event) bool { return e.Picker != nil }).Picker
	d.says(picker.Choices[0].Value, "from kiln-2")
	d.Send("/quit")
	d.await("the end", func(e backend.Event) bool { return reflect.ValueOf(e).IsZero() })
}

func TestADreamIsPreviewedAppliedAndRolledBack(t *testing.T) {
	d := newFixture(t, "")
	d.says("/memory add Kiln :: Fires on Monday", "Saved")
	d.says("/memory add Oven :: Fires to cone six", "Saved")
	d.says("/dream apply", "nothing to apply")
	d.model.Queue(say("Sure!"), say(`{"write": [{"text": "Mondays, cone six", "replaces": [1, 2]}]}`))
	d.says("/dream", "malformed")
	d.says("/dream preview", "+ Mondays, cone six")
	d.says("/dream status", "never")
	d.says("/dream apply", "- Kiln: Fires on Monday")
	d.Send("/memory")
	if listed := d.sees("Mondays, cone six").Text; strings.Contains(listed, "Fires") {
		t.Errorf("after the dream there is %q", listed)
	}
	d.says("/dream diff", "+ Mondays, cone six")
	d.says("/dream rollback", "+ Kiln: Fires on Monday")
	d.Send("/memory")
	if listed := d.sees("Fires on Monday").Text; strings.Contains(listed, "Mondays") || !strings.Contains(listed, "Fires to cone six") {
		t.Errorf("after the rollback there is %q", listed)
	}
}
