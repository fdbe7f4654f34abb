//go:build linux

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/telegramtest"
)

// TestConsoleTellsTheTruth has the pages show what has gone wrong, and keep what has been typed.
func TestConsoleTellsTheTruth(t *testing.T) {
	t.Parallel()
	for _, s := range []screen{laptop, screens[1]} {
		t.Run(s.name, func(t *testing.T) {
			w := onSQLite(t)
			b := w.browse()
			w.write(".ohmo/gateway.json", fmt.Sprintf(`{"owner": ["telegram:%d"], "budget": {"people": {"telegram:%d": {"daily_tokens": 1}}},
				"channel_configs": {"telegram": {"dm_policy": "pairing", "allow_from": [%d]}}}`, owner, stranger, member))
			w.write("project/README", "A project.")
			w.inProject("git init -q")
			g := w.start()
			w.flush()
			b.signIn()
			b.emulate(s)
			for _, step := range []func(){
				b.seeADelegatedTurn, b.seeAGroupsWork, b.stopAMembersCommand, b.admitByTyping, b.keepANote, b.settleAPersonaConflict, b.steerMovedCards, b.seeFailures,
			} {
				step()
				b.emulate(s)
			}
			b.visit("health")
			b.see("Turns running")
			g.signal(syscall.SIGSTOP)
			defer g.signal(syscall.SIGCONT)
			b.visit("memory")
			b.see("Loading…")
			b.visit("health")
			b.see("The gateway does not answer. Is it running?", "What you see may be out of date")
			b.seeGone("Turns running")
		})
	}
}

// visit goes to a page by its address, which needs no menu.
func (b *browser) visit(path string) {
	b.w.Helper()
	perform(b, chromedp.Evaluate[bool](fmt.Sprintf(`(location.hash = %q, true)`, "#/"+path)))
	page, _, _ := strings.Cut(strings.ReplaceAll(path, "?", "/"), "/")
	b.await(`document.querySelector('.menu [aria-current]')?.hash === "#/%s"`, page)
}

func (b *browser) seeADelegatedTurn() {
	w := b.w
	w.agents(map[string][]modeltest.Reply{
		"delegate it":     {delegate("count the beans"), modeltest.Say("On it."), modeltest.Say("There are 42.")},
		"count the beans": {bash("touch beans # " + strings.Repeat("long ", 1000) + "the-very-end"), modeltest.Say("42.")},
	})
	w.tg.Say(owner, "delegate it")
	w.tg.Click(owner, w.prompt(owner, "the errand"), "Allow once")
	w.tg.WaitFor(owner, "There are 42.")
	b.visit("conversations/1")
	b.see("delegates, and each call is judged by itself", "the errand", "allowed by User 1001", "4 model calls")
	b.press("bash")
	b.see("the-very-end")
	b.inspect("delegated")
}

func (b *browser) seeAGroupsWork() {
	w := b.w
	w.model.Queue(schedule("bins", "in 1s", "reminder", "Put the bins out."), modeltest.Say("Will do."))
	w.tg.Say(owner, "Remind us of the bins.", telegramtest.In(group), telegramtest.Mentioning())
	w.tg.WaitFor(group, "Put the bins out.")
	title := fmt.Sprint("Group ", -group)
	b.visit("conversations")
	b.see(title)
	b.visit("schedules")
	b.see("Posts in the group "+title, "Done")
	b.seeGone("Pause")

	w.model.Queue(schedule("slow", "0 3 * * *", "command", "sleep 600"), modeltest.Say("Scheduled."))
	w.tg.Say(owner, "Run it at night.")
	prompt := w.prompt(owner, "sleep 600")
	w.tg.Click(owner, prompt, prompt.Buttons[0][0].Label)
	w.tg.WaitFor(owner, "Scheduled.")
	w.reply(owner, "/cron run slow", "Started.")
	b.visit("tasks")
	b.visit("schedules")
	b.await(`((row) => (row?.querySelector("button").click(), row))([...document.querySelectorAll(".row")].find((row) => /^slow\s+Running/.test(row.innerText)))`)
	b.see("is still running")
	b.inspect("group-schedule")
}

func (b *browser) stopAMembersCommand() {
	w := b.w
	background := func(user int64, name, command string) {
		w.model.Queue(modeltest.Use("task_create", map[string]string{"description": name, "command": command}), modeltest.Say("Started "+name))
		w.tg.Say(user, "Start "+name)
		w.tg.Click(owner, w.prompt(owner, command), "Allow once")
		w.tg.WaitFor(user, "Started "+name)
	}
	output := func(name string) {
		b.visit("health")
		b.visit("tasks")
		b.await(`((row) => (row?.querySelector("button").click(), row))([...document.querySelectorAll(".row")].find((row) => row.innerText.startsWith(%q)))`, name)
	}
	w.model.Script(func(modeltest.Request) modeltest.Reply { return modeltest.Say("Heard.") })
	background(owner, "the build", `printf '\033[31mred\033[0m text\n'; until [ -e go-on ]; do sleep 0.05; done; echo last words; exit 3`)
	output("the build")
	b.see("red text")
	w.write(work("go-on"), "")
	w.tg.WaitFor(owner, "Heard.")
	b.refresh()
	b.see("last words", "Exit status 3")
	b.inspect("output")

	background(member, "the crawl", "sleep 700")
	b.visit("health")
	b.visit("tasks")
	b.await(`((row) => (row?.querySelector('[data-key^="stop"]').click(), row))([...document.querySelectorAll(".row")].find((row) => row.innerText.startsWith("the crawl")))`)
	w.tg.WaitFor(member, "The owner has stopped the crawl")
	w.reply(member, "Is it done?", "Heard.")
	w.contains("what their agent knows", w.asked("Is it done?").Body, "The owner has stopped the task")
}

