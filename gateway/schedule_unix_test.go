//go:build unix

package gateway

import (
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/schedule"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/work"
)

func idleCPU(b *testing.B) (msPerSecond float64) {
	used := func() time.Duration {
		var usage syscall.Rusage
		must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	const seconds = 15
	runtime.GC()
	before := used()
	time.Sleep(seconds * time.Second)
	return (used() - before).Seconds() * 1000 / seconds
}

// BenchmarkIdleSchedules also lets them all fall due, and fails unless each runs once.
func BenchmarkIdleSchedules(b *testing.B) {
	const count = 10_000
	var shift atomic.Int64
	clock, chat := withClock(b, newFixture(b, ""), timing{now: func() time.Time { return time.Now().Add(time.Duration(shift.Load())) }, drain: time.Second})
	without := idleCPU(b)
	must(b, clock.DB.Update(b.Context(), func(tx *store.Tx) error {
		owner, err := tx.Owner()
		must(b, err)
		for n := range count {
			target := store.Target{To: channels.Address{Channel: "direct", Chat: strconv.Itoa(n % 50)}}
			c, err := tx.ConversationAt(store.Route{Name: target.To.Chat, Actor: owner.ID}, target)
			when := work.When{Every: 24 * time.Hour, At: tx.Now().Add(time.Hour + time.Duration(n)*time.Second)}
			job := work.Job{Name: strconv.Itoa(n), When: when, Next: when.At, Kind: work.Reminder, Text: "number " + strconv.Itoa(n), Enabled: true}
			must(b, err, schedule.Save(tx, &schedule.Schedule{Job: job, Person: owner.ID, Conversation: c.ID, Target: target}))
		}
		return nil
	}))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(without, "idle-cpu-ms/s-with-none")
	b.ReportMetric(idleCPU(b), "idle-cpu-ms/s-with-10000")

	shift.Store(int64(12 * time.Hour))
	var ringers sync.WaitGroup
	for range 2 {
		ringers.Go(func() { must(b, clock.RunDue(b.Context(), schedule.AlarmJob{})) })
	}
	ringers.Wait()
	awaitIdle(b, clock.DB)
	sent, distinct := len(chat.sent), map[string]bool{}
	for range sent {
		distinct[<-chat.sent] = true
	}
	if sent != count || len(distinct) != count {
		b.Fatalf("%d reminders were sent, of %d schedules", sent, len(distinct))
	}
}
