//go:build unix

package e2e

import (
	"regexp"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

func (w *world) print(text string) string {
	w.Helper()
	out, err := w.command("-p", text).Output()
	w.must(err)
	return string(out)
}

func TestTheTerminalSharesTheOwnersConversationWithOrWithoutAGateway(t *testing.T) {
	onBoth(t, func(w *world) {
		hold := w.model.Hold(0)
		w.model.Queue(modeltest.Say("For the member.").Held(hold), bash("touch ran"), modeltest.Say("It was denied."))
		g := w.start()
		w.tg.Say(member, "hello")
		hold.Wait()
		g.kill()
		equal(w, "the answer with no gateway", w.print("from the terminal"), "It was denied.\n")
		equal(w, "requests, none being the member's", len(w.model.Requests()), 3)
		equal(w, "the command ran", w.exists(work("ran")), false)

		w.model.Queue(modeltest.Say("For the member."))
		w.start()
		w.tg.WaitFor(member, "For the member.")
		w.contains("the chat's history", w.ask(owner).Text("user"), "from the terminal")
		w.model.Queue(modeltest.Say("Through the gateway."), modeltest.Fail(401, "invalid_api_key", "No."))
		equal(w, "the answer with a gateway", w.print("again"), "Through the gateway.\n")
		out, ok := w.ohmo("-p", "once more")
		equal(w, "success after a model's error: "+out, ok, false)
		w.lacks("the chat app", w.everShown(owner), "Through the gateway.")
		status, _ := w.get("/api/v1/chat")
		equal(w, "the API with no token", status, 401)
	})
}

func TestWhoeverBeginsInTheTerminalKeepsTheirConversationOnClaimingTheBot(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	w.print("before any chat")
	g := w.start()
	g.waitOutput("one-time code")
	w.reply(owner, regexp.MustCompile(`\w{4}-\w{4}\n`).FindString(g.output()), "You are now my owner")
	w.contains("the history", w.ask(owner).Text("user"), "before any chat")
}

func TestTheLocalChatListsSkillsAmongItsCommands(t *testing.T) {
	w := onSQLite(t)
	api := w.startWithAPI().signedIn(w.link())
	w.write(".ohmo/skills/water.md", "---\ndescription: For the greenhouse\nargument-hint: PLANT\n---\nUse rain water.")
	w.write(".ohmo/skills/status.md", "Hidden by the built-in command.")
	chat := api.expect(200, "GET", "chat", "")
	w.contains("the chat", chat, `{"name":"water","usage":"PLANT","description":"For the greenhouse"}`)
	w.lacks("the chat", chat, "Hidden by")
}
