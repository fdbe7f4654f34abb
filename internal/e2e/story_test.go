//go:build unix

package e2e

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/pgtest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/telegramtest"
)

var ownerCode = regexp.MustCompile(`(?m)^ +([A-Z0-9]{4}-[A-Z0-9]{4})$`)

func (g *gateway) code() string {
	g.waitOutput("one-time code")
	return ownerCode.FindStringSubmatch(g.output())[1]
}

// The README's first screen, with a kill at each stage.
func TestFromAnEmptyHomeToAFixedRepository(t *testing.T) {
	pgtest.Both(t, func(t *testing.T, url string) {
		w := newWorld(t, url)
		w.write("repo/add.sh", "echo $(($1 - $2))\n")
		w.write("repo/test.sh", "echo run >> runs\n[ \"$(sh add.sh 2 3)\" = 5 ] && echo PASS\n")
		g := w.start()
		w.tg.Say(owner, g.code())
		w.tg.WaitFor(owner, "You are now my owner")
		equal(w, "the embedded database exists", w.exists(".ohmo/ohmo.db"), url == "")

		hold := w.model.Hold(1)
		w.model.Script(func(r modeltest.Request) modeltest.Reply {
			switch len(r.ByRole("tool")) {
			case 0:
				return modeltest.Use("read_file", `{"path": "~/repo/add.sh"}`)
			case 1:
				return modeltest.Use("edit_file", `{"path": "~/repo/add.sh", "old_str": "$1 - $2", "new_str": "$1 + $2"}`)
			case 2:
				return modeltest.Use("bash", `{"command": "sh test.sh", "cwd": "~/repo"}`)
			}
			return modeltest.Say("It subtracted. ", "The test now says "+strings.TrimSpace(r.Last().Text)+".").Held(hold)
		})
		w.refuseDrafts() // A preview that is a message must outlast a kill.
		w.tg.Say(owner, "The test in ~/repo fails. Please fix it.")

		diff := w.prompt(owner, "add.sh")
		w.contains("the prompt", diff.Text, "-echo $(($1 - $2))", "+echo $(($1 + $2))")
		w.contains("the first request", w.model.Wait(1).Text("system"), "<BOOTSTRAP.md>", "<soul.md>")
		w.contains("the file before consent", w.read("repo/add.sh"), "$1 - $2")
		g.kill()
		g = w.start()
		w.tg.Click(owner, diff, "Allow once")

		command := w.prompt(owner, "sh test.sh")
		w.contains("the prompt", command.Text, w.path("repo"))
		g.kill()
		equal(w, "runs before consent", w.read("repo/runs"), "")
		w.tg.Click(owner, command, "Allow once")
		g = w.start()

		draft := w.tg.WaitFor(owner, "It subtracted.")
		w.flush()
		g.kill()
		hold.Release()
		g = w.start()
		answer := w.tg.WaitFor(owner, "The test now says PASS.")
		equal(w, "the message that holds the answer", answer.ID, draft.ID)
		w.shownOnce("It subtracted.")
		equal(w, "runs", w.read("repo/runs"), "run\n")
		w.lacks("a later start", g.output(), "one-time code")
		w.tg.WaitChat(owner, "two settled prompts", func(shown []telegramtest.Message) bool {
			return count(shown, "Allowed once by User 1001") == 2
		})
	})
}

func TestTheOwnerCodeWorksOnceAndGuessesAreLimited(t *testing.T) {
	pgtest.Both(t, func(t *testing.T, url string) {
		w := newWorld(t, url)
		g := w.start()
		code := g.code()
		for range 5 {
			w.tg.Say(stranger, "AAAA-1111")
		}
		w.tg.WaitFor(stranger, "your last try")
		w.tg.Say(stranger, code)
		w.tg.Say(member, code, telegramtest.In(group), telegramtest.Mentioning())
		w.tg.Say(owner, strings.ToLower(code))
		w.tg.WaitFor(owner, "You are now my owner")
		w.tg.Say(member, code)
		w.tg.Say(stranger, "let me in")
		w.lacks("the model's request", w.ask(owner).Body, code, "let me in")
		equal(w, "requests", len(w.model.Requests()), 1)
		w.lacks("what others saw", w.everShown(stranger)+w.everShown(member)+w.everShown(group), "now my owner")

		// Admitting a friend must not make them the owner by inference.
		g.stop()
		w.write(".ohmo/gateway.json", `{"channel_configs": {"telegram": {"allow_from": [2002]}}}`)
		w.start()
		w.tg.Say(member, "/status")
		w.tg.WaitFor(member, "You are a member")
		w.tg.Say(owner, "/status")
		w.tg.WaitFor(owner, "You are the owner")
	})
}

func TestPersonaEditsShowInTheNextTurnAndBootstrapStaysDeleted(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "")
	w.env = append(w.env, "OHMO_OWNER=telegram:1001")
	g := w.start()
	first, second := w.ask(owner), w.ask(owner)
	w.contains("the first prompt", first.Text("system"), "<BOOTSTRAP.md>")
	for i, m := range first.Messages {
		equal(w, "an earlier message in the next request", second.Messages[i].Text, m.Text)
	}

	w.write(".ohmo/soul.md", "Speak like a pirate.")
	w.must(os.Remove(w.path(".ohmo/BOOTSTRAP.md")))
	w.contains("the next prompt", w.ask(owner).Text("system"), "Speak like a pirate.")
	g.stop()
	w.start()
	w.lacks("the prompt after a restart", w.ask(owner).Text("system"), "BOOTSTRAP.md")
}

func TestEditingAKeyKeepsAReferenceToTheEnvironment(t *testing.T) {
	w := onSQLite(t)
	w.env = append(w.env, "TELEGRAM_BOT_TOKEN=", "CHAT_TOKEN="+w.tg.Token)
	const before = `{
  "owner": ["telegram:1001"],
  "enabled_channels": ["telegram"],
  "busy_mode": "steer",
  "my_note": {"keep": true},
  "channel_configs": {"telegram": {"token": "${CHAT_TOKEN}"}}
}
`
	w.write(".ohmo/gateway.json", before)
	if out, ok := w.ohmo("config", "set", "busy_mode", "queue"); !ok {
		t.Fatal(out)
	}
	equal(w, "gateway.json", w.read(".ohmo/gateway.json"), strings.Replace(before, "steer", "queue", 1))
	w.start()
	w.ask(owner)
}

func TestABrokenConfigurationIsNamedAndKept(t *testing.T) {
	w := onSQLite(t)
	const broken = "{\n  \"send_progress\": true,\n  \"busy_mode\": 7\n}\n"
	w.write(".ohmo/gateway.json", broken)
	out, ok := w.ohmo("gateway", "run")
	equal(w, "success", ok, false)
	w.contains("the error", out, "gateway.json", "3", "busy_mode")
	equal(w, "gateway.json", w.read(".ohmo/gateway.json"), broken)
}
