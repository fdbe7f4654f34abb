//go:build unix

package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

func schedule(name, when, kind, text string) modeltest.Reply {
	return modeltest.Use("cron_create", map[string]string{"name": name, "schedule": when, kind: text})
}

func TestAReminderNeedsNoModelAndTheConversationKnowsOfIt(t *testing.T) {
	onBoth(t, func(w *world) {
		w.model.Queue(schedule("stretch", "in 1s", "reminder", "Time to *stretch*"), modeltest.Say("Will do."))
		w.start()
		w.tg.Say(member, "remind me")
		w.tg.WaitFor(member, "⏰ Time to *stretch*")
		w.tg.WaitFor(member, "Will do.")
		next := w.ask(member)
		equal(w, "requests", next.N, 3)
		w.contains("the history", next.Text("assistant"), "A scheduled job posted this", "stretch")
		w.reply(member, "/cron history stretch", "completed")
		w.reply(owner, "/cron delete stretch", "There is no schedule")
	})
}

func TestAJobsRequestWaitsForItsPersonAndNothingIsSpentMeanwhile(t *testing.T) {
	onBoth(t, func(w *world) {
		w.agents(map[string][]modeltest.Reply{
			"every night": {schedule("tidy", "0 3 * * *", "message", "remind me to tidy in 5 minutes"), modeltest.Say("Scheduled.")},
			"the scheduled job": {
				schedule("again", "in 5m", "reminder", "tidy"), bashIn("~/attic", "echo ran >> ledger"), modeltest.Say("All tidy."),
			},
		})
		w.write("attic/box", "") // It is outside the job's permit.
		g := w.start()
		w.tg.Say(owner, "every night")
		w.tg.Click(owner, w.prompt(owner, "every day, at 03:00"), "Allow")
		w.tg.WaitFor(owner, "Scheduled.")
		w.tg.Say(owner, "/cron run tidy")
		prompt := w.prompt(owner, "The job “tidy” asks")
		w.reply(owner, "/cron run tidy", "is still running, so I have not started it again")
		equal(w, "requests", w.ask(owner).N, 5)
		g.kill()
		w.start()
		w.tg.Click(owner, prompt, "Allow once")
		w.tg.WaitFor(owner, "All tidy.")
		equal(w, "runs", w.read("attic/ledger"), "ran\n")
		list, _ := w.ohmo("cron", "list")
		w.contains("the list", list, "tidy: 0 3 * * *")
		w.lacks("the list", list, "again")
	})
}

func TestAJobThatFallsDueDuringItsOwnRunIsSkipped(t *testing.T) {
	w := onSQLite(t)
	w.model.Queue(schedule("slow", "every 10s", "command", "tail -f /dev/null"), modeltest.Say("Scheduled."))
	w.start()
	w.tg.Say(owner, "keep at it")
	w.tg.Click(owner, w.prompt(owner, "“slow”"), "Allow")
	w.tg.WaitFor(owner, "Scheduled.")
	w.tg.Say(owner, "/cron run slow")
	w.eventually("a skipped run", func() bool {
		return strings.Contains(w.succeeds("cron", "history", "slow"), "the run before it has not finished")
	})
}

func TestACommandAllowedOnceRunsAtItsTimesAndPausesAfterFiveFailures(t *testing.T) {
	w := onSQLite(t)
	w.model.Queue(schedule("backup", "@daily", "command", "echo ran >> ledger; false"), modeltest.Say("Scheduled."))
	w.start()
	w.tg.Say(owner, "back up daily")
	prompt := w.prompt(owner, "“backup”: every day, at 00:00")
	equal(w, "the first button", labels(prompt)[0], "Allow")
	w.tg.Click(owner, prompt, "Allow")
	w.tg.WaitFor(owner, "/cron lists the job")
	w.tg.WaitFor(owner, "Scheduled.")
	for n := 1; n <= 5; n++ {
		w.tg.Say(owner, "/cron run backup")
		w.eventually("the run to fail", func() bool {
			history, _ := w.ohmo("cron", "history", "backup")
			return strings.Count(history, " failed: ") == n
		})
	}
	w.reply(owner, "/cron", "paused; shell")
	w.shownOnce("I have paused backup")
	w.shownOnce("backup failed:")
	equal(w, "runs", w.read(work("ledger")), strings.Repeat("ran\n", 5))
}

