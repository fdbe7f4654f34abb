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
		w.tg.Click(owner, w.prompt(owner, "echo saved"), "Allow")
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

		w.model.Queue(modeltest.Use("cron_delete", `{"name": "backup"}`), modeltest.Say("Gone."))
		w.tg.Say(owner, "tidy up")
		w.tg.Click(owner, w.prompt(owner, "Delete the schedule backup"), "Allow once")
		w.tg.WaitFor(owner, "Gone.")
		undo()

		w.playTurn(owner, "pause it", modeltest.Use("cron_toggle", `{"name": "backup", "enabled": false}`))
		w.contains("the schedules", w.succeeds("cron", "list"), "(Local), paused")
		undo()
		w.tg.Say(owner, "/cron run backup") // Its consent has come back with it.
		w.waitFile(work("ledger"))
	})
}

func TestAReminderIsMovedUnaskedAndNeverLostToAnotherOfItsName(t *testing.T) {
	w := onSQLite(t)
	w.start()
	for _, when := range []string{"in 1h", "in 2h"} {
		w.playTurn(owner, "remind me "+when, modeltest.Use("cron_create", map[string]string{"name": "call", "schedule": when, "reminder": "Ring the dentist"}))
	}
	w.model.Queue(modeltest.Use("cron_create", `{"name": "call", "schedule": "in 3h", "reminder": "Ring mum"}`))
	w.tg.Say(owner, "and mum")
	w.contains("the prompt", w.prompt(owner, "Replace the schedule").Text, "Ring the dentist", "Ring mum")
}
