//go:build unix

package e2e

import (
	"fmt"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/telegramtest"
)

func TestByDefaultAMemberHasTwoDollarsADayAndEveryoneTwenty(t *testing.T) {
	onBoth(t, func(w *world) {
		w.settings(`{"prices": {"gpt-6.2-sol": {"input": 10000, "output": 10000}}}`)
		w.model.Script(func(r modeltest.Request) modeltest.Reply { return costing(modeltest.Say(fmt.Sprint("Reply ", r.N))) })
		w.start()
		w.flush()
		w.reply(member, "one", "Reply 1")
		w.reply(member, "two", "asked the owner")
		w.prompt(owner, "personal budget: $10.00 used of $2.00")
		w.reply(owner, "mine", "Reply 2")
		w.tg.Say(owner, "more")
		w.tg.Click(owner, w.prompt(owner, "overall budget: $20.00 used of $20.00"), "Add and continue")
		w.tg.WaitFor(owner, "Reply 3")
	})
}

func TestAModelOnThisMachineCountsNothing(t *testing.T) {
	w := onSQLite(t)
	w.model.Script(func(r modeltest.Request) modeltest.Reply {
		reply := modeltest.Say(fmt.Sprint("Reply ", r.N))
		reply.Usage = modeltest.Usage{Input: 1000, Output: 50_000_000}
		return reply
	})
	w.settings(`{"model": "gpt-oss-120b"}`)
	w.start()
	w.reply(member, "one", "Reply 1")
	w.reply(member, "two", "Reply 2")
	w.contains("the cost", w.reply(member, "/cost", "this month"), "$0.00 today")
}

func TestAClosedModelBehindALocalProxyMeetsTheDefaultBudget(t *testing.T) {
	w := onSQLite(t)
	reply := modeltest.Say("Reply 1")
	reply.Usage = modeltest.Usage{Input: 1000, Output: 300_000}
	w.model.Queue(reply)
	w.start()
	w.flush()
	w.reply(member, "one", "Reply 1")
	w.reply(member, "two", "asked the owner")
	w.prompt(owner, "personal budget: $3.00 used of $2.00")
}

func TestABurstOfTurnsStopsAtTheCap(t *testing.T) {
	const people = 12
	w := onSQLite(t)
	w.write(".ohmo/gateway.json", fmt.Sprintf(
		`{"owner": ["telegram:%d"], "channel_configs": {"telegram": {"allow_from": "*"}}, "budget": {"daily_usd": 2}}`, owner))
	w.priced()
	hold := w.model.Hold(1)
	w.model.Script(func(modeltest.Request) modeltest.Reply { return costing(modeltest.Say("Half", " done.").Held(hold)) })
	w.start()
	w.flush()
	for i := range int64(people) {
		w.tg.Say(5000+i, "go")
	}
	w.flush()
	w.model.Wait(1)
	hold.Release()
	for i := range int64(people) {
		w.tg.WaitChat(5000+i, "an answer or a wait", func(shown []telegramtest.Message) bool {
			return count(shown, "done.")+count(shown, "asked the owner") > 0
		})
	}
	equal(w, "requests", len(w.model.Requests()), 2)
}
