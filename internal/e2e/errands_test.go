//go:build linux

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

func TestPromptsNameTheFolderGrantsAndCommitsThatTheyConcern(t *testing.T) {
	w := onSQLite(t)
	w.withProject()
	w.start()
	for command, folder := range map[string]string{
		"cd ~/project && touch a | cat":      w.path("project"),
		"cd ~/project && touch b || touch c": w.path(work("")),
		"cd ~/project && touch d &\ntouch e": w.path(work("")),
	} {
		w.model.Queue(bash(command), modeltest.Say("Not run: "+command))
		w.tg.Say(owner, "touch it")
		prompt := w.prompt(owner, command)
		w.contains("the prompt", prompt.Text, "Run this command in "+folder+"?")
		w.tg.Click(owner, prompt, "Deny")
		w.tg.WaitFor(owner, "Not run: cd ~/project && touch "+command[22:23])
	}
	w.model.Queue(bash("cd ~/project && git push origin main && git fetch"), modeltest.Say("Not pushed."))
	w.tg.Say(owner, "push it")
	w.tg.Click(owner, w.prompt(owner, "Allowing more than once covers: git push, git fetch"), "Deny")
	w.tg.WaitFor(owner, "Not pushed.")
	w.model.Queue(bash("cd ~/project && touch f && git add f && git commit -qm f"), modeltest.Say("Committed."))
	w.tg.Say(owner, "commit it")
	w.wantTaps(1, "Committed.")
	w.agree("/undo", "Restore the commits, branches and staging area of "+w.path("project"))
}

func TestTheModelIsToldWhatACommandWentWithout(t *testing.T) {
	w := onSQLite(t)
	w.needSandbox()
	w.fullAuto()
	_, ok := w.withInput(storedValue, "secret", "set", "WEATHER_KEY", "--host", "api.weather.example")
	equal(w, "the secret is stored", ok, true)
	w.start()
	const unset = "WEATHER_KEY was not set"
	w.contains("an unnamed secret", w.called(owner, "bash", `{"command": "echo \"$WEATHER_KEY\""}`), unset)
	w.contains("one in a program", w.called(owner, "bash", `{"command": "echo \"os.environ['WEATHER_KEY']\""}`), unset)
	w.lacks("a named one", w.called(owner, "bash", `{"command": "echo $WEATHER_KEY $OTHER", "secrets": ["WEATHER_KEY"]}`), "not set")
	w.contains("a search", w.called(owner, "tool_search", `{"query": "cron mail"}`), "call: mail", "cron_create")
	if report, _ := w.ohmo("doctor"); strings.Contains(report, "bubblewrap, with") {
		w.contains("a server", w.called(owner, "bash", `{"command": "nohup sleep 300 > log 2>&1 &"}`), "has been ended", "task_create")
	}
}

func TestAJobPostsNoAdviceThatIsMeantForTheModel(t *testing.T) {
	w := onSQLite(t)
	w.needSandbox()
	w.start()
	for i, command := range []string{"date > /tmp/last", "touch ~/blocked"} {
		done := fmt.Sprint("Scheduled ", i)
		w.model.Queue(schedule("it", "0 8 * * *", "command", command), modeltest.Say(done))
		w.tg.Say(owner, "schedule it")
		w.wantTaps(1, done)
		w.check(i + 1)
	}
	w.tg.WaitFor(owner, "ask for the job to be scheduled again")
	w.lacks("the chat", w.everShown(owner), "⏰", "outside_sandbox")
	w.reply(owner, "/cron", "it: every day, at 08:00")
}
