//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

// watch has the owner make a watch with one tap, and waits for its first look. Its agent repeats what it is told.
func (w *world) watch(what string) (prompt string) {
	w.Helper()
	w.model.Script(func(r modeltest.Request) modeltest.Reply {
		switch last := r.Last(); {
		case strings.Contains(last.Text, "the scheduled job"):
			return modeltest.Say("News: " + last.Text)
		case last.Role == "tool":
			return modeltest.Say("Watching.")
		}
		return modeltest.Use("cron_create", `{"name": "it", "schedule": "every 6h", "message": "Tell me what changed.", "watch": `+what+`}`)
	})
	w.tg.Say(owner, "watch it")
	prompt = w.wantTaps(1, "Watching.")[0]
	w.awaitRuns(1)
	return prompt
}

func (w *world) awaitRuns(n int) {
	w.Helper()
	w.eventually(fmt.Sprint(n, " runs to end"), func() bool {
		history := w.succeeds("cron", "history", "it")
		return strings.Count(history, " completed")+strings.Count(history, " failed") == n
	})
}

// check makes the nth run.
func (w *world) check(n int) {
	w.Helper()
	w.tg.Say(owner, "/cron run it")
	w.awaitRuns(n)
}

func TestAWatchedPageWakesTheModelOnlyWithItsDifference(t *testing.T) {
	onBoth(t, func(w *world) {
		var price atomic.Int32
		price.Store(20)
		article := strings.Repeat("<p>This kettle boils water quickly, and looks well in any kitchen that has a socket.</p>", 700)
		shop := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, _ *http.Request) {
			if price.Load() == 0 {
				rw.WriteHeader(http.StatusBadGateway)
				return
			}
			fmt.Fprintf(rw, "<html><article>%s</article><aside>Price: %d euros</aside>", article, price.Load())
		}))
		defer shop.Close()
		w.settings(allowLoopback)
		g := w.start()
		w.contains("the prompt", w.watch(`{"url": "`+shop.URL+`/kettle"}`), "Only when this changes: "+shop.URL+"/kettle", "every 6 hours")
		w.check(2)
		equal(w, "calls of the model with no change", len(w.model.Requests()), 2)

		price.Store(0)
		w.check(3)
		w.check(4)
		w.lacks("the chat", w.everShown(owner), "cannot check")
		w.check(5)
		w.tg.WaitFor(owner, "I cannot check it")
		g.kill()
		w.start()
		price.Store(15)
		w.check(6)
		news := w.tg.WaitFor(owner, "News: ").Text
		w.contains("the news", news, "-Price: 20 euros", "+Price: 15 euros", "Tell me what changed.")
		equal(w, "the news is short", len(news) < 2_000, true)
		w.check(7)
		equal(w, "calls of the model", len(w.model.Requests()), 3)
		equal(w, "prompts", w.prompts(), 1)
		w.lacks("the tasks", w.reply(owner, "/tasks", "it (agent, completed)"), "check")
	})
}

func TestAWatchedCommandRunsUnderItsPermitAndAQuietJobPostsNothing(t *testing.T) {
	w := onSQLite(t)
	w.write(work("stock"), "none\n")
	w.start()
	w.contains("the prompt", w.watch(`{"command": "awk 1 stock"}`), "awk 1 stock", "Only when the command's output changes")
	w.check(2)
	w.write(work("stock"), "three\n")
	w.check(3)
	w.contains("the news", w.tg.WaitFor(owner, "News: ").Text, "-none", "+three")
	equal(w, "calls of the model", len(w.model.Requests()), 3)

	w.model.Queue(schedule("it", "@daily", "command", "true"), modeltest.Say("Scheduled."))
	w.tg.Say(owner, "replace it")
	w.wantTaps(1, "Scheduled.")
	w.check(4)
	w.flush()
	w.lacks("the chat", w.everShown(owner), "no output")
}

func TestAChangeIsLostNeitherInALongLineNorToAFailedAgent(t *testing.T) {
	w := onSQLite(t)
	list := "[" + strings.Repeat(`{"name":"kettle","stock":1},`, 1000)
	w.write(work("stock"), list+`{"name":"pan","stock":0}]`)
	w.start()
	w.watch(`{"command": "awk 1 stock"}`)
	w.write(work("stock"), list+`{"name":"pan","stock":3}]`)
	refusal := modeltest.Fail(http.StatusBadRequest, "invalid_request_error", "No.")
	w.model.Queue(refusal, refusal)
	w.check(2)
	w.check(3)
	w.check(4)
	w.contains("the news", w.tg.WaitFor(owner, "News: ").Text, `"pan"`, `+"stock":3`)
	equal(w, "the notices", strings.Count(w.everShown(owner), "it failed:"), 1)
	requests := len(w.model.Requests())
	w.check(5)
	equal(w, "calls of the model", len(w.model.Requests()), requests)
}

func TestAWatchThatNeverWorkedSaysSoAtOnce(t *testing.T) {
	w := onSQLite(t)
	w.start()
	w.watch(`{"mail": {}}`)
	w.contains("the notice", w.tg.WaitFor(owner, "I cannot check it").Text, "ohmo mail add")
}

func jobStartsOnNewMail(t *testing.T) {
	w := onSQLite(t)
	box := w.withMail()
	box.Deliver("From: ann@work.example\nSubject: Old\n\nText")
	w.start()
	w.contains("the prompt", w.watch(`{"mail": {"from": "ann@"}}`), `Only on new mail in the inbox, from "ann@"`)
	box.Deliver("From: bo@work.example\nSubject: Other\n\nText")
	w.check(2)
	equal(w, "calls of the model", len(w.model.Requests()), 2)
	box.Deliver("From: ann@work.example\nSubject: Budget\n\nText")
	w.check(3)
	news := w.tg.WaitFor(owner, "News: ").Text
	w.contains("the news", news, "Budget")
	w.lacks("the news", news, "Old", "Other")
	w.check(4)
	equal(w, "calls of the model", len(w.model.Requests()), 3)
}
