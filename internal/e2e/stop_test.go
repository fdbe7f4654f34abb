//go:build unix

package e2e

import (
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

func background(description, command string) modeltest.Reply {
	return modeltest.Use("task_create", map[string]string{"description": description, "command": command})
}

func TestStopSparesEarlierTasksAndKeepsWhatWasWritten(t *testing.T) {
	onBoth(t, func(w *world) {
		w.fullAuto()
		hold := w.model.Hold(1)
		w.model.Queue(background("dev server", notePID("server")+"; sleep 300"), modeltest.Say("Serving."),
			background("crawler", notePID("crawler")+"; sleep 300"), modeltest.Say("Step one is to", " wait.").Held(hold))
		w.start()
		w.reply(owner, "start the server", "Serving.")
		w.tg.Say(owner, "explain slowly")
		w.tg.WaitFor(owner, "Step one is to")
		w.waitFile(work("server"))
		w.waitFile(work("crawler"))

		w.contains("the notice", w.reply(owner, "/stop", "Stopped."), "crawler. Still running", "dev server", "/stop all")
		w.waitGone(work("crawler"))
		w.shownOnce("Step one is to")
		w.contains("the history", w.ask(owner).Text("assistant"), "Step one is to")
		w.reply(owner, "/tasks", "dev server (shell, running)")

		w.reply(owner, "/stop", "Stopped. Tasks ended")
		w.waitGone(work("server"))
	})
}

func TestStopAllEndsTheTurnAndEveryTask(t *testing.T) {
	w := onSQLite(t)
	w.fullAuto()
	w.model.Queue(background("dev server", notePID("server")+"; sleep 300"), modeltest.Say("Serving."), bash(notePID("mine")+"; sleep 300"))
	w.start()
	w.reply(owner, "start the server", "Serving.")
	w.tg.Say(owner, "wait")
	w.waitFile(work("server"))
	w.waitFile(work("mine"))
	w.lacks("the notice", w.reply(owner, "/stop all", "Stopped."), "Still running")
	w.waitGone(work("server"))
	w.waitGone(work("mine"))
}
