//go:build unix

package e2e

import (
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

func TestAJobIsReplacedOnlyWithConsentAndUndoBringsItBack(t *testing.T) {
	onBoth(t, func(w *world) {
		w.start()
		w.model.Queue(modeltest.Use("cron_create", `{"name": "backup", "schedule": "0 3 * * *", "command": "echo saved >> ledger"}`), modeltest.Say("Nightly."))
		w.tg.Say(owner, "back up nightly")
		w.tg.Click(owner, w.prompt(owner, "echo saved"), "Allow once")
		w.tg.WaitFor(owner, "Nightly.")
		undo := func() {
			w.tg.Say(owner, "/undo")
			undone := len(w.tg.Find(owner, "Undone."))
			w.tg.Click(owner, w.prompt(owner, "Restore the schedule backup"), "Allow once")
			w.eventually("the undoing", func() bool { return len(w.tg.Find(owner, "Undone.")) > undone })
			w.flush()
			w.contains("the schedules", w.succeeds("cron", "list"), "echo saved", "(Local), next at")
		}

		w.model.Queue(modeltest.Use("cron_create", `{"name": "Backup", "schedule": "in 2h", "reminder": "check the disk"}`), modeltest.Say("Replaced."))
		w.tg.Say(owner, "remind me about the backup")
		prompt := w.prompt(owner, "Replace the schedule")
		w.contains("the prompt", prompt.Text, "echo saved", "check the disk")
		w.tg.Click(owner, prompt, "Allow once")
		w.tg.WaitFor(owner, "Replaced.")
		undo()

		for _, change := range []modeltest.Reply{modeltest.Use("cron_delete", `{"name": "backup"}`), modeltest.Use("cron_toggle", `{"name": "backup", "enabled": false}`)} {
			w.playTurn(owner, "change it", change)
			w.lacks("the schedules", w.succeeds("cron", "list"), "(Local), next at")
			undo()
		}
		w.tg.Say(owner, "/cron run backup") // Its consent has come back with it.
		w.waitFile(work("ledger"))
	})
}
