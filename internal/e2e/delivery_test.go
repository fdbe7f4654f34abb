//go:build unix

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/telegramtest"
)

// numbered returns lines of 50 bytes, each with a mark of its own.
func numbered(from, to int) string {
	var text strings.Builder
	for i := from; i < to; i++ {
		fmt.Fprintf(&text, "L%03dx %s\n", i, strings.Repeat("z", 43))
	}
	return text.String()
}

func (w *world) wantLinesInOrder(n int) []telegramtest.Message {
	w.Helper()
	w.tg.WaitFor(owner, fmt.Sprintf("L%03dx", n-1))
	parts := w.tg.Messages(owner)
	var lines []string
	for _, part := range parts {
		lines = append(lines, strings.Fields(part.Text)...)
	}
	equal(w, "the chat", strings.Join(lines, " "), strings.Join(strings.Fields(numbered(0, n)), " "))
	return parts
}

func TestACodeBlockAcrossTheLimitIsClosedAndReopened(t *testing.T) {
	w := onSQLite(t)
	w.model.Queue(modeltest.Say(numbered(0, 30) + "\n```go\n" + numbered(30, 150) + "```\n\n" + numbered(150, 180)))
	w.start()
	w.tg.Say(owner, "list it")
	withCode := 0
	for _, part := range w.wantLinesInOrder(180) {
		if strings.Contains(part.HTML, "<pre>") {
			withCode++
		}
	}
	if withCode < 2 {
		t.Errorf("%d parts hold the code block, want at least 2", withCode)
	}
}

func TestRefusedMarkupArrivesOnceAsPlainText(t *testing.T) {
	w := onSQLite(t)
	const digest = "From <desk@example.test>: 2 * 3 & more"
	w.model.Queue(modeltest.Say("**First** "+digest), modeltest.Say("**Second** "+digest))
	w.start()
	w.tg.Say(owner, "mail?")
	w.contains("the escaped copy", w.tg.WaitFor(owner, "First "+digest).HTML, "<b>First</b>", "&lt;")

	w.tg.On(telegramtest.Match{Text: "Second", HTML: true}).Fail(telegramtest.BadMarkup)
	w.tg.Say(owner, "again")
	equal(w, "the markup of the plain copy", w.tg.WaitFor(owner, "Second "+digest).HTML, "")
	w.flush()
	w.shownOnce("Second")
}

func TestAThrottledPreviewGivesWayToOneCompleteAnswer(t *testing.T) {
	onBoth(t, func(w *world) {
		// The retry makes the draft change without the reply ending.
		first, second := w.model.Hold(1), w.model.Hold(2)
		reply := modeltest.Say("Take ", "the bus, ", "then walk.")
		w.model.Queue(reply.Held(first).Cut("the"), reply.Held(second))
		throttle := w.tg.On(telegramtest.Match{Method: "editMessageText", Times: 1}).Fail(telegramtest.TooManyOfThese(3600))
		w.refuseDrafts()
		w.start()
		w.tg.Say(owner, "how do I get there?")
		w.tg.WaitFor(owner, "Take")
		first.Release()
		throttle.Wait()
		second.Release()

		answer := w.tg.WaitFor(owner, "then walk.")
		equal(w, "the answer", answer.Text, "Take the bus, then walk.")
		equal(w, "messages", len(w.tg.Messages(owner)), 1)
	})
}

func TestSendingResumesAtTheRefusedPart(t *testing.T) {
	onBoth(t, func(w *world) {
		w.model.Queue(modeltest.Say(numbered(0, 280)))
		throttle := w.tg.On(telegramtest.Match{Method: "sendMessage", Skip: 2, Times: 1}).Fail(telegramtest.TooManyRequests(2))
		w.start()
		w.tg.Say(owner, "list it")
		throttle.Wait()
		equal(w, "parts", len(w.wantLinesInOrder(280)), 4)
	})
}

func TestThinkingNeverReachesTheChat(t *testing.T) {
	w := onSQLite(t)
	hold := w.model.Hold(2)
	w.model.Queue(modeltest.Say("<thi", "nk>weigh it</think>Take the", " bus.").Held(hold))
	w.start()
	w.tg.Say(owner, "bus or tram?")
	w.tg.WaitFor(owner, "Take the")
	hold.Release()
	equal(w, "the answer", w.tg.WaitFor(owner, "bus.").Text, "Take the bus.")
	w.lacks("the chat", w.everShown(owner), "<", "thi", "weigh")
}

func TestTheProgressLineIsQuietAndGoesAway(t *testing.T) {
	onBoth(t, func(w *world) {
		w.fullAuto()
		w.model.Queue(bash("until [ -e go ]; do sleep 0.1; done"), modeltest.Say("Finished."))
		w.start()
		w.tg.Say(owner, "wait for it")
		equal(w, "the line is silent", w.tg.WaitFor(owner, "until [").Silent, true)
		w.tg.WaitCall(telegramtest.Match{Method: "sendChatAction", Chat: owner})
		w.write(work("go"), "")
		shown := w.tg.WaitChat(owner, "the answer alone", func(shown []telegramtest.Message) bool {
			return len(shown) == 1 && shown[0].Text == "Finished."
		})
		equal(w, "the answer is silent", shown[0].Silent, false)
	})
}

func TestAResetInATopicStaysInThatTopic(t *testing.T) {
	onBoth(t, func(w *world) {
		w.start()
		in58, in59, mention := telegramtest.InTopic(group, 58), telegramtest.InTopic(group, 59), telegramtest.Mentioning()
		old58, old59 := w.ask(owner, in58, mention).Last().Text, w.ask(owner, in59, mention).Last().Text
		w.tg.Say(owner, "/new", in58)
		equal(w, "the acknowledgement's topic", w.tg.WaitFor(group, "new conversation").Thread, 58)

		w.lacks("topic 58", w.ask(owner, in58, mention).Text("user"), old58, old59)
		equal(w, "the next answer's topic", w.tg.WaitFor(group, "answer 3.").Thread, 58)
		w.contains("topic 59", w.ask(owner, in59, mention).Text("user"), old59)
	})
}

func TestAChatThatBlocksTheBotHoldsNothingUp(t *testing.T) {
	onBoth(t, func(w *world) {
		w.tg.On(telegramtest.Match{Text: "refused"}).Fail(telegramtest.Blocked)
		w.model.Queue(modeltest.Say("This is refused."))
		g := w.start()
		w.tg.Say(owner, "hello")
		g.waitOutput("cannot be delivered")
		w.ask(owner)
		equal(w, "notices", len(w.tg.Find(owner, "could not be sent")), 1)
		equal(w, "messages, with the next answer", len(w.tg.Messages(owner)), 2)
	})
}

func TestAnswersOutlastAnOutageInOrder(t *testing.T) {
	onBoth(t, func(w *world) {
		outage := w.tg.On(telegramtest.Match{Method: "sendMessage"}).Fail(telegramtest.BadGateway)
		w.model.Queue(modeltest.Say("First."), modeltest.Say("Second."))
		w.start()
		w.tg.Say(owner, "one")
		outage.Wait()
		w.tg.Say(owner, "two")
		w.waitRoute("/metrics", 200, `ohmo_turns_total{ending="answered"} 2`)
		outage.Clear()
		w.tg.WaitFor(owner, "Second.")
		equal(w, "the first message", w.tg.Messages(owner)[0].Text, "First.")
	})
}
