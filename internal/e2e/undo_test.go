//go:build unix

package e2e

import (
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
		w.contains("the trace", w.reply(owner, "/trace", "Calls of tools: 8"), "only reads", "allowed by User 1001", "allowed by a grant", "Cost: $2.00")

		w.write(work("touched"), "by hand")
		w.tg.Say(owner, "/undo")
		prompt := w.prompt(owner, "Do you agree")
		w.contains("the prompt", prompt.Text, "Restore ", "Delete the new file", "touched has changed since", "Likes tea", "Delete the schedule tea", "is not undone")
		equal(w, "before consent", w.read(work("old")), "two")
		w.tg.Click(owner, prompt, "Allow once")
		w.tg.WaitFor(owner, "Undone.")
		equal(w, "the files", w.read(work("old"))+"|"+w.read(work("new"))+"|"+w.read(work("touched")), "original caf\xe9\r\n||by hand")
		w.reply(owner, "/memory", "no notes yet")
		w.reply(owner, "/cron", "no schedules")
		w.reply(owner, "/undo", "nothing that I can undo")
	})
}
