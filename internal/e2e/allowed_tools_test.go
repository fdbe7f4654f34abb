//go:build unix

package e2e

import (
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

func TestACommandsAllowedToolsAreOfferedOnlyWhenItIsTyped(t *testing.T) {
	w := onSQLite(t)
	const file = "---\nallowed-tools: Bash(touch:*), Bash(mkdir:*)\n---\nFile the papers. !`touch first`"
	w.write(".ohmo/skills/file/SKILL.md", file)
	w.start()
	deny := func(command string) {
		prompt := w.prompt(owner, command)
		w.lacks("the prompt for "+command, prompt.Text, "asks for")
		w.tg.Click(owner, prompt, "Deny")
		w.tg.WaitFor(owner, "End of "+command)
	}

	w.model.Queue(bash("mkdir second"), bash("rmdir second"), modeltest.Say("End of rmdir second"))
	w.tg.Say(owner, "/file")
	prompt := w.prompt(owner, "touch first")
	w.contains("the offer", prompt.Text, "lets me use what /file asks for, until this task is done: Bash(touch:*) and Bash(mkdir:*).")
	equal(w, "it ran unasked", w.exists(work("first")), false)
	w.tg.Click(owner, prompt, "Allow for this task")
	deny("rmdir second")
	equal(w, "files", [2]bool{w.exists(work("first")), w.exists(work("second"))}, [2]bool{true, true})

	w.model.Queue(modeltest.Use("skill", `{"name": "file"}`), bash("touch third"), modeltest.Say("End of touch third"))
	w.tg.Say(owner, "file them again")
	deny("touch third")

	w.model.Queue(bash("mkdir fourth"), modeltest.Say("Filed."))
	w.tg.Say(owner, "/file")
	w.tg.Click(owner, w.prompt(owner, "touch first"), "Allow once")
	w.tg.Click(owner, w.prompt(owner, "mkdir fourth"), "Deny")
	w.tg.WaitFor(owner, "Filed.")
	equal(w, "once was more than once", w.exists(work("fourth")), false)
}
