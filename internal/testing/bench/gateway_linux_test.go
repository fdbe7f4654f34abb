package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

const (
	replies = 200
	// pace keeps within Telegram's limits, which would otherwise be what is measured.
	pace  = 60 * time.Millisecond
	chats = 25
)

// BenchmarkGateway has a model that answers at once, so the times are the gateway's
// own and those of the two stand-ins.
func BenchmarkGateway(b *testing.B) {
	gateway := startProcess(b, buildOhmo(b))
	chat, model := gateway.chat, gateway.model
	model.Script(func(r modeltest.Request) modeltest.Reply { return modeltest.Say(fmt.Sprint("Answer ", r.N, ".")) })
	exchange := func(n int) time.Duration {
		began := time.Now()
		chat.Say(int64(1+n%chats), fmt.Sprint("Question ", n))
		chat.WaitFor(int64(1+n%chats), fmt.Sprint("Answer ", n+1, "."))
		return time.Since(began)
	}
	exchange(0)
	time.Sleep(2 * time.Second)
	const idleSeconds = 10
	wakeUps := func() float64 { return counter(b, gateway.pid, "task/*/status", "voluntary_ctxt_switches") }
	written := func() float64 { return counter(b, gateway.pid, "io", "write_bytes") }
	wokeBefore := wakeUps()
	time.Sleep(idleSeconds * time.Second)
	b.ReportMetric((wakeUps()-wokeBefore)/idleSeconds, "idle-wakeups/s")
	idle, before := usage(b, gateway.pid)
	wroteBefore := written()
	var times []time.Duration
	for n := range replies {
		time.Sleep(pace)
		times = append(times, exchange(n+1))
	}
	_, after := usage(b, gateway.pid)
	slices.Sort(times)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(idle, "idle-MB")
	b.ReportMetric(times[replies/2].Seconds()*1000, "reply-p50-ms")
	b.ReportMetric(times[replies*95/100].Seconds()*1000, "reply-p95-ms")
	b.ReportMetric((after-before)/replies, "cpu-ms/turn")
	b.ReportMetric((written()-wroteBefore)/replies/1000, "written-KB/turn")
	b.ReportMetric(float64(len(model.Wait(1).Body))/1000, "prompt-KB")
}

func usage(b *testing.B, pid int) (residentMB, cpuMillis float64) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		b.Fatal(err)
	}
	field := func(n int) float64 {
		value, _ := strconv.ParseFloat(strings.Fields(string(stat))[n-1], 64)
		return value
	}
	const millisPerTick = 10
	return field(24) * float64(os.Getpagesize()) / (1 << 20), (field(14) + field(15)) * millisPerTick
}

// counter sums the lines with a name in those of a process's files in /proc that match a pattern.
func counter(b *testing.B, pid int, pattern, name string) (sum float64) {
	files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/%s", pid, pattern))
	found := false
	for _, file := range files {
		text, _ := os.ReadFile(file) // A thread may have ended.
		for line := range strings.Lines(string(text)) {
			if rest, ok := strings.CutPrefix(line, name+":"); ok {
				value, err := strconv.ParseFloat(strings.TrimSpace(rest), 64)
				sum, found = sum+value, err == nil
			}
		}
	}
	if !found {
		b.Fatalf("/proc/%d/%s has no %s", pid, pattern, name)
	}
	return sum
}
