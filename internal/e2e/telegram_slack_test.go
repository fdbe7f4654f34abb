//go:build unix

package e2e

import (
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/telegramtest"
)

func TestAnotherBotsCommandStartsNoTurn(t *testing.T) {
	w := onSQLite(t)
	w.write(".openharness/skills/greet/SKILL.md", "---\nname: greet\ndescription: Greets\n---\nWave at everyone.\n")
	w.start()
	w.tg.Say(owner, "/roll 2d6", telegramtest.In(group))
	w.tg.Say(owner, "/greet", telegramtest.In(group))
	w.contains("the first request", w.model.Wait(1).Text("user"), "Wave at everyone.", `"/roll 2d6"`)
}

func TestASlackDMsThreadIsAnsweredThereAndKeepsTheConversation(t *testing.T) {
	t.Parallel()
	c := newWorld(t, "").onChannels("slack")[0]
	c.model.Queue(modeltest.Say("Alien and Brazil."), modeltest.Say("It is from 1985."))
	c.up()
	c.say(owner, c.dm, "name two films")
	thread := chattest.Place{Chat: c.dm.Chat, Thread: c.see(c.dm, "Brazil").ID}
	c.say(owner, thread, "more on the second")
	equal(c.world, "the answer's place", c.see(c.dm, "1985").In, thread)
	request := c.model.Wait(2)
	c.contains("the reply", request.Last().Text, "In reply to", "Alien and Brazil.")
	c.contains("the conversation", request.Text("user"), "name two films")

	c.Say(chattest.Post{User: owner, In: thread, Text: "!persona new work"})
	c.see(c.dm, "answers here")
	c.contains("the prompt", c.nextRequest(func() { c.say(owner, thread, "hello") }).Text("system"), "personas/work")
}

// refuseDrafts has Telegram answer as a server does that predates drafts.
func (w *world) refuseDrafts() {
	w.tg.On(telegramtest.Match{Method: "sendMessageDraft"}).Fail(telegramtest.NotFound)
}

func TestADraftsStopButtonEndsTheTurnAndKeepsWhatWasWritten(t *testing.T) {
	w := onSQLite(t)
	hold := w.model.Hold(1)
	w.model.Queue(modeltest.Say("Step one is to", " wait.").Held(hold))
	w.start()
	w.tg.Say(owner, "explain slowly")
	w.tg.StopDraft(w.tg.WaitFor(owner, "Step one is to"))
	w.tg.WaitFor(owner, "Stopped.")
	hold.WaitAbandoned()
	w.shownOnce("Step one is to")

	w.tg.SetPrivacy(true)
	out, _ := w.ohmo("doctor")
	w.contains("doctor", out, "- telegram: ok", "privacy mode is on")
}
