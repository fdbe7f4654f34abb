package gateway

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/schedule"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

func hear(t *testing.T, r channels.Receiver, text string) {
	t.Helper()
	must(t, r.Message(t.Context(), channels.Message{Key: text, Text: text, From: channels.Sender{ID: "1001"}, In: channels.Address{Channel: "direct", Chat: "1001"}}))
}

// wakeSleepers brings forward the next try of every turn that waits for the model, and reports whether any is unfinished.
func wakeSleepers(t *testing.T, db *store.DB) (unfinished bool) {
	must(t, db.Update(t.Context(), func(tx *store.Tx) error {
		busy, err := tx.AllBusy()
		unfinished = len(busy) > 0
		for _, id := range busy {
			if c, lockErr := tx.Conversation(id); lockErr == nil && c.State == store.Asleep {
				err = errors.Join(err, tx.Wake(c), tx.Save(c))
			}
		}
		return err
	}))
	return unfinished
}

func TestOutagesOfADayEndTurnsAndNeverPauseAJob(t *testing.T) {
	onBoth(t, func(t *testing.T, f fixture) {
		var hours atomic.Int64
		var back atomic.Bool
		start := time.Now()
		f.model.Queue(modeltest.Use("cron_create", `{"name": "digest", "schedule": "every 1h", "message": "Sum up."}`), modeltest.Say("Will do."))
		f.model.Script(func(modeltest.Request) modeltest.Reply {
			if back.Load() {
				return modeltest.Say("The digest.")
			}
			return modeltest.RateLimit(120) // Too long for the quick tries.
		})
		must(t, os.MkdirAll(f.workspace.Dir, 0o700), f.workspace.Set(map[string]string{"permission_mode": "full_auto"}))
		chat := directChat{make(chan channels.Receiver, 1), make(chan string, 100)}
		f.start(t, timing{now: func() time.Time { return start.Add(time.Duration(hours.Load()) * time.Hour) }, drain: time.Second}, chat)
		r := <-chat.listening
		clock := r.(*receiver).gateway.features.Scheduler
		expect := func(text string) {
			t.Helper()
			if said := <-chat.sent; !strings.Contains(said, text) {
				t.Fatalf("the owner was told %q, want %q", said, text)
			}
		}
		passADay := func() {
			for wakeSleepers(t, clock.DB) {
				hours.Add(1)
				time.Sleep(2 * time.Millisecond) // A silent job gives no signal.
			}
		}
		hear(t, r, "every hour, sum up")
		expect("Will do.")
		for range 6 {
			hours.Add(1)
			must(t, clock.RunDue(t.Context(), schedule.AlarmJob{}))
			expect("The result of **digest** will follow")
			passADay()
			expect("has not come back within a day")
		}
		hear(t, r, "hello")
		expect("Your answer will follow")
		passADay()
		expect("has not come back within a day")

		back.Store(true)
		must(t, clock.RunDue(t.Context(), schedule.AlarmJob{}))
		expect("The digest.")
	})
}

func TestAMessageIsAcceptedThoughItsTurnCannotBeginAtOnce(t *testing.T) {
	f := newFixture(t, "")
	chat := directChat{make(chan channels.Receiver, 1), make(chan string, 100)}
	f.start(t, timing{now: time.Now, drain: time.Second}, chat)
	r := <-chat.listening
	var tries atomic.Int32
	hooks := &r.(*receiver).gateway.registry.Turn
	hooks.Read = append(hooks.Read, func(*store.Tx, *store.Conversation, store.Person, *store.Item) error {
		if tries.Add(1) <= 2 {
			panic("broken")
		}
		return nil
	})
	hear(t, r, "hello")
	if said := <-chat.sent; said != "OK." || tries.Load() != 3 {
		t.Errorf("after %d tries, the chat was told %q", tries.Load(), said)
	}
}

// faultyChat never takes a file, and crashes on one word.
type faultyChat struct{ directChat }

func (faultyChat) SendFile(context.Context, channels.Outgoing, channels.File) (string, error) {
	return "", errors.New("504 Gateway Timeout")
}

func (c faultyChat) Split(markdown string) []channels.Part {
	if strings.Contains(markdown, "poison") {
		panic("out of range")
	}
	return c.directChat.Split(markdown)
}

func TestAStuckFileIsGivenUpAndACrashInSendingIsReported(t *testing.T) {
	onBoth(t, func(t *testing.T, f fixture) {
		file := filepath.Join(t.TempDir(), "report.pdf")
		must(t, os.WriteFile(file, []byte("%PDF"), 0o600))
		f.model.Queue(modeltest.Use("send_file", map[string]string{"path": file}), modeltest.Say("Here it is."), modeltest.Say("poison"))
		chat := faultyChat{directChat{make(chan channels.Receiver, 1), make(chan string, 100)}}
		f.start(t, timing{now: time.Now, drain: time.Second, firstRetry: time.Nanosecond}, chat)
		r := <-chat.listening
		hear(t, r, "send the report")
		awaitIdle(t, r.(*receiver).gateway.db)
		hear(t, r, "more")
		awaitIdle(t, r.(*receiver).gateway.db)
		var said string
		for len(chat.sent) > 0 {
			said += <-chat.sent + "\n"
		}
		for _, want := range []string{"Here it is.", "is not getting through", "`report.pdf`, and have given up: `504", "could not be sent: `sending it crashed"} {
			if strings.Count(said, want) != 1 {
				t.Errorf("the chat does not hold %q once:\n%s", want, said)
			}
		}
	})
}

func TestATurnAtTheDaysBudgetGoesOnAtMidnight(t *testing.T) {
	f := newFixture(t, "")
	t.Setenv("OHMO_TIMEZONE", "UTC")
	must(t, os.MkdirAll(f.workspace.Dir, 0o700), f.workspace.Set(map[string]string{"budget.daily_tokens": "10"}))
	f.model.Queue(modeltest.Say("First."), modeltest.Say("Second."))
	var late atomic.Bool // The clock stands two seconds before midnight until the turn is held.
	f.start(t, timing{approvalLifetime: time.Hour, drain: time.Second, now: func() time.Time {
		if late.Load() {
			return time.Date(2031, 3, 2, 0, 0, 1, 0, time.UTC)
		}
		return time.Date(2031, 3, 1, 23, 59, 58, 0, time.UTC)
	}})
	f.tg.Say(owner, "one")
	f.tg.WaitFor(owner, "First.")
	f.tg.Say(owner, "two")
	f.tg.WaitFor(owner, "The budget is used up")
	late.Store(true)
	f.tg.WaitFor(owner, "Second.")
}
