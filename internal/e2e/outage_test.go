//go:build unix

package e2e

import (
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/telegramtest"
)

// modelOutage has the model answer 503 until the result is called, and reply after that.
func (w *world) modelOutage(reply string) (end func()) {
	var over atomic.Bool
	w.model.Script(func(modeltest.Request) modeltest.Reply {
		if over.Load() {
			return modeltest.Say(reply)
		}
		return modeltest.Fail(503, "", "overloaded")
	})
	return func() { over.Store(true) }
}

func TestATurnWaitsOutAModelOutageAcrossAKill(t *testing.T) {
	onBoth(t, func(w *world) {
		end := w.modelOutage("Back again.")
		g := w.start()
		w.tg.Say(owner, "hello")
		w.contains("the notice", w.tg.WaitFor(owner, "Your answer will follow").Text, "is having trouble")
		w.tg.Say(owner, "are you there?")
		w.model.Wait(8) // A second round of quick tries has failed.
		w.flush()
		g.kill()
		end()
		w.start()
		w.tg.WaitFor(owner, "Back again.")
		w.shownOnce("Your answer will follow")
		w.contains("the request", w.ask(owner).Text("user"), "hello", "are you there?")
		w.shownOnce("Back again.")
	})
}

func TestStopCancelsATurnThatWaitsForTheModel(t *testing.T) {
	w := onSQLite(t)
	end := w.modelOutage("Too late.")
	w.start()
	w.reply(owner, "hello", "Your answer will follow")
	w.reply(owner, "/stop", "Stopped.")
	end()
	w.reply(owner, "/status", "Idle")
	w.ask(owner)
	w.lacks("the chat", w.everShown(owner), "Too late.")
}

func TestPrintFailsInAnOutageAndLeavesNothingToRunLater(t *testing.T) {
	w := onSQLite(t)
	end := w.modelOutage("Too late.")
	w.refuses([]string{"-p", "hello"}, "the model is down")
	end()
	if status := w.succeeds("-p", "/status"); !strings.Contains(status, "Idle") {
		t.Errorf("the status is %q", status)
	}
}

func TestAnAttachmentOutlastsAnOutageOfTheApp(t *testing.T) {
	w := onSQLite(t)
	down := w.tg.On(telegramtest.Match{Method: "getFile"}).Fail(telegramtest.BadGateway)
	w.start()
	w.tg.Say(owner, "read this", telegramtest.Attaching(chattest.File{Name: "a.txt", Data: []byte("milk")}, ""))
	w.tg.WaitFor(owner, "I cannot get at your attachment yet")
	down.Clear()
	w.contains("the request", w.model.Wait(1).Last().Text, "a.txt", "saved as")
}
