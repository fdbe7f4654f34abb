//go:build unix

package e2e

import (
	"regexp"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/telegramtest"
)

func TestAnApprovalSurvivesARestartAndRunsOnce(t *testing.T) {
	acrossRestarts(t, func(w *world, end func(*gateway)) {
		w.model.Queue(bash("echo ran >> done.txt"), modeltest.Say("It is done."))
		g := w.start()
		w.tg.Say(owner, "do it")
		prompt := w.prompt(owner, "echo ran >> done.txt")
		if _, offered := prompt.Button("Always"); offered {
			w.Error("a grant is offered for a line that none can cover")
		}
		end(g)
		equal(w, "ran before consent", w.exists(work("done.txt")), false)
		w.start()
		first, second := w.tg.Click(owner, prompt, "Allow once"), w.tg.Click(owner, prompt, "Allow once")
		equal(w, "the first toast", first.Toast(), "Allowed.")
		w.contains("the second toast", second.Toast(), "already settled")
		w.tg.WaitFor(owner, "It is done.")
		equal(w, "runs", w.read(work("done.txt")), "ran\n")
		equal(w, "buttons on the settled prompt", len(w.tg.WaitFor(owner, "Allowed once by User 1001").Buttons), 0)
	})
}

func TestOnlyTheEntitledCanDecide(t *testing.T) {
	onBoth(t, func(w *world) {
		w.model.Queue(bash("touch done.txt"), modeltest.Say("Left it alone."))
		w.start()
		w.tg.Say(owner, "do it", telegramtest.In(group), telegramtest.Mentioning())
		prompt := w.prompt(group, "touch done.txt")
		for _, user := range []int64{member, stranger} {
			w.contains("the toast", w.tg.Click(user, prompt, "Allow once").Toast(), "not yours")
		}
		w.tg.Say(member, "/approve "+promptID(prompt), telegramtest.In(group))
		w.tg.WaitFor(group, "No request is waiting for you")

		equal(w, "the owner's toast", w.tg.Click(owner, prompt, "Deny").Toast(), "Denied.")
		w.contains("the result", w.result(2), "denied by the user")
		equal(w, "the command ran", w.exists(work("done.txt")), false)
	})
}

func promptID(prompt telegramtest.Message) string {
	return regexp.MustCompile(`/approve (\w+)`).FindStringSubmatch(prompt.Text)[1]
}

func TestEachTypedApprovalSettlesItsOwnRequest(t *testing.T) {
	onBoth(t, func(w *world) {
		w.model.Queue(bash("touch one"), bash("touch two"), modeltest.Say("Both made."))
		w.start()
		w.tg.Say(owner, "make two files")
		w.prompt(owner, "touch one")
		w.tg.Say(owner, "/approve")
		w.prompt(owner, "touch two")
		equal(w, "the second ran early", w.exists(work("two")), false)
		w.tg.Say(owner, "/status")
		w.tg.WaitFor(owner, "Waiting for a decision")
		w.tg.Say(owner, "/approve")
		w.tg.WaitFor(owner, "Both made.")
		equal(w, "both ran", w.exists(work("one")) && w.exists(work("two")), true)
		w.lacks("the conversation", w.ask(owner).Text("user"), "/approve", "/status")
	})
}

func TestABareApproveNeverSettlesAPromptThatWasNotShown(t *testing.T) {
	onBoth(t, func(w *world) {
		outage := w.tg.On(telegramtest.Match{Method: "sendMessage"}).Fail(telegramtest.BadGateway)
		w.model.Queue(bash("touch unseen"))
		w.start()
		w.tg.Say(owner, "do it")
		w.waitRoute("/metrics", 200, `result="retried"} 2`)
		w.tg.Say(owner, "/approve")
		w.tg.WaitConfirmed()
		outage.Clear()
		w.tg.WaitFor(owner, "Say which request")
		w.tg.Say(owner, "/deny "+promptID(w.prompt(owner, "touch unseen")))
		w.contains("the result", w.result(2), "denied by the user")
	})
}