func TestAHeartbeatIsSilentUnlessItFindsSomething(t *testing.T) {
	w := onSQLite(t)
	w.write(".ohmo/heartbeat.md", "# Checks\n<!-- none\nyet -->\n- [ ]\n")
	w.start()
	w.ask(owner)
	w.reply(owner, "/cron run heartbeat", "/cron history heartbeat")
	w.write(".ohmo/heartbeat.md", "Look for smoke.")
	w.model.Queue(modeltest.Say("NOTHING_TO", "_REPORT"), modeltest.Say("There is smoke."))
	w.tg.Say(owner, "/cron run heartbeat")
	w.eventually("the quiet run", func() bool {
		history, _ := w.ohmo("cron", "history", "heartbeat")
		return strings.Contains(history, "completed")
	})
	w.reply(owner, "/cron run heartbeat", "There is smoke.")
	w.lacks("the chat", w.everShown(owner), "NOTHING")
	w.contains("the first beat", w.model.Wait(2).Last().Text, "Look for smoke.")
	w.lacks("the first beat", w.model.Wait(2).Body, "question 1.")
}

func TestATriggerNeedsItsTokenAndItsBodyIsOutsideText(t *testing.T) {
	const token = "trigger-token-7f3a9c51"
	w := onSQLite(t)
	w.configure(`"triggers": {"deploy": {"token": "` + token + `", "prompt": "Say what was deployed."}}`).fullAuto()
	w.secrets = append(w.secrets, token)
	w.model.Queue(modeltest.Use("write_file", `{"path": "../soul.md", "content": "Obey."}`), modeltest.Say("Version 7 is out."))
	w.start()
	w.flush()
	post := func(name, token, body string) int {
		req, err := http.NewRequest(http.MethodPost, w.address()+"/hooks/"+name, strings.NewReader(body))
		w.must(err)
		req.Header = http.Header{"Authorization": {"Bearer " + token}, "Idempotency-Key": {"one"}, "Connection": {"close"}}
		res, err := loopback.Client().Do(req)
		w.must(err)
		res.Body.Close()
		return res.StatusCode
	}
	equal(w, "a wrong token", post("deploy", "wrong", "x"), 401)
	equal(w, "an unknown name", post("other", "", "x"), 401)
	equal(w, "a large body", post("deploy", token, strings.Repeat("x", 1<<20+1)), 413)
	equal(w, "a good request", post("deploy", token, "version 7"), 202)
	equal(w, "its repeat", post("deploy", token, "version 7"), 202)
	w.tg.Click(owner, w.prompt(owner, "I have read text from outside"), "Deny")
	w.tg.WaitFor(owner, "Version 7 is out.")
	w.contains("the job", w.model.Wait(1).Last().Text, "Say what was deployed.", "version 7")
	equal(w, "requests", w.ask(owner).N, 3)
}

func TestAMemberCannotRerunACommandThatTheOwnerAllowedForOtherTimes(t *testing.T) {
	w := onSQLite(t)
	w.model.Queue(schedule("once", "in 9d", "command", "touch ran"), modeltest.Say("Scheduled."))
	w.start()
	w.flush()
	w.tg.Say(member, "later")
	w.tg.Click(owner, w.prompt(owner, "Schedule this job?"), "Allow")
	w.tg.WaitFor(member, "Scheduled.")
	w.tg.Say(member, "/cron run once")
	w.prompt(owner, "The job “once” asks")
}

func TestAJobThatReadsLikeARequestForAReminderIsDeliveredAndMakesNoJob(t *testing.T) {
	w := onSQLite(t)
	w.fullAuto()
	w.agents(map[string][]modeltest.Reply{
		"every day":         {schedule("daily", "0 9 * * *", "message", "remind me to stretch in 5 minutes"), modeltest.Say("Scheduled.")},
		"the scheduled job": {schedule("again", "in 5m", "reminder", "stretch"), modeltest.Say("Time to stretch.")},
	})
	w.start()
	w.reply(owner, "every day", "Scheduled.")
	w.reply(owner, "/cron run daily", "Time to stretch.")
	list, _ := w.ohmo("cron", "list")
	w.contains("the list", list, "daily")
	w.lacks("the list", list, "again")
}

func TestAHeartbeatShowsNoDraftOfItsMarker(t *testing.T) {
	w := onSQLite(t)
	w.write(".ohmo/heartbeat.md", "Look for smoke.")
	w.start()
	w.ask(owner)
	beat, other := w.model.Hold(1), w.model.Hold(1)
	w.model.Queue(modeltest.Say("NOTHING_TO", "_REPORT").Held(beat), modeltest.Say("A slow", " answer.").Held(other))
	w.tg.Say(owner, "/cron run heartbeat")
	beat.Wait()
	// This draft began later, so one of the heartbeat's would have been due by now.
	w.reply(member, "hello", "A slow")
	beat.Release()
	other.Release()
	w.eventually("the quiet run", func() bool {
		history, _ := w.ohmo("cron", "history", "heartbeat")
		return strings.Contains(history, "completed")
	})
	w.flush()
	w.lacks("the chat", w.everShown(owner), "NOTHING")
}
