//go:build unix

package e2e

import (
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

func inTerminal(line string) modeltest.Reply {
	return modeltest.Use("task_create", struct {
		Description string `json:"description"`
		Command     string `json:"command"`
		Terminal    bool   `json:"terminal"`
	}{"the program", line, true})
}

func typing(text string) modeltest.Reply {
	return modeltest.Use("task_input", map[string]string{"task_id": "t2", "text": text})
}

func TestWhatIsTypedAsksEachTimeWithoutAPermit(t *testing.T) {
	onBoth(t, func(w *world) {
		w.settings(`{"permission": {"allowed_tools": ["Bash(echo:*)"], "denied_commands": ["shutdown*"]}}`)
		w.model.Queue(inTerminal(`read -p 'Name? ' name && test -t 0 && echo "$name" >> ledger; read -p 'Sure? '`), typing("shutdown now"), typing("echo one"), typing("yes"))
		w.start()
		w.tg.Say(owner, "install it")
		w.tg.Click(owner, w.prompt(owner, "In the background"), "Allow once")
		w.contains("the start", w.result(2), "[running]\nName? ")
		w.contains("a denied command", w.result(3), "denied_commands")
		prompt := w.prompt(owner, "Type this into")
		w.contains("the prompt", prompt.Text, "echo one")
		equal(w, "rows of buttons, which offer no grant", len(prompt.Buttons), 1)
		w.tg.Click(owner, prompt, "Allow once")
		equal(w, "the answer", w.result(4), "[running]\necho one\nSure? ")
		w.tg.Click(owner, w.prompt(owner, "yes"), "Deny")
		w.contains("the last result", w.result(5), "denied by the user")
		equal(w, "the ledger", w.read(work("ledger")), "echo one\n")
	})
}

func TestWhatIsTypedRunsUnaskedUntilTheCommandsPermitIsRevoked(t *testing.T) {
	w := onSQLite(t)
	w.useBackend("bubblewrap", "")
	w.model.Queue(inTerminal("PS1='ready> ' sh"), typing("touch inside ~/outside"), modeltest.Say("It is open."), typing("echo $((6*7))"), modeltest.Say("It is 42."), typing("touch later"))
	w.start()
	w.tg.Say(owner, "open a shell")
	w.tg.Click(owner, w.prompt(owner, "In the background"), "Allow for this task")
	w.tg.WaitFor(owner, "It is open.")
	equal(w, "only the folder was changed", w.exists(work("inside")) && !w.exists("outside"), true)
	w.reply(owner, "multiply", "It is 42.")
	w.contains("the result in a later turn", w.result(5), "42\nready> ")
	w.reply(owner, "/permit revoke 1", "evoked")
	w.tg.Say(owner, "go on")
	w.contains("the prompt", w.prompt(owner, "Type this into").Text, "touch later")
}

func TestALateQuestionWakesTheAgentAndAKillLosesTheCommand(t *testing.T) {
	w := onSQLite(t)
	w.fullAuto()
	w.model.Queue(inTerminal(`printf 'Wait: '; until [ -e go ]; do sleep 0.1; done; read -p 'Overwrite? ' answer; echo "$answer" >> ledger; sleep 300`),
		modeltest.Say("Installing."), typing("no"))
	g := w.start()
	w.reply(owner, "install it", "Installing.")
	w.write(work("go"), "")
	w.asked("may be waiting for an answer")
	w.waitFile(work("ledger"))
	g.kill()
	w.start()
	equal(w, "wakes", strings.Count(w.asked(": lost]").Text("user"), "may be waiting"), 1)
	equal(w, "the ledger", w.read(work("ledger")), "no\n")
}
