//go:build unix

package e2e

import (
	"fmt"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/telegramtest"
)

// memberAtWork leaves the member with a command running in a shared folder, and returns their open prompt.
func (w *world) memberAtWork() telegramtest.Message {
	w.Helper()
	w.write("family/list.txt", "milk")
	w.tg.Open(owner)
	w.ask(member)
	w.people("share", "telegram:2002", w.path("family"))
	w.model.Queue(modeltest.Use("task_create", map[string]string{"description": "watcher", "command": notePID("pid") + "; sleep 300; echo output", "cwd": w.path("family")}),
		modeltest.Say("Watching."), bash("touch later"))
	w.tg.Say(member, "watch it")
	w.tg.Click(owner, w.prompt(owner, "sleep 300"), "Allow once")
	w.tg.WaitFor(member, "Watching.")
	w.waitFile("family/pid")
	w.tg.Say(member, "and one more thing")
	return w.prompt(owner, "touch later")
}

func TestTakingAccessBackEndsAMembersWorkAtOnce(t *testing.T) {
	for name, takeBack := range map[string]func(w *world){
		"remove":         func(w *world) { w.people("remove", "telegram:2002") },
		"remove in chat": func(w *world) { w.reply(owner, "/people remove telegram:2002", "is shut out") },
		"unshare": func(w *world) {
			w.people("unshare", "telegram:2002", w.path("family"))
			w.tg.WaitFor(member, "has closed the shared folder family")
		},
	} {
		t.Run(name, func(t *testing.T) {
			onBoth(t, func(w *world) {
				w.start()
				prompt := w.memberAtWork()
				takeBack(w)
				w.waitGone("family/pid")
				w.tg.WaitFor(owner, "Withdrawn by ohmo")
				w.lacks("the toast", w.tg.Click(owner, prompt, "Always allow").Toast(), "Allowed")
				w.reply(owner, "/grants", "Nothing is always allowed")
				equal(w, "requests", w.ask(owner).N, 5)
			})
		})
	}
}

func TestARemovedMembersUnsentRepliesAreDropped(t *testing.T) {
	onBoth(t, func(w *world) {
		down := w.tg.On(telegramtest.Match{Method: "sendMessage", Chat: member}).Fail(telegramtest.BadGateway)
		w.model.Queue(modeltest.Say("The shared list says milk."))
		w.start()
		w.tg.Say(member, "what is on the list?")
		down.Wait()
		api := caller{w: w, address: w.address()}.signedIn(w.link())
		w.people("remove", "telegram:2002")
		w.eventually("the reply to be dropped", func() bool { return api.expect(200, "GET", "deliveries", "") == "{\"deliveries\":[]}\n" })
		down.Clear()
		w.ask(owner)
		equal(w, "messages to the member", len(w.tg.Messages(member)), 0)
	})
}

func TestLeavingAllowFromEndsAMembersWorkAtTheNextStart(t *testing.T) {
	onBoth(t, func(w *world) {
		g := w.start()
		prompt := w.memberAtWork()
		w.flush()
		g.kill()
		told := len(w.tg.Messages(member))
		w.write(".ohmo/gateway.json", `{"owner": ["telegram:1001"], "channel_configs": {"telegram": {"allow_from": []}}}`)
		w.start()
		w.tg.WaitFor(owner, "Withdrawn by ohmo")
		w.lacks("the toast", w.tg.Click(owner, prompt, "Allow once").Toast(), "Allowed")
		equal(w, "requests", w.ask(owner).N, 5)
		equal(w, "messages to the member", len(w.tg.Messages(member)), told)
	})
}

func TestOnlyTheOwnerKeyChangesTheOwner(t *testing.T) {
	onBoth(t, func(w *world) {
		const private = "the locker code is 4417"
		allow := func(list string) *gateway {
			w.write(".ohmo/gateway.json", fmt.Sprintf(`{"channel_configs": {"telegram": {"allow_from": [%s]}}}`, list))
			return w.start()
		}
		w.write(".ohmo/user.md", private)
		for _, list := range []string{"1001", "2002, 1001", `"*"`, "2002"} {
			g := allow(list)
			w.contains("the owner's prompt, with "+list, w.ask(owner).Text("system"), private)
			if list != "1001" {
				w.lacks("the friend's request, with "+list, w.ask(member).Body, private)
			}
			w.contains("doctor", w.succeeds("doctor"), "owner: ok (telegram:1001")
			g.stop()
		}
	})
}

func TestAFriendInAllowFromDoesNotBecomeAnOwnerWhoHasOnlyUsedTheTerminal(t *testing.T) {
	w := onSQLite(t)
	w.write(".ohmo/gateway.json", `{}`)
	w.write(".ohmo/user.md", "the locker code is 4417")
	w.print("hello")
	w.write(".ohmo/gateway.json", `{"channel_configs": {"telegram": {"allow_from": [2002]}}}`)
	w.start().waitOutput("one-time code")
	w.lacks("the friend's request", w.ask(member).Body, "4417")
}

func TestUnsharingPausesScheduledCommands(t *testing.T) {
	w := onSQLite(t)
	w.write("family/list.txt", "milk")
	w.tg.Open(owner)
	w.start()
	w.ask(member)
	w.people("share", "telegram:2002", w.path("family"))
	w.model.Queue(modeltest.Use("cron_create", map[string]string{"name": "list", "schedule": "every 1h", "command": "cat " + w.path("family/list.txt")}), modeltest.Say("Hourly."))
	w.tg.Say(member, "show me the list hourly")
	w.tg.Click(owner, w.prompt(owner, "list.txt"), "Allow")
	w.tg.WaitFor(member, "Hourly.")
	w.people("unshare", "telegram:2002", w.path("family"))
	w.tg.WaitFor(member, "I have paused the job list")
	w.reply(member, "/cron", "paused; shell")
}

func TestLosingTheDatabaseGivesNobodyAccessOrAnothersFiles(t *testing.T) {
	for name, repair := range map[string][]string{"restore": {"restore", "old.zip"}, "db new": {"db", "new"}} {
		t.Run(name, func(t *testing.T) {
			w := onSQLite(t)
			allow := func(list string) {
				w.write(".ohmo/gateway.json", `{"channel_configs": {"telegram": {"allow_from": [`+list+`]}}}`)
			}
			allow("1001, 2002, 3003")
			w.write(".ohmo/user.md", "the locker code is 4417")
			w.write("family/list.txt", "zq1x")
			g := w.start()
			w.ask(member)
			w.people("share", "telegram:2002", w.path("family"))
			w.succeeds("backup", "old.zip")
			w.people("unshare", "telegram:2002", w.path("family"))
			w.people("remove", "telegram:3003")
			g.stop()
			for id := range 4 {
				w.write(fmt.Sprintf(".ohmo/groups/attachments/%d/payroll.txt", id+2), "zq2x")
			}
			allow("2002, 3003, 1001")
			w.write(".ohmo/ohmo.db", "")
			w.succeeds(repair...)

			w.start()
			w.tg.Say(stranger, "am I back in?")
			w.playTurn(member, "read it", modeltest.Use("read_file", map[string]string{"path": w.path("family/list.txt")}))
			for id := range 4 {
				w.tg.WaitFor(group, w.inGroup(member, modeltest.Use("read_file", map[string]string{"path": w.path(fmt.Sprintf(".ohmo/groups/attachments/%d/payroll.txt", id+2))})))
			}
			w.lacks("the requests", w.allRequests(), "am I back in?", "zq1x", "zq2x", "4417")
			w.contains("the owner's prompt", w.ask(owner).Text("system"), "4417")
		})
	}
}
