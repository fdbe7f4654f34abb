package session

import (
	"os"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

func TestAPermitCoversATurnAndItsSubagentAndCanBeKept(t *testing.T) {
	inCI := os.Getenv("CI") == "true"
	d := newFixture(t, `{}`)
	working := d.model.Hold(0)
	d.model.Script(func(r modeltest.Request) modeltest.Reply {
		switch {
		case isSubagent(r):
			return inTurn(r, bash("echo $((1 + 1)) > child").Held(working), say("it is made"))
		case r.Contains("second"):
			if r.Last().Role == "tool" {
				return say("done unasked")
			}
			return bash("touch $(echo kept)")
		case r.Contains("it is made"):
			return say("all done")
		}
		both := modeltest.Reply{Calls: append(bash("touch a").Calls, bash("touch b").Calls...)}
		return inTurn(r, both, both, bash("cat > c <<EOF\ntext\nEOF"), use("agent", args{"description": "report", "prompt": "make it"}), say("started"))
	})
	d.Send("first")
	prompt := d.request()
	if strings.Contains(prompt.Text, "There is no sandbox") && !inCI {
		t.Skip("no sandbox works here")
	}
	if prompt.Title != "2 steps" || !strings.Contains(prompt.Text, "run any command in `"+d.dir+"`, with no network") {
		t.Fatalf("the prompt is %q: %s", prompt.Title, prompt.Text)
	}
	d.Choose(prompt.ID, slash.Choice{Value: allowTask})
	d.sees("started")
	d.Send("/permit keep 1")
	d.sees("Until revoked")
	working.Release()
	d.sees("all done")
	d.Wait()
	for _, name := range []string{"a", "b", "c", "child"} {
		d.has(name, true)
	}

	d.start(false)
	d.says("second", "done unasked")
	d.has("kept", true)
	d.says("/permit revoke all", "Revoked:")
	d.Send("second")
	d.request()
}

func TestABareYesAllowsTheOnlyRequestOnce(t *testing.T) {
	d := newFixture(t, `{}`)
	d.model.Queue(bash("touch a"), say("made"))
	d.Send("make it")
	d.request()
	d.says("Yes.", "made")
	d.has("a", true)
}
