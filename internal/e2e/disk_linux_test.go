package e2e

import (
	"testing"

	"golang.org/x/sys/unix"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

// limitFiles fails a gateway's writes past a size, as a full disk would. Its short log still fits.
func (g *gateway) limitFiles(bytes uint64) {
	g.w.must(unix.Prlimit(g.cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil))
}

func TestAFullDiskStopsAcknowledgementsAndLosesNothing(t *testing.T) {
	w := onSQLite(t)
	hold := w.model.Hold(0)
	w.model.Script(func(modeltest.Request) modeltest.Reply { return modeltest.Say("Kept.").Held(hold) })
	g := w.start()
	w.tg.Say(member, "before")
	hold.Wait()
	w.tg.WaitConfirmed()

	g.limitFiles(32 << 10)
	w.tg.Say(owner, "during")
	hold.Release()
	g.waitOutput("disk may be full")
	w.waitRoute("/readyz", 503, `"database":false`)
	w.waitRoute("/metrics", 200, "ohmo_database_up 0")
	status, _ := w.ohmo("gateway", "status")
	w.contains("the status", status, "disk may be full")
	equal(w, "unconfirmed updates", w.tg.Unconfirmed(), 1)

	g.limitFiles(unix.RLIM_INFINITY)
	w.tg.WaitFor(member, "Kept.")
	w.tg.WaitFor(owner, "Kept.")
	w.waitRoute("/readyz", 200, `"database":true`)
}
