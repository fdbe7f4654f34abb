package gateway

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/ledger"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/schedule"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

// from returns a clock that runs on from a time.
func from(t testing.TB, start string) timing {
	at, err := time.Parse(time.RFC3339, start)
	if err != nil {
		t.Fatal(err)
	}
	shift := time.Until(at)
	return timing{now: func() time.Time { return time.Now().Add(shift) }, approvalLifetime: time.Hour, drain: 5 * time.Second}
}

func reminder(name, when string) modeltest.Call {
	return modeltest.Calling("cron_create", map[string]string{"name": name, "schedule": when, "reminder": "ring " + name})
}

func TestAReminderComesAtItsPersonsTime(t *testing.T) {
	onBoth(t, func(t *testing.T, f fixture) {
		f.model.Queue(modeltest.Reply{Calls: []modeltest.Call{reminder("tea", "07:15")}}, modeltest.Say("Will do."))
		stop := f.start(t, from(t, "2031-03-01T20:00:00Z"))
		f.tg.Say(owner, "/timezone Asia/Kolkata")
		f.tg.Say(owner, "remind me at 07:15")
		f.tg.WaitFor(owner, "Will do.")
		stop()
		if result := f.model.Wait(2).Last().Text; !strings.Contains(result, "next run Sun 2031-03-02 07:15 IST") {
			t.Errorf("the confirmation is %q", result)
		}
		clock := from(t, "2031-03-02T01:44:58Z")
		f.start(t, clock)
		if text, at := f.tg.WaitFor(owner, "ring tea").Text, clock.now().UTC().Format("15:04"); at < "01:45" || strings.Contains(text, "Late") {
			t.Errorf("%q came at %s", text, at)
		}
	})
}

func TestAfterTwoDaysDownEachJobIsMadeUpOnceAndMarkedLate(t *testing.T) {
	onBoth(t, func(t *testing.T, f fixture) {
		f.model.Queue(modeltest.Reply{Calls: []modeltest.Call{reminder("hourly", "0 * * * *"), reminder("nightly", "0 20 * * *")}}, modeltest.Say("Will do."))
		stop := f.start(t, from(t, "2031-03-01T10:10:00Z"))
		f.tg.Say(owner, "/timezone UTC")
		f.tg.Say(owner, "remind me")
		f.tg.WaitFor(owner, "Will do.")
		stop()
		f.start(t, from(t, "2031-03-03T10:10:00Z"))
		f.tg.WaitFor(owner, "ring nightly\n\n(Late: this was due at 2031-03-01 20:00.)")
		f.tg.Say(owner, "/cron")
		list := f.tg.WaitFor(owner, "next at 2031-03-03 20:00").Text
		if n := len(f.tg.Find(owner, "⏰")); n != 2 || !strings.Contains(list, "next at 2031-03-03 11:00") {
			t.Errorf("%d reminders came, and the list is %q", n, list)
		}
	})
}

// withClock runs a gateway on a direct chat, and returns its schedules' clock.
func withClock(t testing.TB, f fixture, s timing) (*schedule.Scheduler, directChat) {
	chat := directChat{make(chan channels.Receiver, 1), make(chan string, 20_000)}
	f.start(t, s, chat)
	return (<-chat.listening).(*receiver).gateway.features.Scheduler, chat
}

func TestIdleHeartbeatsStaySmallAndRefusalsPauseThemWithOneNotice(t *testing.T) {
	f, hours := newFixture(t, ""), atomic.Int64{}
	start := time.Date(2031, 3, 1, 0, 0, 0, 0, time.UTC)
	must(t, os.MkdirAll(f.workspace.Dir, 0o700), os.WriteFile(filepath.Join(f.workspace.Dir, "heartbeat.md"), []byte("Look around."), 0o600),
		f.workspace.Set(map[string]string{"heartbeat.every": "6h", "heartbeat.quiet_hours": "22:00-05:00", "timezone": "UTC"}))
	f.model.Script(func(r modeltest.Request) modeltest.Reply {
		if r.N > 30 {
			return modeltest.Fail(401, "invalid_api_key", "No.")
		}
		return modeltest.Say("NOTHING_TO_REPORT")
	})
	clock, chat := withClock(t, f, timing{now: func() time.Time { return start.Add(time.Duration(hours.Load()) * time.Hour) }, drain: time.Second})
	for hours.Add(6) <= 14*24 {
		must(t, clock.RunDue(t.Context(), schedule.AlarmJob{}))
		awaitIdle(t, clock.DB)
	}
	requests := f.model.Requests()
	if len(requests) != 35 || len(requests[34].Body) != len(requests[0].Body) {
		t.Errorf("%d requests, the last of %d bytes", len(requests), len(requests[len(requests)-1].Body))
	}
	spent, err := ledger.SpendSince(clock.DB.Read(t.Context()), "")
	if must(t, err); ledger.Total(spent, "", "").Calls != 30 || spent[0].Purpose != "job" {
		t.Errorf("the accounts hold %+v", spent)
	}
	if notice := <-chat.sent; !strings.Contains(notice, "I have paused **heartbeat**") || len(chat.sent) > 0 {
		t.Errorf("the owner was told %q, and %d things more", notice, len(chat.sent))
	}
}

