//go:build unix

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/standin/modeltest"
)

// crashPoints is more than the points that the turn below passes: two for each
// commit, one just before and one just after.
const crashPoints = 40

func TestAKillAtAnyCommitKeepsThePromise(t *testing.T) {
	t.Parallel()
	for point := 1; point <= crashPoints; point++ {
		t.Run(fmt.Sprint(point), func(t *testing.T) {
			w := onSQLite(t)
			w.configure(`"send_tool_hints": false`)
			w.model.Script(func(r modeltest.Request) modeltest.Reply {
				if r.Last().Role == "user" {
					return bash("echo ran >> ledger")
				}
				return modeltest.Say("Finished: " + r.Last().Text)
			})
			g := w.start(fmt.Sprint("OHMO_CRASH_AT=", point))
			crashed := false
			until := func(text string) {
				w.eventually(text, func() bool {
					select {
					case <-g.exited:
						g, crashed = w.start(), true
					default:
					}
					return len(w.tg.Find(owner, text)) > 0
				})
			}

			w.tg.Say(owner, "do it")
			until("echo ran")
			equal(w, "ran before consent", w.exists(work("ledger")), false)
			w.tg.Click(owner, w.prompt(owner, "echo ran"), "Allow once")
			until("Finished:")
			if point == crashPoints && crashed {
				t.Error("the turn has more commits than this test tries")
			}

			runs := strings.Count(w.read(work("ledger")), "ran")
			if unknown := len(w.tg.Find(owner, "Outcome unknown")) > 0; runs > 1 || runs == 0 && !unknown {
				t.Errorf("the command ran %d times\n%s", runs, w.tg)
			}
			equal(w, "requests with the message twice", len(w.model.Wait(len(w.model.Requests())).ByRole("user")), 1)
		})
	}
}
