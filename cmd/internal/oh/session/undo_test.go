package session

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

func TestUndoCoversACommandAndASubagentAlsoInALaterRun(t *testing.T) {
	d := newFixture(t, `{"permission": {"mode": "full_auto"}}`)
	if err := os.WriteFile(filepath.Join(d.dir, "thesis"), []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	working := d.model.Hold(0)
	d.model.Script(func(r modeltest.Request) modeltest.Reply {
		switch {
		case isSubagent(r):
			return inTurn(r, bash("touch report").Held(working), say("it is made"))
		case r.Contains("it is made"):
			return say("all done")
		case r.Contains("tidy up"):
			return inTurn(r, say(""), bash("rm thesis"), use("agent", args{"description": "report", "prompt": "make it"}), say("started"))
		}
		return inTurn(r, bash("touch earlier"), say("touched"))
	})
	d.says("first", "touched")
	d.Send("tidy up")
	d.sees("started")
	working.Release()
	d.sees("all done")
	d.Wait()
	d.says("/trace", "Added: `"+filepath.Join(d.dir, "report"))

	d.start(true)
	d.Send("/undo")
	d.decide(allowOnce)
	d.sees("Undone.")
	d.Wait()
	d.has("earlier", true)
	d.has("thesis", true)
	d.has("report", false)
	d.Send("/redo")
	d.decide(allowOnce)
	d.sees("Redone.")
	d.has("report", true)
}
