//go:build unix

package e2e

import (
	"fmt"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/pgtest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

// killer is a command that kills the gateway whose id is in the file "gateway".
const killer = "kill -9 $(cat gateway); sleep 300"

func (w *world) startKillable() *gateway {
	g := w.start()
	w.write(work("gateway"), strconv.Itoa(g.cmd.Process.Pid))
	return g
}

func TestACallThatKillsTheGatewayIsNotReplayed(t *testing.T) {
	onBoth(t, func(w *world) {
		w.unconfined()
		w.model.Queue(bash("echo ran >> ledger; "+killer), bash("echo ran >> ledger; "+killer))
		g := w.startKillable()
		w.tg.Say(owner, "restart yourself")
		g.wait()
		w.start()
		w.contains("the result", w.result(2), "Outcome unknown")
		w.contains("the repeat's prompt", w.prompt(owner, "ledger").Text, "may already have run")
		equal(w, "the ledger", w.read(work("ledger")), "ran\n")
	})
}

func TestATurnThatKeepsKillingTheGatewayIsGivenUp(t *testing.T) {
	onBoth(t, func(w *world) {
		w.unconfined()
		w.model.Script(func(r modeltest.Request) modeltest.Reply {
			return bash(fmt.Sprintf("echo %d >> ledger; %s", r.N, killer))
		})
		w.tg.Say(owner, "restart yourself")
		for range 6 {
			w.startKillable().wait()
		}
		w.start()
		w.tg.WaitFor(owner, "resumed 5 times")
		equal(w, "commands run", strings.Count(w.read(work("ledger")), "\n"), 6)
		w.ask(owner)
	})
}

func TestStoppingFinishesTheRunningCallAndStartsNoOther(t *testing.T) {
	onBoth(t, func(w *world) {
		w.fullAuto()
		w.model.Queue(modeltest.Reply{Calls: []modeltest.Call{
			bashCall("echo $$ > pid; until [ -e go ]; do sleep 0.1; done; echo finished"), bashCall("echo second >> ledger"),
		}}, modeltest.Say("All done."))
		g := w.start()
		w.tg.Say(owner, "two things")
		w.waitFile(work("pid"))
		g.signal(syscall.SIGTERM)
		w.waitRoute("/readyz", 503, `"stopping":true`)
		w.write(work("go"), "")
		g.wait()
		equal(w, "the second call ran while stopping", w.exists(work("ledger")), false)

		w.start()
		w.tg.WaitFor(owner, "All done.")
		w.contains("the results", w.model.Wait(2).Text("tool"), "finished")
		equal(w, "the ledger", w.read(work("ledger")), "second\n")
	})
}

func TestASecondGatewayOnOneFileIsRefused(t *testing.T) {
	w := onSQLite(t)
	w.start()
	w.ask(owner)
	out, ok := w.ohmo("gateway", "run")
	equal(w, "success", ok, false)
	w.contains("the error", out, "another gateway", "ohmo gateway stop")
	w.waitRoute("/readyz", 200, "connected")
	w.waitRoute("/api/v1/status", 401, "token")
}

func TestAReplicaTakesOverFromAKilledOrFrozenOne(t *testing.T) {
	t.Parallel()
	for name, signal := range map[string]syscall.Signal{"killed": syscall.SIGKILL, "frozen": syscall.SIGSTOP} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, pgtest.URL(t)).configure("")
			w.fullAuto()
			hold := w.model.Hold(0)
			w.model.Queue(bash("echo first >> ledger").Held(hold), bash("echo second >> ledger"), modeltest.Say("Taken over."))
			first := w.start()
			w.tg.Say(owner, "do it")
			hold.Wait()
			second := w.start()
			second.waitOutput("channel standby")

			first.signal(signal)
			w.tg.WaitFor(owner, "Taken over.")
			second.waitOutput("channel connected")
			hold.Release()
			if signal == syscall.SIGSTOP {
				first.signal(syscall.SIGCONT)
				first.waitOutput("channel standby")
			}
			w.ask(owner)
			equal(w, "the ledger", w.read(work("ledger")), "second\n")
		})
	}
}

func TestNothingIsAcknowledgedWhileTheDatabaseIsAway(t *testing.T) {
	t.Parallel()
	cluster := pgtest.New(t)
	w := newWorld(t, cluster.NewDatabase(t)).configure("")
	hold := w.model.Hold(0)
	w.model.Script(func(modeltest.Request) modeltest.Reply { return modeltest.Say("In flight.").Held(hold) })
	g := w.start()
	w.tg.Say(member, "before")
	hold.Wait()
	w.tg.WaitConfirmed()

	cluster.Stop()
	w.waitRoute("/readyz", 503, `"database":false`)
	w.tg.Say(owner, "during")
	hold.Release()
	g.waitOutput("could not go on with a turn")
	equal(w, "unconfirmed updates", w.tg.Unconfirmed(), 1)
	w.must(cluster.Start())
	w.tg.WaitFor(member, "In flight.")
	w.tg.WaitFor(owner, "In flight.")
}
