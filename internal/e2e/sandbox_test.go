//go:build linux

package e2e

import (
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

// inEachSandbox runs a test with each back end that needs only this machine.
func inEachSandbox(t *testing.T, test func(w *world)) {
	t.Parallel()
	for _, backend := range []string{"bubblewrap", "landlock"} {
		t.Run(backend, func(t *testing.T) {
			w := onSQLite(t).configure(`"sandbox_enabled": true`)
			w.settings(`{"permission": {"mode": "full_auto"}, "sandbox": {"backend": "` + backend + `"}}`)
			if report, _ := w.ohmo("doctor"); !strings.Contains(report, "sandbox: ok ("+backend+", with the network on)") {
				if os.Getenv("CI") == "true" {
					t.Fatal(report)
				}
				t.Skipf("%s does not work here:\n%s", backend, report)
			}
			test(w)
		})
	}
}

// doctor's check of the model is not among the requests that these tests wait for.
func (w *world) resultWith(text string) string {
	w.Helper()
	return w.model.WaitFor(func(r modeltest.Request) bool { return strings.Contains(r.LastText("tool"), text) }).LastText("tool")
}

func TestABlockedCommandCanBePutToTheOwner(t *testing.T) {
	inEachSandbox(t, func(w *world) {
		const line = "echo made > inside; grep -r allow_from ~/.ohmo; echo changed > ~/.ohmo/soul.md; echo made > ~/outside"
		again := modeltest.Calling("bash", `{"command": "echo made > ~/outside", "outside_sandbox": true}`)
		w.model.Queue(bash(line), modeltest.Reply{Calls: []modeltest.Call{again}}, modeltest.Say("Made both."))
		w.start()
		w.tg.Say(owner, "make two files")
		prompt := w.prompt(owner, "outside the sandbox")
		w.lacks("the result", w.resultWith("outside_sandbox"), "channel_configs")
		w.lacks("the soul", w.read(".ohmo/soul.md"), "changed")
		equal(w, "the file inside", w.read(work("inside")), "made\n")
		equal(w, "written before consent", w.exists("outside"), false)
		w.tg.Click(owner, prompt, "Allow once")
		w.tg.WaitFor(owner, "Made both.")
		equal(w, "the file outside", w.read("outside"), "made\n")
	})
}

func TestAMembersApprovedCommandSeesOnlyTheirFolder(t *testing.T) {
	inEachSandbox(t, func(w *world) {
		w.write(work("diary"), "the locker code is 4417")
		w.tg.Open(owner)
		w.model.Queue(bash("echo their own > mine; cat mine ../../../work/diary"), modeltest.Say("Looked."))
		w.start()
		w.tg.Say(member, "look around")
		w.tg.Click(owner, w.prompt(owner, "cat mine"), "Allow once")
		w.lacks("the result", w.resultWith("their own"), "4417")
	})
}

func TestASandboxedCommandDiesWithTheGateway(t *testing.T) {
	inEachSandbox(t, func(w *world) {
		// Every process of the command holds the FIFO open.
		w.must(syscall.Mkfifo(w.path(work("witness")), 0o600))
		witness, err := os.OpenFile(w.path(work("witness")), os.O_RDONLY|syscall.O_NONBLOCK, 0)
		w.must(err)
		defer witness.Close()
		w.model.Queue(bash("exec 9>witness; sleep 300 & echo yes > started; sleep 300"))
		g := w.start()
		w.tg.Say(owner, "wait")
		w.waitFile(work("started"))
		g.kill()
		w.must(witness.SetReadDeadline(time.Now().Add(patience)))
		_, err = io.ReadAll(witness)
		w.must(err)
	})
}

func TestAPlainReadRunsUnaskedEvenInPlanMode(t *testing.T) {
	w := onSQLite(t)
	w.settings(`{"permission": {"mode": "plan"}}`)
	w.write(work("list"), "apples")
	w.model.Queue(bash("ls && cat list"), modeltest.Say("Apples."))
	w.start()
	w.tg.Say(owner, "what is on the list?")
	equal(w, "the result", w.result(2), "list\napples")
}

// needSandbox skips a test where no sandbox works, except in CI.
func (w *world) needSandbox() {
	if report, _ := w.ohmo("doctor"); !strings.Contains(report, "sandbox: ok (") {
		if os.Getenv("CI") == "true" {
			w.Fatal(report)
		}
		w.Skipf("no sandbox works here:\n%s", report)
	}
}
