//go:build unix

package e2e

import (
	"testing"
)

func assistantCalendar(t *testing.T) {
	onBoth(t, func(w *world) {
		w.configure(`"timezone": "Asia/Shanghai"`)
		server := w.withCalendar()
		server.Put("standup", "SUMMARY:Standup\nDTSTART:20900102T010000Z\nDURATION:PT1H\nRRULE:FREQ=DAILY;COUNT=3")
		g := w.start()
		const tuesday = `"from": "2090-01-03", "to": "2090-01-03"}`
		w.contains("free time", w.called(owner, "calendar", `{"action": "free", `+tuesday), "Tue 2090-01-03: 10:00–18:00")

		result := w.startCall(owner, "calendar", `{"action": "create", "title": "Planning", "start": "2090-01-03T10:00", "location": "Room 2"}`)
		prompt := w.prompt(owner, "Add this event?")
		w.contains("the prompt", prompt.Text, "Planning", "Tue 2090-01-03 10:00–11:00 (Asia/Shanghai)", "Room 2", "Personal")
		equal(w, "events before consent", server.Count(), 1)
		w.flush()
		g.kill()
		g = w.start()
		w.tg.Click(owner, prompt, "Allow once")
		w.contains("the result", result(), "Done")
		equal(w, "events", server.Count(), 2)
		w.flush()
		g.kill()
		w.start()
		w.agree("/undo", "Delete the event “Planning”, Tue 2090-01-03 10:00–11:00")
		w.tg.WaitFor(owner, "Undone.")
		equal(w, "events after /undo", server.Count(), 1)

		id := w.firstMatch(eventID, w.called(owner, "calendar", `{"action": "agenda", `+tuesday))
		result = w.startCall(owner, "calendar", `{"action": "cancel", "id": "`+id+`"}`)
		w.tg.Click(owner, w.prompt(owner, "Only this time"), "Allow once")
		result()
		w.contains("the calendar", server.Export(), "EXDATE:20900103T010000Z")
		server.Put("standup", "SUMMARY:Renamed\nDTSTART:20900102T010000Z")
		w.reply(owner, "/undo", "the event has changed since")
		w.contains("the calendar", server.Export(), "Renamed")

		// What it takes to undo a change is erased with the words in it.
		w.must(w.command("memory", "forget", "Standup", "--yes").Run())
		w.lacks("/undo", w.reply(owner, "/undo", "nothing that I can undo"), "Standup")
	})
}
