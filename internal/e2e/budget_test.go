//go:build unix

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/telegramtest"
)

// costing returns a reply that costs $1 at the prices of [world.priced].
func costing(reply modeltest.Reply) modeltest.Reply {
	reply.Usage = modeltest.Usage{Input: 900, Cached: 100, Output: 100}
	return reply
}

func (w *world) priced() { w.settings(`{"prices": {"gpt-6.2-sol": {"input": 1000, "output": 1000}}}`) }

// reply sends a command and waits for one more message with some text.
func (w *world) reply(user int64, command, text string) string {
	w.Helper()
	// Earlier messages are known by their ids and not by their number, since a preview among them may still be deleted.
	earlier := w.tg.Find(user, text)
	w.tg.Say(user, command)
	return w.tg.WaitMessage(user, "a reply with "+text, func(m telegramtest.Message) bool {
		return strings.Contains(m.Text, text) && !slices.ContainsFunc(earlier, func(e telegramtest.Message) bool { return e.ID == m.ID && e.Draft == m.Draft })
	}).Text
}

func TestAtTheCapATurnParksUntilTheOwnerAddsOrStops(t *testing.T) {
	onBoth(t, func(w *world) {
		w.configure(`"budget": {"daily_usd": 1}`).priced()
		w.model.Queue(costing(modeltest.Use("glob", `{"pattern": "*"}`)), costing(modeltest.Say("Found it.")))
		g := w.start()
		w.tg.Say(owner, "look")
		prompt := w.prompt(owner, "Add $1.00 and continue?")
		w.contains("the prompt", prompt.Text, "$1.00 used of $1.00")
		w.flush()
		g.kill()
		w.start()
		equal(w, "requests at the cap", len(w.model.Requests()), 1)
		w.tg.Click(owner, prompt, "Add and continue")
		w.tg.WaitFor(owner, "Found it.")

		w.tg.Say(owner, "more")
		prompt = w.prompt(owner, "$2.00 used of $2.00")
		w.reply(owner, "and more", "once the owner adds")
		w.tg.Click(owner, prompt, "Stop")
		w.tg.WaitFor(owner, "left unanswered: 1")
		w.contains("the cost", w.reply(owner, "/cost", "this month"), "This conversation: $2.00", "$2.00 today")
		equal(w, "requests in all", len(w.model.Requests()), 2)
		out, _ := w.ohmo("usage", "--json")
		w.contains("the usage", out, `"calls": 2`, `"cached_tokens": 200`, `"cost_usd": 2`, `"purpose": "turn"`)
	})
}

func TestAMembersBudgetIsTheOwnersToRaise(t *testing.T) {
	w := onSQLite(t)
	w.configure(`"budget": {"per_person": {"monthly_tokens": 1000}, "people": {"Telegram:1001": {"monthly_tokens": 0}}}`)
	w.env = append(w.env, "OPENAI_MODEL=home-made")
	w.model.Script(func(r modeltest.Request) modeltest.Reply { return costing(modeltest.Say(fmt.Sprint("Reply ", r.N))) })
	w.start()
	w.flush()
	w.reply(member, "one", "Reply 1")
	w.reply(member, "two", "asked the owner")
	prompt := w.prompt(owner, "Add 250 tokens")
	w.reply(owner, "mine", "Reply 2")
	w.reply(owner, "mine", "Reply 3")
	w.reply(member, "/approve", "No request is waiting")
	w.tg.Click(owner, prompt, "Add and continue")
	w.tg.WaitFor(member, "Reply 4")
	usage := w.reply(member, "/usage", "This month")
	w.contains("the member's usage", usage, "1,800 tokens in", "cost: $0.00")
	w.lacks("the member's usage", usage, "User 1001")
	w.contains("the owner's", w.reply(owner, "/usage", "This month"), "User 2002")
}

func TestAStoppedReplyIsPaidFor(t *testing.T) {
	w := onSQLite(t)
	w.model.Queue(modeltest.Say("Half", " of it.").Held(w.model.Hold(1)))
	w.start()
	w.reply(owner, "tell me", "Half")
	w.reply(owner, "/stop", "Stopped.")
	w.eventually("the call to be recorded", func() bool {
		out, _ := w.ohmo("usage")
		return strings.Contains(out, "gpt-6.2-sol")
	})
}

func TestAtAProvidersLimitTheTurnCanWaitForTheReset(t *testing.T) {
	onBoth(t, func(w *world) {
		w.model.Queue(modeltest.RateLimit(2 * 24 * 3600)) // A turn waits out a shorter one unasked.
		g := w.start()
		w.tg.Say(owner, "the first")
		w.tg.Click(owner, w.prompt(owner, "limit resets at"), "Go on then")
		w.tg.WaitFor(owner, "I will go on then")
		g.kill()
		w.start()
		w.reply(owner, "/status", "Waiting for the model")
		next := w.ask(owner)
		equal(w, "requests", next.N, 2)
		w.contains("the request", next.Text("user"), "the first")
	})
}

func TestAddingToTheBudgetReleasesEveryoneWhoWaitsAtIt(t *testing.T) {
	onBoth(t, func(w *world) {
		w.configure(`"budget": {"daily_usd": 1}`).priced()
		w.model.Queue(costing(modeltest.Say("Spent.")))
		w.start()
		w.reply(owner, "one", "Spent.")
		w.reply(member, "mine", "asked the owner")
		w.tg.Click(owner, w.prompt(owner, "User 2002 asks"), "Stop")
		w.tg.WaitFor(member, "Stopped.")
		w.tg.WaitFor(owner, "Stopped by")
		w.tg.Say(owner, "two")
		prompt := w.prompt(owner, "The budget is used up")
		w.reply(member, "mine again", "asked the owner")
		cheap := modeltest.Reply{Pieces: []string{"Cheap."}, Usage: modeltest.Usage{Input: 1, Output: 1}}
		w.model.Queue(cheap, cheap)
		w.tg.Click(owner, prompt, "Add and continue")
		w.tg.WaitFor(member, "Cheap.")
		w.tg.WaitFor(owner, "There is room in the budget again")
	})
}

func TestAModelThatCostsNothingPassesABudgetInMoney(t *testing.T) {
	w := onSQLite(t)
	w.configure(`"budget": {"daily_usd": 1}`).priced()
	w.model.Queue(costing(modeltest.Say("Spent.")))
	w.start()
	w.reply(owner, "one", "Spent.")
	w.reply(owner, "two", "The budget is used up")
	w.reply(owner, "/model home-made", "home-made")
	w.contains("the request", w.ask(owner).Text("user"), "two")
}