func TestAStandingGrantPersistsAndCoversOnlyItsScope(t *testing.T) {
	onBoth(t, func(w *world) {
		w.write(work("tally.sh"), `echo "$1" >> tallied`)
		w.model.Queue(bash("sh tally.sh may.csv"), modeltest.Say("May done."))
		g := w.start()
		w.tg.Say(owner, "tally May")
		w.tg.Click(owner, w.prompt(owner, "may.csv"), "Always allow sh tally.sh")
		w.tg.WaitFor(owner, "May done.")
		g.kill()
		w.start()

		w.model.Queue(bash("sh tally.sh june.csv"), modeltest.Say("June done."))
		w.tg.Say(owner, "tally June")
		w.tg.WaitFor(owner, "June done.")
		equal(w, "tallied", w.read(work("tallied")), "may.csv\njune.csv\n")

		w.write("elsewhere/tally.sh", "")
		for shown, call := range map[string]modeltest.Reply{
			"other.sh":   bash("sh other.sh"),
			"rm tallied": bash("sh tally.sh x; rm tallied"),
			"$(whoami)":  bash("sh tally.sh $(whoami)"),
			"elsewhere":  modeltest.Use("bash", `{"command": "sh tally.sh", "cwd": "~/elsewhere"}`),
		} {
			w.model.Queue(call, modeltest.Say("Refused: "+shown))
			w.tg.Say(owner, "more")
			w.tg.Click(owner, w.prompt(owner, shown), "Deny")
			w.tg.WaitFor(owner, "Refused: "+shown)
		}

		w.tg.Say(owner, "/grants")
		w.contains("the list", w.tg.WaitFor(owner, "Always allowed:").Text, "sh tally.sh")
		w.tg.Say(owner, "/grants revoke 1")
		w.tg.WaitFor(owner, "Revoked:")
		w.tg.Say(owner, "/run sh tally.sh july.csv")
		w.prompt(owner, "july.csv")
	})
}

func TestATaskGrantEndsWithTheTurn(t *testing.T) {
	onBoth(t, func(w *world) {
		w.model.Queue(bash("touch one"), bash("touch two"), modeltest.Say("Both made."), bash("touch three"))
		w.start()
		w.tg.Say(owner, "make files")
		w.tg.Click(owner, w.prompt(owner, "touch one"), "Allow for this task")
		w.tg.WaitFor(owner, "Both made.")
		equal(w, "the second ran", w.exists(work("two")), true)
		w.tg.Say(owner, "one more")
		w.prompt(owner, "touch three")
	})
}

func TestAMessageWithdrawsThePrompt(t *testing.T) {
	onBoth(t, func(w *world) {
		w.configure(`"busy_mode": "queue"`)
		w.model.Queue(bash("touch npm.txt"), modeltest.Say("Using pnpm."))
		w.start()
		w.tg.Say(owner, "install it")
		prompt := w.prompt(owner, "touch npm.txt")
		w.tg.Say(owner, "no, use pnpm")
		w.tg.WaitFor(owner, "Using pnpm.")
		w.contains("the next request", w.model.Wait(2).Last().Text, "no, use pnpm")
		w.tg.WaitFor(owner, "Withdrawn by User 1001")
		w.contains("a late click", w.tg.Click(owner, prompt, "Allow once").Toast(), "already settled")
		equal(w, "the command ran", w.exists(work("npm.txt")), false)
	})
}

func TestAChangedFileAsksAgainAndANewDenialWins(t *testing.T) {
	onBoth(t, func(w *world) {
		w.write(work("notes.md"), "first\n")
		w.model.Queue(modeltest.Use("write_file", `{"path": "notes.md", "content": "the model's\n"}`))
		w.start()
		w.tg.Say(owner, "rewrite my notes")
		prompt := w.prompt(owner, "-first")
		w.write(work("notes.md"), "edited meanwhile\n")
		w.tg.Click(owner, prompt, "Allow once")

		again := w.prompt(owner, "-edited meanwhile")
		w.contains("the second prompt", again.Text, "changed after you allowed")
		w.settings(`{"path_rules": [{"pattern": "~/.ohmo/work/notes.md", "allow": false}]}`)
		w.tg.Click(owner, again, "Allow once")
		w.contains("the result", w.result(2), "Not run")
		equal(w, "the file", w.read(work("notes.md")), "edited meanwhile\n")
	})
}

