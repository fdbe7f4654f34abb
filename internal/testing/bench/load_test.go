package bench

import (
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
)

// BenchmarkActiveConversations has the model answer nobody until all have reached it.
func BenchmarkActiveConversations(b *testing.B) {
	const people = 2_000
	l := newLoad(b)
	var arriving, talking sync.WaitGroup
	release := make(chan struct{})
	arriving.Add(people)
	l.asked = func() {
		arriving.Done()
		<-release
	}
	before, began := held(), time.Now()
	talking.Go(func() { spread(people, people, func(i int) { l.turn(strconv.Itoa(10+i), "Hello.") }) })
	arriving.Wait()
	b.ReportMetric(time.Since(began).Seconds(), "s-to-model")
	b.ReportMetric((held()-before)*1024/people, "KB/conversation")
	began = time.Now()
	close(release)
	talking.Wait()
	b.ReportMetric(time.Since(began).Seconds(), "s-to-answer")
}

func BenchmarkOpenApprovals(b *testing.B) {
	const approvals = 10_000
	l := newLoad(b)
	atRest := func(when string) {
		l.model.CloseClientConnections()
		time.Sleep(2 * time.Second)
		b.ReportMetric(float64(runtime.NumGoroutine()), "goroutines-"+when)
		b.ReportMetric(held(), "MB-"+when)
	}
	l.turn(owner, "Hello.")
	atRest("before")
	var oldest string
	spread(approvals, 16, func(i int) {
		prompt := l.exchange(owner, strconv.Itoa(i), wantsACommand)
		if len(prompt.Buttons) == 0 {
			b.Errorf("there is no prompt, but %q", prompt.Part.Plain)
		} else if i == 0 {
			oldest = prompt.Buttons[0][0].Data
		}
	})
	atRest("after")
	if toast, err := l.receiver.Click(b.Context(), channels.Click{From: channels.Sender{ID: owner}, Data: oldest}); toast != "Allowed." {
		b.Errorf("the oldest prompt answered %q, %v", toast, err)
	}
}

func BenchmarkHeap(b *testing.B) {
	const turns, stretch, people = 100_000, 10_000, 1_000
	l := newLoad(b)
	var sizes []float64
	began := time.Now()
	for range turns / stretch {
		spread(stretch, 20, func(i int) { l.turn(strconv.Itoa(10+i%people), fmt.Sprint("Tell me about number ", i, ".")) })
		sizes = append(sizes, held())
	}
	b.ReportMetric(turns/time.Since(began).Seconds(), "turns/s")
	b.ReportMetric(sizes[0], "MB-at-10000")
	b.ReportMetric(sizes[len(sizes)-1], "MB-at-100000")
	b.ReportMetric(slices.Max(sizes), "MB-most")
}

// BenchmarkHistory averages over 400 turns, which span several summaries.
func BenchmarkHistory(b *testing.B) {
	const span = 400
	l := newLoad(b, "OPENHARNESS_CONTEXT_WINDOW_TOKENS=32000")
	done := 0
	talk := func(until int) {
		for ; done < until; done++ {
			l.turn(owner, fmt.Sprint("Number ", done, ", please. ", strings.Repeat("And so on. ", 40)))
		}
	}
	for _, around := range []int{500, 5_000} {
		talk(around - span/2)
		began := time.Now()
		talk(around + span/2)
		b.ReportMetric(time.Since(began).Seconds()*1000/span, fmt.Sprint("ms/turn-at-", around))
	}
}
