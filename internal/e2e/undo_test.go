//go:build unix

package e2e

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

func TestTraceShowsATurnAndUndoTakesBackWhatItCan(t *testing.T) {
	onBoth(t, func(w *world) {
		write := func(path, content string) modeltest.Call {
			return modeltest.Calling("write_file", map[string]string{"path": path, "content": content})
		}
		w.priced()
		w.write(work("old"), "original caf\xe9\r\n")
		w.model.Queue(costing(modeltest.Reply{Calls: slices.Concat(
			[]modeltest.Call{read("old"), write("old", "one"), write("old", "two"), write("new", "x"), write("touched", "x"), bashCall("touch ran")},
			save("Likes tea").Calls, schedule("tea", "@daily", "reminder", "tea").Calls)}), costing(modeltest.Say("All done.")))
		w.start()
		w.tg.Say(owner, "do it all")
		w.tg.Click(owner, w.prompt(owner, "+one"), "Allow for this task")
		w.tg.Click(owner, w.prompt(owner, "touch ran"), "Allow once")
		w.tg.WaitFor(owner, "All done.")
		w.contains("the trace", w.reply(owner, "/trace", "Calls of tools: 8"), "only reads", "allowed by User 1001", "Cost: $2.00")

		w.write(work("touched"), "by hand")
		w.tg.Say(owner, "/undo")
		prompt := w.prompt(owner, "Undo the last turn?")
		w.contains("the prompt", prompt.Text, "Restore ", "Delete "+w.path(work("new")), "touched has changed since", "Likes tea", "Delete the schedule tea", "is not undone")
		equal(w, "before consent", w.read(work("old")), "two")
		w.tg.Click(owner, prompt, "Allow once")
		w.tg.WaitFor(owner, "Undone.")
		equal(w, "the files", w.read(work("old"))+"|"+w.read(work("new"))+"|"+w.read(work("touched")), "original caf\xe9\r\n||by hand")
		w.reply(owner, "/memory", "no notes yet")
		w.reply(owner, "/cron", "no schedules")
		w.reply(owner, "/undo", "nothing that I can undo")
	})
}

// agree sends a command, and agrees to the proposal that has a text.
func (w *world) agree(command, text string) string {
	w.Helper()
	w.tg.Say(owner, command)
	prompt := w.prompt(owner, text)
	w.tg.Click(owner, prompt, "Allow once")
	return prompt.Text
}

func TestUndoCoversCommandsSubagentsAndBackgroundCommands(t *testing.T) {
	onBoth(t, func(w *world) {
		w.fullAuto()
		for _, name := range []string{"thesis/one", "thesis/two", "data", "mine", ".git/config", ".git/hooks/pre-push.sample"} {
			w.write(work(name), "original")
		}
		hold := w.model.Hold(0)
		w.agents(map[string][]modeltest.Reply{
			"tidy up": {
				bash("rm -r thesis; echo x >mine; false"), delegate("make a report"), modeltest.Say("On it."),
				modeltest.Use("task_create", map[string]string{"command": "mkdir -p out/empty; echo 1 >>data", "description": "the sums"}),
				modeltest.Say("Summing."), modeltest.Say("All tidy."),
			},
			"make a report": {bash("echo 2 >>data; echo evil >.git/hooks/pre-push").Held(hold), modeltest.Say("Made.")},
		})
		w.start()
		w.reply(owner, "tidy up", "On it.")
		hold.Release()
		w.contains("the warning", w.tg.WaitFor(owner, "what git runs later").Text, ".git/hooks/pre-push")
		w.tg.WaitFor(owner, "All tidy.")
		w.contains("the trace", w.reply(owner, "/trace", "Calls of tools"), "Deleted: "+w.path(work("thesis"))+" (with 2 inside)", "Added: "+w.path(work("out")), "Changed: "+w.path(work("data")))

		w.write(work("mine"), "by hand")
		w.contains("the prompt", w.agree("/undo", "Bring back"), "mine has changed since")
		w.tg.WaitFor(owner, "Undone.")
		equal(w, "the files", w.read(work("thesis/two"))+"|"+w.read(work("data"))+"|"+w.read(work("mine")), "original|original|by hand")
		equal(w, "what was made", w.exists(work("out")) || w.exists(work(".git/hooks/pre-push")), false)

		w.agree("/redo", "Delete "+w.path(work("thesis")))
		w.tg.WaitFor(owner, "Redone.")
		equal(w, "after /redo", w.read(work("data")), "original2\n1\n")

		w.must(w.command("memory", "forget", "tidy", "--yes").Run())
		copies, err := filepath.Glob(w.path(".ohmo/snapshots/*/objects/*/*"))
		w.must(err)
		equal(w, "copies after forgetting", len(copies), 0)
	})
}

func TestUndoCoversACommandThatWasStoppedOrLostInACrash(t *testing.T) {
	w := onSQLite(t)
	w.fullAuto()
	w.write(work("stopped"), "original")
	w.write(work("crashed"), "original")
	w.model.Queue(bash("rm stopped; echo $$ >pid; sleep 600"), bash("rm crashed; echo $$ >pid; sleep 600"), modeltest.Say("It was cut off."))
	g := w.start()
	w.tg.Say(owner, "one")
	w.waitFile(work("pid"))
	w.reply(owner, "/stop", "Stopped")
	w.agree("/undo", "Bring back "+w.path(work("stopped")))
	w.eventually("the first undo", func() bool { return count(w.tg.Messages(owner), "Undone.") == 1 })

	w.tg.Say(owner, "two")
	w.waitFile(work("pid"))
	w.flush()
	g.kill()
	w.start()
	w.tg.WaitFor(owner, "It was cut off.")
	w.agree("/undo", "Bring back "+w.path(work("crashed")))
	w.eventually("the second undo", func() bool { return count(w.tg.Messages(owner), "Undone.") == 2 })
	equal(w, "the files", w.read(work("stopped"))+w.read(work("crashed"))+w.read(work("pid")), "originaloriginal")

	w.model.Queue(bash("ls "+w.path(".ohmo/snapshots")), modeltest.Say("No."))
	w.reply(owner, "look", "No.")
	w.asked("which is closed")
}