func TestAPromptShowsAllOfTheCallAsText(t *testing.T) {
	w := onSQLite(t)
	const tricky = "printf '```\n**bold** <b>x</b> [a](https://example.test) @someone' \u202e"
	long, huge := "echo "+numbered(0, 100), numbered(0, 400)
	w.model.Queue(bash(tricky), bash(long), modeltest.Use("write_file", map[string]string{"path": "big.txt", "content": huge}))
	w.start()
	w.tg.Say(owner, "go")
	prompt := w.prompt(owner, "printf")
	w.contains("the prompt", prompt.Text, strings.Replace(tricky, "\u202e", "<U+202E>", 1))
	equal(w, "people notified", len(prompt.Mentions), 0)
	w.tg.Click(owner, prompt, "Deny")

	w.tg.WaitFor(owner, "L099x")
	w.tg.Click(owner, w.prompt(owner, "in full above"), "Deny")
	w.contains("the chat", w.everShown(owner), strings.Split(strings.TrimSpace(long), "\n")...)

	w.prompt(owner, "big.txt")
	file := w.tg.WaitMessage(owner, "the diff as a file", func(m telegramtest.Message) bool { return m.File != nil }).File
	w.contains("the file", string(file.Data), "+L000x", "+L399x")
}

func TestAQuestionIsAnsweredByButtonOrByText(t *testing.T) {
	onBoth(t, func(w *world) {
		w.model.Queue(
			modeltest.Use("ask_user_question", `{"question": "Which day?", "choices": ["Monday", "Friday"]}`),
			modeltest.Use("ask_user_question", `{"question": "What time?"}`),
			modeltest.Say("Booked."))
		w.start()
		w.tg.Say(member, "book it")
		question := w.prompt(member, "Which day?")
		w.contains("the owner's toast", w.tg.Click(owner, question, "Monday").Toast(), "not yours")
		w.tg.Click(member, question, "Friday")
		w.contains("the first answer", w.result(2), "Friday")
		w.tg.WaitFor(member, "What time?")
		w.tg.Say(member, "half past nine")
		w.contains("the second answer", w.result(3), "half past nine")
		w.tg.WaitFor(member, "Booked.")
	})
}

func TestRunPassesTheGateWithNoModel(t *testing.T) {
	onBoth(t, func(w *world) {
		w.settings(`{"permission": {"denied_commands": ["rm *"]}}`)
		w.start()
		w.tg.Say(owner, "/run ls; rm -r x")
		w.tg.WaitFor(owner, "Not run: denied")
		w.tg.Say(owner, "/run printf '%s-%s' out put")
		w.tg.Click(owner, w.prompt(owner, "printf"), "Allow once")
		w.tg.WaitFor(owner, "out-put")
		next := w.ask(owner)
		equal(w, "requests", next.N, 1)
		w.contains("what the model learns", next.Text("tool"), "out-put")
	})
}

func TestATapIsAcknowledgedBeforeItsCommandEndsAndCanBeTypedInstead(t *testing.T) {
	w := onSQLite(t)
	w.model.Queue(bash("until [ -e go ]; do sleep 0.05; done"), bash("touch second"), modeltest.Say("Both ran."))
	w.start()
	w.tg.Say(owner, "do it")
	equal(w, "the toast", w.tg.Click(owner, w.prompt(owner, "until"), "Allow once").Toast(), "Allowed.")
	w.write(work("go"), "")
	w.reply(owner, "/approve "+promptID(w.prompt(owner, "touch second")), "Both ran.")
	equal(w, "the typed one ran", w.exists(work("second")), true)
}
