//go:build unix

package e2e

import (
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/telegramtest"
)

// acrossRestarts runs a test on each database, with a kill and with a clean stop.
func acrossRestarts(t *testing.T, test func(w *world, end func(*gateway))) {
	t.Parallel()
	for name, end := range endings {
		t.Run(name, func(t *testing.T) { onBoth(t, func(w *world) { test(w, end) }) })
	}
}

func TestARepeatedMessageIsAnsweredOnce(t *testing.T) {
	acrossRestarts(t, func(w *world, end func(*gateway)) {
		w.model.Queue(modeltest.Say("First answer."), modeltest.Say("Second answer."))
		g := w.start()
		message := w.tg.Say(owner, "buy milk", telegramtest.WithID(7001))
		w.tg.Repeat(message)
		w.tg.WaitFor(owner, "First answer.")
		w.flush()
		end(g)
		w.start()
		w.tg.Repeat(message)
		w.tg.Say(owner, "buy milk")
		w.tg.WaitFor(owner, "Second answer.")
		equal(w, "times the model read it", strings.Count(w.model.Wait(2).Text("user"), "buy milk"), 2)
		w.lacks("the first request", strings.Replace(w.model.Wait(1).Text("user"), "buy milk", "", 1), "buy milk")
		equal(w, "requests", len(w.model.Requests()), 2)
		w.shownOnce("First answer.")
	})
}

func TestAQueuedMessageSurvivesARestart(t *testing.T) {
	acrossRestarts(t, func(w *world, end func(*gateway)) {
		w.configure(`"busy_mode": "queue"`)
		hold := w.model.Hold(0)
		w.model.Script(func(r modeltest.Request) modeltest.Reply {
			if r.Contains("oat milk") {
				return modeltest.Say("Added oat milk.")
			}
			return modeltest.Say("Made the list.").Held(hold)
		})
		g := w.start()
		w.tg.Say(owner, "Make a list")
		hold.Wait()
		w.tg.Say(owner, "Also add oat milk")
		w.tg.WaitConfirmed()
		end(g)
		hold.Release()
		w.start()
		w.tg.WaitFor(owner, "Added oat milk.")
		equal(w, "the first answer", w.tg.Messages(owner)[0].Text, "Made the list.")
		w.flush()
		w.shownOnce("Added oat milk.")
		w.shownOnce("Made the list.")
	})
}

func TestAnUnsentReplyIsSentAfterARestartWithoutTheModel(t *testing.T) {
	acrossRestarts(t, func(w *world, end func(*gateway)) {
		g := w.start()
		w.ask(owner)
		stuck := w.tg.On(telegramtest.Match{Method: "sendMessage"}).Hang()
		w.model.Queue(modeltest.Say("The unsent one."))
		w.tg.Say(owner, "another")
		stuck.Wait()
		end(g)
		stuck.Clear()
		w.start()
		w.tg.WaitFor(owner, "The unsent one.")
		w.flush()
		w.shownOnce("The unsent one.")
		w.shownOnce("answer 1.")
		equal(w, "requests", len(w.model.Requests()), 2)
	})
}

// The adapter's own tests sit through the whole minute of conflicts, on a fake clock.
func TestPollingRecoversFromADeadConnectionAndAConflict(t *testing.T) {
	w := onSQLite(t)
	w.start()
	w.tg.WaitPolling()
	w.waitRoute("/readyz", 200, `"telegram":"connected"`)
	w.tg.On(telegramtest.Match{Method: "getUpdates", Times: 1}).Hang().Wait()
	conflict := w.tg.On(telegramtest.Match{Method: "getUpdates"}).Fail(telegramtest.Conflict)
	w.model.Queue(modeltest.Say("Still here."))
	w.tg.Say(owner, "hello?")

	conflict.Wait()
	w.waitRoute("/readyz", 503, `"telegram":"failing"`)
	w.waitRoute("/healthz", 200, `"telegram":"failing"`)
	w.waitRoute("/metrics", 200, `ohmo_channel_up{channel="telegram"} 0`)
	conflict.Clear()
	w.tg.WaitFor(owner, "Still here.")
	w.waitRoute("/readyz", 200, `"telegram":"connected"`)
	w.tg.WaitPolling()
	open := 0
	for _, poll := range w.tg.Calls("getUpdates") {
		if !poll.Done {
			open++
		}
	}
	equal(w, "open polls", open, 1)
}