func TestAHeartbeatFileThatIsNotTextIsReportedOnceAndNotRun(t *testing.T) {
	f, hours := newFixture(t, ""), atomic.Int64{}
	must(t, os.MkdirAll(f.workspace.Dir, 0o700), os.WriteFile(filepath.Join(f.workspace.Dir, "heartbeat.md"), []byte("Check the caf\xe9."), 0o600))
	clock, chat := withClock(t, f, timing{now: func() time.Time { return time.Now().Add(time.Duration(hours.Load()) * time.Hour) }, drain: time.Second})
	for hours.Add(1) <= 3 {
		must(t, clock.RunDue(t.Context(), schedule.AlarmJob{}))
		awaitIdle(t, clock.DB)
	}
	if notice := <-chat.sent; !strings.Contains(notice, "line 1 is not UTF-8") || len(chat.sent) > 0 || len(f.model.Requests()) > 0 {
		t.Errorf("the owner was told %q, and %d things more", notice, len(chat.sent))
	}
}

func must(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// awaitIdle polls, since a silent job gives no signal.
func awaitIdle(t testing.TB, db *store.DB) {
	for ; ; time.Sleep(2 * time.Millisecond) {
		backlog, err := db.Read(t.Context()).Backlog()
		if must(t, err); backlog == (store.Backlog{Parked: backlog.Parked}) {
			return
		}
	}
}

func TestDailyJobsFireOnceAtTheirWallClockTimeAsTheClocksGoBack(t *testing.T) {
	f, minutes := newFixture(t, ""), atomic.Int64{}
	start := time.Date(2031, 11, 2, 6, 0, 0, 0, time.UTC) // midnight in Denver, where 01:00 to 02:00 comes twice
	now := func() time.Time { return start.Add(time.Duration(minutes.Load()) * time.Minute) }
	t.Setenv("OHMO_TIMEZONE", "America/Denver")
	f.model.Queue(modeltest.Reply{Calls: []modeltest.Call{reminder("night", "30 1 * * *"), reminder("morning", "0 9 * * *")}}, modeltest.Say("Will do."))
	first := directChat{make(chan channels.Receiver, 1), make(chan string, 10)}
	stop := f.start(t, from(t, start.Format(time.RFC3339)), first)
	must(t, (<-first.listening).Message(t.Context(), channels.Message{
		Key: "1", Text: "remind me", From: channels.Sender{ID: "1001"}, In: channels.Address{Channel: first.Name(), Chat: "1001"},
	}))
	for sent := ""; !strings.Contains(sent, "Will do."); {
		sent = <-first.sent
	}
	stop()

	clock, chat := withClock(t, f, timing{now: now, drain: time.Second})
	var fired []string
	for minutes.Add(30) < 25*60 {
		must(t, clock.RunDue(t.Context(), schedule.AlarmJob{}))
		for awaitIdle(t, clock.DB); len(chat.sent) > 0; {
			if text := <-chat.sent; strings.Contains(text, "⏰") {
				fired = append(fired, now().Format("15:04 ")+text)
			}
		}
	}
	if got := strings.Join(fired, ", "); got != "07:30 ⏰ ring night, 16:00 ⏰ ring morning" {
		t.Errorf("in UTC, the jobs fired at %s", got)
	}
}

func TestThePromptHoldsAcrossMidnightAndTheDateMovesOn(t *testing.T) {
	f, minutes := newFixture(t, ""), atomic.Int64{}
	t.Setenv("OHMO_TIMEZONE", "UTC")
	now := func() time.Time { return time.Date(2031, 3, 1, 23, 55+int(minutes.Load()), 0, 0, time.UTC) }
	chat := directChat{make(chan channels.Receiver, 1), make(chan string, 2)}
	f.start(t, timing{now: now, drain: time.Second}, chat)
	gateway := <-chat.listening
	for i, date := range []string{"2031-03-01", "2031-03-02"} {
		must(t, gateway.Message(t.Context(), channels.Message{
			Key: date, Text: "what day is it?", From: channels.Sender{ID: "1001"}, In: channels.Address{Channel: chat.Name(), Chat: "1001"},
		}))
		<-chat.sent
		if text := f.model.Wait(i + 1).Last().Text; !strings.Contains(text, date) {
			t.Errorf("on %s the model read %q", date, text)
		}
		minutes.Add(10)
	}
	if !f.model.Wait(2).Continues(f.model.Wait(1)) {
		t.Error("the second request does not start with the bytes of the first")
	}
}
