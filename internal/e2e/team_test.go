//go:build unix

package e2e

import (
	"fmt"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

const colleague = 4004

func (w *world) pairing() {
	w.write(".ohmo/gateway.json", `{"owner": ["telegram:1001"], "channel_configs": {"telegram": {"dm_policy": "pairing"}}}`)
	w.tg.Open(owner)
}

// people runs `ohmo people`, which must succeed.
func (w *world) people(args ...string) string {
	w.Helper()
	out, ok := w.ohmo(append([]string{"people"}, args...)...)
	if !ok {
		w.Fatal(out)
	}
	return out
}

func TestPairingPutsAStrangerToTheOwner(t *testing.T) {
	onBoth(t, func(w *world) {
		w.pairing()
		w.model.Queue(modeltest.Say("Welcome."))
		w.start()
		w.tg.Say(stranger, "may I *come* in?")
		w.tg.Say(stranger, "please?")
		prompt := w.prompt(owner, "may I *come* in?")
		w.tg.WaitFor(stranger, "I have asked my owner")
		w.tg.Click(stranger, prompt, "Admit")
		w.flush()
		equal(w, "requests before the ruling", len(w.model.Requests()), 0)
		w.tg.Click(owner, prompt, "Admit")
		w.tg.WaitFor(stranger, "Welcome.")
		w.contains("the request", w.model.Wait(1).Last().Text, "may I *come* in?")
		w.tg.WaitFor(owner, "Admitted by User 1001")
		w.shownOnce("Admit this person?")

		w.tg.Say(colleague, "me too")
		w.tg.Click(owner, w.prompt(owner, "me too"), "Block")
		w.tg.WaitFor(owner, "Blocked by User 1001")
		w.tg.Say(colleague, "again")
		w.flush()
		w.lacks("the owner's chat", w.everShown(owner), "again")
		w.contains("the list", w.people("list"), "telegram:3003: User 3003, a member", "telegram:4004: shut out")
	})
}

func TestStrangersCannotFloodTheOwner(t *testing.T) {
	w := onSQLite(t)
	w.pairing()
	w.start()
	w.flush() // from now on the prompts and the next flush share a chat, and so an order
	for id := range int64(20) {
		w.tg.Say(9000+id, "hello")
	}
	w.flush()
	equal(w, "prompts", len(w.tg.Find(owner, "Admit this person?")), 5)
}

func TestPeopleAreAdmittedAndRemovedWhileTheGatewayRuns(t *testing.T) {
	onBoth(t, func(w *world) {
		w.start()
		w.ask(member)
		w.people("admit", "telegram:3003")
		w.ask(stranger)
		w.people("remove", "telegram:2002")
		w.tg.Say(member, "hello?")
		equal(w, "requests", w.ask(owner).N, 3)

		for _, args := range [][]string{{"admit", "3003"}, {"remove", "telegram:1001"}, {"share", "telegram:3003", w.home}} {
			if out, ok := w.ohmo(append([]string{"people"}, args...)...); ok {
				w.Errorf("ohmo people %v succeeded: %s", args, out)
			}
		}
		w.tg.Say(stranger, "/people admit telegram:2002")
		w.tg.WaitFor(stranger, "Only the owner")
	})
}

func TestAnApproverDecidesForOthersAndNotForThemselves(t *testing.T) {
	onBoth(t, func(w *world) {
		w.start()
		w.tg.Say(owner, fmt.Sprint("/people admit telegram:", colleague))
		w.ask(colleague)
		w.tg.Say(owner, fmt.Sprintf("/people approver telegram:%d on", colleague))
		w.tg.Say(member, "/run echo for-the-member")
		prompt := w.prompt(colleague, "for-the-member")
		w.tg.Click(colleague, prompt, "Allow once")
		w.tg.WaitFor(owner, "Allowed once by User 4004")

		w.tg.Say(colleague, "/run touch mine")
		w.tg.Say(colleague, "/approve "+promptID(w.prompt(owner, "touch mine")))
		w.tg.WaitFor(colleague, "No request is waiting for you")
	})
}

func TestAMemberIsGivenAFolderAndACommand(t *testing.T) {
	onBoth(t, func(w *world) {
		w.write("team/plan.txt", "ship on Friday")
		read := func(answer string) string {
			w.model.Queue(modeltest.Use("read_file", `{"path": "~/team/plan.txt"}`), modeltest.Say(answer))
			w.tg.Say(member, "read the plan")
			w.tg.WaitFor(member, answer)
			return w.result(len(w.model.Requests()))
		}
		w.start()
		w.lacks("the result before sharing", read("First."), "Friday")
		w.people("share", "telegram:2002", "team")
		w.contains("the result once shared", read("Second."), "Friday")
		w.people("unshare", "telegram:2002", "team")
		w.lacks("the result after that", read("Third."), "Friday")

		w.people("grant", "telegram:2002", "touch")
		w.tg.Say(member, "/run touch mine")
		w.tg.WaitFor(member, "(no output)")
		w.tg.Open(owner)
		w.tg.Say(member, "/run touch mine && rm mine")
		w.prompt(owner, "rm mine")
	})
}

func TestEachPersonHasALanguageAndATimeZone(t *testing.T) {
	w := onSQLite(t)
	w.start()
	w.ask(owner)
	w.model.Queue(bash("touch 笔记"))
	w.tg.Say(member, "请建一个文件")
	w.tg.WaitFor(member, "我已请主人批准")
	w.tg.Click(owner, w.prompt(owner, "Run this command"), "Deny")
	w.tg.WaitFor(member, "OK.")

	w.tg.Say(owner, "/language zh")
	w.tg.Say(owner, "/run touch x")
	w.tg.Click(owner, w.prompt(owner, "运行这条命令"), "允许一次")
	w.tg.WaitFor(owner, "User 1001 已允许一次")
	w.tg.WaitFor(owner, "（无输出）")
	w.model.Queue(modeltest.Fail(401, "invalid_api_key", "no"))
	w.tg.Say(owner, "hello")
	w.tg.WaitFor(owner, "的模型服务不接受")

	w.tg.Say(owner, "/timezone Mars/Olympus")
	w.tg.WaitFor(owner, "可按名称修改")
	w.tg.Say(owner, "/timezone Asia/Tokyo")
	w.contains("the owner's message", w.ask(owner).Last().Text, " JST, from")
	w.lacks("the member's message", w.ask(member).Last().Text, "JST")
}