func TestAnUndecodableUpdateDoesNotBlockTheNext(t *testing.T) {
	w := onSQLite(t)
	w.tg.PushUndecodable()
	g := w.start()
	w.ask(owner)
	w.contains("the log", g.output(), "update")
}

func TestOneChatNeitherWaitsForAnotherNorRunsTwice(t *testing.T) {
	onBoth(t, func(w *world) {
		long, first := w.model.Hold(0), w.model.Hold(0)
		w.model.Queue(modeltest.Say("Long task done.").Held(long), modeltest.Say("One.").Held(first), modeltest.Say("Five more."))
		w.start()
		w.tg.Say(owner, "a long task")
		long.Wait()
		w.tg.Say(member, "", telegramtest.Sticker("🐈"))
		first.Wait()
		for range 5 {
			w.tg.Say(member, "", telegramtest.Sticker("🐈"))
		}
		w.tg.WaitConfirmed()
		equal(w, "requests while both are held", len(w.model.Requests()), 2)
		first.Release()
		w.tg.WaitFor(member, "Five more.")
		last := w.model.Wait(3)
		equal(w, "stickers in the second turn", strings.Count(last.Text("user"), "🐈"), 6)
		w.contains("the second turn", last.Text("assistant"), "One.")
		equal(w, "messages to the busy chat", len(w.tg.Messages(owner)), 0)
	})
}

func TestAMessageJoinsTheTurnBeforeTheNextModelCall(t *testing.T) {
	onBoth(t, func(w *world) {
		hold := w.model.Hold(0)
		w.model.Queue(modeltest.Use("glob", `{"pattern": "*"}`).Held(hold), modeltest.Say("Both done."))
		w.start()
		w.tg.Say(owner, "look around")
		hold.Wait()
		w.tg.Say(owner, "and be brief")
		w.tg.WaitConfirmed()
		hold.Release()
		w.tg.WaitFor(owner, "Both done.")
		w.contains("the next request's last message", w.model.Wait(2).Last().Text, "and be brief")
		equal(w, "requests after one more turn", w.ask(owner).N, 3)
	})
}

func TestInInterruptModeANewMessageEndsTheTurn(t *testing.T) {
	onBoth(t, func(w *world) {
		w.configure(`"busy_mode": "interrupt"`)
		hold := w.model.Hold(1)
		w.model.Queue(modeltest.Say("Overtaken ", "words.").Held(hold))
		w.start()
		w.tg.Say(owner, "first wish")
		w.tg.WaitFor(owner, "Overtaken")
		w.contains("the next request", w.ask(owner).Text("user"), "first wish")
		hold.WaitAbandoned()
		w.tg.WaitChat(owner, "the draft to go", func(shown []telegramtest.Message) bool { return len(shown) == 1 })
	})
}

func TestStopEndsTheCommandAndWhatWaits(t *testing.T) {
	onBoth(t, func(w *world) {
		w.fullAuto()
		w.model.Queue(modeltest.Reply{Calls: []modeltest.Call{bashCall(notePID("pid") + "; sleep 300"), bashCall("touch later")}})
		w.start()
		w.tg.Say(owner, "sleep")
		w.waitFile(work("pid"))
		w.tg.Say(owner, "and then this")
		w.tg.Say(owner, "/stop")
		w.tg.WaitFor(owner, "Stopped. Waiting messages left unanswered: 1.")
		w.waitGone(work("pid"))

		next := w.ask(owner)
		equal(w, "requests", next.N, 2)
		w.contains("the next request", next.Body, "Outcome unknown", "Not run", "and then this")
		equal(w, "the later call ran", w.exists(work("later")), false)
	})
}
