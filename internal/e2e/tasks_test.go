//go:build unix

package e2e

import (
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

// agents scripts each conversation apart, by a text in its first user message. A
// conversation's nth request gets its nth reply, and "OK." after the last.
func (w *world) agents(scripts map[string][]modeltest.Reply) {
	w.model.Script(func(r modeltest.Request) modeltest.Reply {
		for opening, replies := range scripts {
			if step := len(r.ByRole("assistant")); strings.Contains(r.ByRole("user")[0].Text, opening) && step < len(replies) {
				return replies[step]
			}
		}
		return modeltest.Say("OK.")
	})
}

// asked waits for a request that has a text.
func (w *world) asked(text string) modeltest.Request {
	w.Helper()
	return w.model.WaitFor(func(r modeltest.Request) bool { return r.Contains(text) })
}

func delegate(prompt string) modeltest.Reply {
	return modeltest.Use("agent", map[string]string{"description": "the errand", "prompt": prompt})
}

func TestASubagentAsksInTheChatAndReportsOnceAcrossKills(t *testing.T) {
	onBoth(t, func(w *world) {
		hold := w.model.Hold(0)
		w.agents(map[string][]modeltest.Reply{
			"delegate it": {delegate("count the beans"), modeltest.Say("On it."), modeltest.Say("There are 42.")},
			"count the":   {bash("echo ran >> ledger").Held(hold), modeltest.Say("I counted 42.")},
		})
		g := w.start()
		w.reply(owner, "delegate it", "On it.")
		hold.Wait()
		w.flush()
		g.kill()
		hold.Release()
		g = w.start()
		prompt := w.prompt(owner, "The task “the errand” asks")
		w.contains("the list", w.reply(owner, "/tasks", "(agent, running)"), "the errand")
		w.flush()
		g.kill()
		w.start()
		w.tg.Click(owner, prompt, "Allow once")
		w.tg.WaitFor(owner, "There are 42.")
		equal(w, "runs", w.read(work("ledger")), "ran\n")
		equal(w, "reports", strings.Count(w.ask(owner).Text("user"), "I counted 42."), 1)
		w.lacks("the chat", w.everShown(owner), "I counted")
	})
}

func TestStopEndsACommandAndASubagentAndNothingFurtherStarts(t *testing.T) {
	onBoth(t, func(w *world) {
		w.fullAuto()
		w.agents(map[string][]modeltest.Reply{
			"do both":   {{Calls: append(delegate("wait long").Calls, bashCall(notePID("mine")+"; sleep 300"))}},
			"wait long": {bash(notePID("childs") + "; sleep 300")},
		})
		w.start()
		w.tg.Say(owner, "do both")
		w.waitFile(work("mine"))
		w.waitFile(work("childs"))
		w.reply(owner, "/stop", "Stopped.")
		w.waitGone(work("mine"))
		w.waitGone(work("childs"))
		w.reply(owner, "/tasks", "killed")
		equal(w, "requests", w.ask(owner).N, 3)
	})
}

func TestASubagentsFailureIsReportedOnceAndNeverAsDone(t *testing.T) {
	w := onSQLite(t)
	w.agents(map[string][]modeltest.Reply{
		"delegate it": {delegate("say nothing"), modeltest.Say("On it."), modeltest.Say("It failed.")},
		"say nothing": {{}},
	})
	w.start()
	w.reply(owner, "delegate it", "It failed.")
	equal(w, "reports", strings.Count(w.ask(owner).Text("user"), `"the errand": failed]`), 1)
	w.reply(owner, "/tasks", "(agent, failed)")
}

func TestABackgroundCommandWakesItsParentOrIsReportedLost(t *testing.T) {
	onBoth(t, func(w *world) {
		background := func(line string) modeltest.Reply {
			return modeltest.Use("task_create", map[string]string{"description": "the build", "command": line})
		}
		w.agents(map[string][]modeltest.Reply{"build it": {
			background("echo begun; until [ -e go ]; do sleep 0.1; done; echo ended"), modeltest.Say("Started one."),
			background("echo again >> ledger; sleep 300"), modeltest.Say("Started two."), modeltest.Say("It was lost."),
		}})
		g := w.start()
		w.tg.Say(owner, "build it")
		w.tg.Click(owner, w.prompt(owner, "In the background: the build"), "Allow once")
		w.tg.WaitFor(owner, "Started one.")
		w.waitFile(".ohmo/artifacts/2/output.log")
		w.reply(owner, "/tasks output t2", "(shell, running)\n")
		w.write(work("go"), "")
		w.contains("the report", w.asked(": completed]").Last().Text, "begun\nended")
		w.tg.Click(owner, w.prompt(owner, "echo again"), "Allow once")
		w.tg.WaitFor(owner, "Started two.")
		w.waitFile(work("ledger"))
		g.kill()
		w.start()
		w.asked(": lost]")
		equal(w, "runs", w.read(work("ledger")), "again\n")
	})
}

func TestAChildHasNoMoreRightsThanItsParent(t *testing.T) {
	w := onSQLite(t)
	w.fullAuto()
	w.agents(map[string][]modeltest.Reply{
		"in plan mode": {delegate("write a file")}, "write a file": {modeltest.Use("write_file", `{"path": "a", "content": "b"}`)},
		"as a member": {delegate("touch the host")}, "touch the host": {bash("touch b")},
	})
	w.start()
	w.reply(owner, "/plan", "plan")
	w.tg.Say(owner, "in plan mode")
	w.asked("plan mode is on, so")
	w.tg.Say(member, "as a member")
	w.prompt(owner, "User 2002 asks: The task")
}

func TestSubagentsNestOnlySoDeep(t *testing.T) {
	w := onSQLite(t)
	w.agents(map[string][]modeltest.Reply{"pass it on": {delegate("pass it on")}})
	w.start()
	w.tg.Say(owner, "pass it on")
	w.asked("tasks nest at most 3 deep")
	w.model.WaitFor(func(r modeltest.Request) bool { return r.Contains("[Task t2,") })
	equal(w, "completed tasks", strings.Count(w.reply(owner, "/tasks", "the errand"), "completed"), 3)
}

func TestAMessageWakesAFinishedTeammateWithItsHistory(t *testing.T) {
	w := onSQLite(t)
	w.model.Script(func(r modeltest.Request) modeltest.Reply {
		switch last := r.Last().Text; {
		case strings.HasSuffix(last, "form a team"):
			return modeltest.Use("agent", `{"description": "scout", "prompt": "look around", "name": "scout", "team": "red"}`)
		case last == "look around":
			return modeltest.Say("I saw a fox.")
		case strings.HasSuffix(last, "I saw a fox."):
			return modeltest.Use("send_message", `{"task_id": "scout@red", "message": "which colour?"}`)
		case strings.HasSuffix(last, "which colour?") && r.Contains("I saw a fox."):
			return modeltest.Say("A grey one.")
		case strings.HasSuffix(last, "A grey one."):
			return modeltest.Say("The fox is grey.")
		}
		return modeltest.Say("Waiting.")
	})
	w.start()
	w.reply(owner, "form a team", "The fox is grey.")
}
