//go:build linux

package e2e

import (
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/mailtest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/telegramtest"
)

// household is an errand with two commands under one permit, a mail, an outage of the model and an
// /undo. A member writes in a group meanwhile.
type household struct {
	*errand
	box *mailtest.Mailbox
	// refusals counts the model's failures. Four in a row put a turn to sleep.
	refusals atomic.Int64
}

// TestCrashAtRandomInAHousehold is TestCrashAtRandom with that errand.
func TestCrashAtRandomInAHousehold(t *testing.T) {
	killAtRandom(t, 2, func(e *errand, chance *rand.Rand) {
		e.needSandbox()
		h := &household{errand: e, box: e.withMail()}
		e.next = e.doomed(chance, 5)
		e.model.Script(h.reply)
		h.run()
	})
}

func (h *household) reply(r modeltest.Request) modeltest.Reply {
	switch step := len(r.ByRole("assistant")); {
	case strings.Contains(r.Text("user"), "add milk"):
		return modeltest.Say("Milk is noted.")
	case step < 2:
		return bash("echo " + []string{"first", "second"}[step] + " >> ledger")
	case step == 2:
		return modeltest.Use("mail", `{"action": "send", "to": "ann@work.example", "subject": "Keys", "body": "They are in the tin."}`)
	case h.refusals.Add(1) <= 4:
		return modeltest.Fail(http.StatusServiceUnavailable, "", "overloaded")
	}
	return modeltest.Say("All is done.")
}

// tapOnce taps a prompt if it is there, unless what it asks for has been done already.
func (h *household) tapOnce(text, label string, done bool) {
	if h.allowed[text] {
		return
	}
	if done {
		h.Fatalf("%q was done without consent", text)
	}
	if prompts := h.tg.Find(owner, text); len(prompts) > 0 {
		h.allowed[text] = true
		h.tg.Click(owner, prompts[0], label)
	}
}

// wasCutShort reports whether the model was told that the outcome of its nth call is unknown.
func (h *household) wasCutShort(n int) bool {
	return slices.ContainsFunc(h.model.Requests(), func(r modeltest.Request) bool {
		return len(r.ByRole("tool")) == n && strings.Contains(r.LastText("tool"), "Outcome unknown")
	})
}

func (h *household) run() {
	const before = "before\n"
	h.write(work("ledger"), before)
	h.gateway = h.next()
	h.tg.Say(owner, "see to the house")
	h.tg.Say(member, "add milk", telegramtest.In(group), telegramtest.Mentioning())
	h.outlast("the errand to end", func() bool {
		h.tapOnce("echo first", "Allow for this task", h.read(work("ledger")) != before)
		h.tapOnce("Send this mail?", "Allow once", len(h.box.Submitted()) > 0)
		if slices.ContainsFunc(h.tg.Find(owner, "echo second"), func(m telegramtest.Message) bool { return len(m.Buttons) > 0 }) {
			h.Fatal("the permit was lost")
		}
		return len(h.tg.Find(owner, "All is done.")) > 0 && len(h.tg.Find(group, "Milk is noted.")) > 0
	})
	ledger := h.read(work("ledger"))
	for i, times := range []int{strings.Count(ledger, "first"), strings.Count(ledger, "second"), len(h.box.Submitted())} {
		if times > 1 || times == 0 && !h.wasCutShort(i+1) {
			h.Errorf("call %d took effect %d times\n%s", i+1, times, h.tg)
		}
	}
	h.checkOrder(owner, "All is done.")
	h.checkOrder(group, "Milk is noted.")
	if ledger != before {
		h.undo(ledger, before)
	}
}

// undo lets the changes stand only if the chat is told that the undoing was cut short.
func (h *household) undo(changed, before string) {
	h.tg.Say(owner, "/undo")
	h.outlast("the undo to end", func() bool {
		h.tapOnce("Undo the last turn?", "Allow once", h.read(work("ledger")) != changed)
		return len(h.tg.Find(owner, "Undone."))+len(h.tg.Find(owner, "This was interrupted")) > 0
	})
	if now := h.read(work("ledger")); now != before && (now != changed || len(h.tg.Find(owner, "Undone.")) > 0) {
		h.Errorf("after /undo the file holds %q\n%s", now, h.tg)
	}
}
