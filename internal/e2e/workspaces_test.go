//go:build unix

package e2e

import (
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

func TestLooseningOneWorkspaceLeavesAnotherAsking(t *testing.T) {
	w := onSQLite(t)
	w.succeeds("--workspace", "other", "config", "set", "permission.mode", "full_auto")
	w.start()
	w.model.Queue(bash("touch a"), modeltest.Say("Touched."))
	w.tg.Say(owner, "touch it")
	w.tg.Click(owner, w.prompt(owner, "touch a"), "Allow once")
	w.tg.WaitFor(owner, "Touched.")

	// The workspace's own file applies from the next turn on, and is closed to tools.
	w.succeeds("config", "set", "permission.mode", "full_auto")
	w.succeeds("config", "set", "hooks", `{"stop": [{"type": "command", "command": "echo stopped > ~/hooked"}]}`)
	w.model.Queue(bash("touch b"), bash("echo {} > ../settings.json"), modeltest.Say("Again."))
	w.tg.Say(owner, "once more")
	w.contains("the result", w.result(5), "is closed")
	equal(w, "the file exists", w.exists(work("b")), true)
	w.waitFile("hooked")
}
