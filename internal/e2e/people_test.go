//go:build unix

package e2e

import (
	"path/filepath"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/telegramtest"
)

func TestAMembersCommandGoesToTheOwnerInAnyMode(t *testing.T) {
	onBoth(t, func(w *world) {
		w.settings(`{"permission": {"mode": "full_auto", "allowed_tools": ["bash"]}}`)
		w.tg.Open(owner)
		w.model.Queue(bash("touch made"), modeltest.Say("Made it."))
		w.start()
		w.tg.Say(member, "make a file")
		w.tg.WaitFor(member, "I have asked the owner")
		prompt := w.prompt(owner, "touch made")
		w.contains("the prompt", prompt.Text, "User 2002 asks")
		w.tg.Say(member, "/approve "+promptID(prompt))
		w.tg.WaitFor(member, "No request is waiting for you")

		w.tg.Say(owner, "/approve")
		w.tg.WaitFor(member, "Made it.")
		made, err := filepath.Glob(w.path(".ohmo/people/*/work/made"))
		w.must(err)
		equal(w, "files made in the member's folder", len(made), 1)
	})
}

func TestPrivateThingsStayPrivate(t *testing.T) {
	onBoth(t, func(w *world) {
		const private = "the locker code is 4417"
		w.write(".ohmo/user.md", private)
		w.start()
		mine := w.ask(owner)
		w.contains("the owner's prompt", mine.Text("system"), private)

		snoop := modeltest.Reply{Calls: []modeltest.Call{
			modeltest.Calling("read_file", `{"path": "~/.ohmo/user.md"}`),
			modeltest.Calling("grep", `{"pattern": "locker", "root": "~/.ohmo"}`),
		}}
		w.model.Queue(snoop, modeltest.Say("Nothing for you."))
		w.tg.Say(member, "what is the code?")
		w.tg.WaitFor(member, "Nothing for you.")
		w.model.Queue(snoop, modeltest.Say("Nothing here."))
		w.tg.Say(owner, "what is the code?", telegramtest.In(group), telegramtest.Mentioning())
		w.tg.Click(owner, w.prompt(owner, "This is for a group chat"), "Allow once") // user.md stays closed all the same.
		w.tg.WaitFor(group, "Nothing here.")
		for _, r := range w.model.Requests()[1:] {
			w.lacks("a member's or a group's request", r.Body, "4417", "question 1.")
		}
	})
}

func TestStrangersAndGroupChatterGetNothing(t *testing.T) {
	w := onSQLite(t)
	w.start()
	w.tg.Say(stranger, "hello")
	w.tg.Say(stranger, "/help")
	chatter := w.tg.Say(member, "lunch at noon?", telegramtest.In(group))
	request := w.ask(owner, telegramtest.ReplyTo(chatter), telegramtest.Mentioning())
	equal(w, "requests", request.N, 1)
	w.contains("the quote", request.Last().Text, `In reply to "User 2002": "lunch at noon?"`)
	equal(w, "messages to the stranger", len(w.tg.Messages(stranger)), 0)
}

func TestAFormerOwnerLosesTheirPowers(t *testing.T) {
	onBoth(t, func(w *world) {
		g := w.start()
		w.tg.Say(owner, "/run touch one")
		w.tg.Click(owner, w.prompt(owner, "touch one"), "Always allow")
		w.tg.WaitFor(owner, "(no output)")
		old := w.ask(owner).Last().Text
		g.stop()

		w.write(".ohmo/gateway.json", `{"owner": ["telegram:2002"], "channel_configs": {"telegram": {"allow_from": [1001]}}}`)
		w.start()
		w.lacks("the new owner's conversation", w.ask(member).Body, old)
		w.tg.Say(owner, "/grants")
		w.tg.WaitFor(owner, "Nothing is always allowed")
		w.tg.Say(owner, "/run touch two")
		w.prompt(member, "touch two")
	})
}

func TestSecretsReachNeitherModelNorChatNorChildren(t *testing.T) {
	w := onSQLite(t)
	w.fullAuto()
	w.write(work("leak.txt"), "key: "+w.model.Key)
	w.model.Queue(modeltest.Reply{Calls: []modeltest.Call{
		bashCall("env | rev; cat leak.txt"),
		bashCall("cat ~/.ohmo/gateway.json"),
		modeltest.Calling("read_file", `{"path": "~/.ohmo/gateway.json"}`),
		modeltest.Calling("read_file", `{"path": "~/.ohmo/run.json"}`),
	}}, modeltest.Say("The token is "+w.tg.Token+"."))
	w.start()
	w.tg.Say(owner, "show me everything")
	w.tg.WaitFor(owner, "The token is [redacted].")
	results := w.model.Wait(2).Text("tool")
	w.contains("the results", results, "key: [redacted]", "=EMOH")
	w.lacks("the results", results, w.model.Key, "YEK_IPA", "NEKOT_TOB", "allow_from", `"pid"`)
}

func TestWhoeverWaitsForAnOwnerWhoCannotBeReachedIsTold(t *testing.T) {
	onBoth(t, func(w *world) {
		// Telegram refuses a message to someone who has never written.
		w.configure(`"dm_policy": "pairing"`)
		w.model.Queue(bash("touch made"))
		w.start()
		w.tg.Say(member, "make a file")
		w.tg.WaitFor(member, "did not reach the owner")
		w.reply(member, "/stop", "Stopped.")
		w.tg.Say(stranger, "may I come in?")
		w.tg.WaitFor(stranger, "Ask them to admit telegram:3003")
	})
}