// refresh saves the wait for a page's next look at the gateway.
func (b *browser) refresh() {
	perform(b, chromedp.Evaluate[bool](`dispatchEvent(new Event("changed"))`))
}

func (b *browser) admitByTyping() {
	w := b.w
	w.tg.Say(stranger, "May I come in?")
	w.prompt(owner, "May I come in?")
	b.visit("people")
	b.press("Admit an account")
	b.write("dialog input", fmt.Sprint("telegram:", stranger)+kb.Enter)
	w.tg.WaitFor(stranger, "Heard.")
	equal(w, "the prompt's buttons", len(w.tg.WaitFor(owner, "Admitted by").Buttons), 0)

	w.tg.Say(stranger, "And another thing.")
	w.prompt(owner, "budget")
	b.visit("spend")
	b.press("Today")
	b.await(`location.hash.includes("days=1")`)
	b.see("Members' budgets", "Waiting", "0 tokens left")
	b.inspect("today")
}

func (b *browser) keepANote() {
	w := b.w
	w.playTurn(owner, "I am away.", modeltest.Use("memory_save", `{"text": "Away in Lisbon.", "expires_in_days": 5}`))
	b.visit("memory")
	b.write(`[type="search"]`, "lisbon")
	b.see("Past messages", "Expires on")
	b.press("Edit")
	b.write(`dialog [name="text"]`, "Lives in Lisbon."+kb.Escape)
	b.see("This is not saved yet.")
	b.inspect("unsaved-note")
	b.visit("health")
	perform(b, chromedp.Evaluate[bool](`(history.back(), true)`))
	b.await(`document.querySelector('[type="search"]')?.value === "lisbon"`)
	b.press("Edit")
	b.await(`document.querySelector('dialog [name="text"]')?.value === "Lives in Lisbon." && document.querySelector('dialog [name="day"]').value`)
	b.write(`dialog [name="pinned"]`, " ")
	b.press("Save")
	b.await(`!document.querySelector("dialog")`)
	b.see("Lives in Lisbon.", "Pinned")
	b.seeGone("Expires on")
}

func (b *browser) settleAPersonaConflict() {
	w := b.w
	b.visit("persona")
	b.write(".document", "Be brief.")
	w.write(".ohmo/soul.md", "Changed in an editor.")
	b.press("Save")
	b.see("has changed since you opened it", "Changed in an editor.")
	b.inspect("conflict")
	b.press("Keep mine")
	b.seeGone("Not saved yet")
	equal(w, "soul.md", w.read(".ohmo/soul.md"), "Be brief.")
	b.write(".document", "A slip.")
	b.press("Discard")
	b.see("Discard your changes?")
	b.press("Discard")
	b.await(`document.querySelector(".document")?.value === "Be brief."`)
}

func (b *browser) steerMovedCards() {
	w := b.w
	w.autopilot("add", "issue", "From an issue")
	w.autopilot("add", "idea", "An idea", "--body", "Its details.")
	b.visit("autopilot")
	b.await(`/An idea.*From an issue/s.test(document.querySelector(".lane")?.innerText)`)
	b.press("Start")
	b.await(`document.querySelectorAll(".lane")[1].innerText.includes("From an issue")`)
	b.press("Drop")
	b.press("Drop")
	b.await(`/From an issue\s+Rejected/.test(document.querySelectorAll(".lane")[2].innerText)`)
	b.await(`(document.querySelector(".lane button").click(), true)`)
	b.see("Its details.")
	b.inspect("card")
	b.press("Close")
	w.must(os.Rename(w.path("project"), w.path("elsewhere")))
	b.press("Start")
	b.see("The repository is no longer at")
	b.press("Drop")
	b.press("Drop")
	b.await(`/An idea\s+Rejected/.test(document.querySelectorAll(".lane")[2].innerText)`)
}

func (b *browser) seeFailures() {
	w := b.w
	w.model.Queue(modeltest.Fail(http.StatusUnauthorized, "invalid_api_key", "Incorrect API key provided"))
	w.tg.Say(member, "Hello?")
	w.tg.WaitFor(owner, "The model has failed for someone else")
	b.visit("health")
	b.see("Incorrect API key provided", "Failing")

	w.tg.On(telegramtest.Match{Method: "sendMessage"}).Fail(telegramtest.Blocked)
	for range 4 {
		w.tg.Say(member, "/status")
	}
	b.visit("chat")
	b.see("My messages to telegram do not go through")
	b.visit("health")
	b.see("Messages to it do not go through", "bot was blocked")
	b.await(`document.querySelector('.menu [href="#/health"] .count').textContent === "2"`)
	b.inspect("failing")
}
