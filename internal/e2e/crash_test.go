//go:build unix

package e2e

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/internal/testing/pgtest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

var (
	randomKills = flag.Int("kills", 0, "how many kills each TestCrashAtRandom makes")
	killSeed    = flag.Uint64("seed", 1, "the seed that chooses them")
)

// errand is a piece of work with an approval, a subagent that needs one too and
// a reply in three parts. A second person writes twice meanwhile.
type errand struct {
	*world
	gateway *gateway
	// next starts a gateway, after each death too.
	next  func() *gateway
	kills int
	// allowed holds the commands whose button has been tapped.
	allowed map[string]bool
}

var (
	errandCommands = []string{"parent", "child"}
	errandParts    = []string{"Part one.", "Part two.", "Part three."}
)

func errandModel(r modeltest.Request) modeltest.Reply {
	opening, step := r.ByRole("user")[0].Text, len(r.ByRole("assistant"))
	switch {
	case strings.Contains(opening, "small talk"):
		return modeltest.Say("Heard " + lastLine(r.LastText("user")))
	case strings.Contains(opening, "count the beans") && step == 0:
		return bash("echo child >> ledger")
	case strings.Contains(opening, "count the beans"):
		return modeltest.Say("I counted 42.")
	case step == 0:
		return bash("echo parent >> ledger")
	case step == 1:
		return delegate("count the beans")
	case strings.Contains(r.Text("user"), "I counted 42.") || strings.Contains(r.LastText("tool"), "Outcome unknown"):
		padding := strings.Repeat(" word", 700)
		return modeltest.Say(strings.Join(errandParts, padding+"\n\n") + padding)
	}
	return modeltest.Say("On it.")
}

func lastLine(text string) string { return text[strings.LastIndex(text, "\n")+1:] }

func newErrand(t *testing.T, url string) *errand {
	e := &errand{world: newWorld(t, url).configure(`"busy_mode": "queue", "send_tool_hints": false`), allowed: map[string]bool{}}
	e.model.Script(errandModel)
	return e
}

// run sees the errand through, however often the gateway dies, and checks the promise.
func (e *errand) run() {
	e.gateway = e.next()
	e.tg.Say(owner, "do the errand")
	e.tg.Say(member, "small talk 1")
	e.tg.Say(member, "small talk 2")
	e.outlast("the errand to end", func() bool {
		e.consent()
		return len(e.tg.Find(owner, "Part three.")) > 0 && len(e.tg.Find(member, "Heard small talk 2")) > 0
	})
	e.checkActions()
	e.checkOrder(owner, errandParts...)
	e.checkOrder(member, "Heard small talk 1", "Heard small talk 2")
	for _, r := range e.model.Requests() {
		for _, text := range []string{"do the errand", "small talk 1", "small talk 2", "I counted 42."} {
			if strings.Count(r.Text("user"), text) > 1 {
				e.Errorf("the model was given %q twice:\n%s", text, r.Text("user"))
			}
		}
	}
}

// outlast starts a gateway after each death, until something holds and no work is left.
func (e *errand) outlast(what string, holds func() bool) {
	e.eventually(what, func() bool {
		select {
		case <-e.gateway.exited:
			e.kills++
			e.gateway = e.next()
		default:
		}
		return holds() && e.isAtRest()
	})
}

// consent taps the button of each new prompt, if its command has not run already.
func (e *errand) consent() {
	ledger := e.read(work("ledger"))
	for _, name := range errandCommands {
		if !e.allowed[name] && strings.Contains(ledger, name) {
			e.Fatalf("the %s's command ran without consent", name)
		}
		if prompts := e.tg.Find(owner, "echo "+name); !e.allowed[name] && len(prompts) > 0 {
			e.allowed[name] = true
			e.tg.Click(owner, prompts[0], "Allow once")
		}
	}
}

func (e *errand) isAtRest() bool {
	_, metrics := e.get("/metrics")
	return strings.Count(metrics, "ohmo_queue_depth{") == 4 && !regexp.MustCompile(`ohmo_queue_depth\S+ [1-9]`).MatchString(metrics)
}

// checkActions lets a command be missing only where the model was told that its outcome is unknown.
func (e *errand) checkActions() {
	for _, name := range errandCommands {
		runs := strings.Count(e.read(work("ledger")), name)
		excused := slices.ContainsFunc(e.model.Requests(), func(r modeltest.Request) bool {
			// The parent's first call is its command, and all later ones lead to the child's.
			isParents := r.Contains("do the errand") && len(r.ByRole("tool")) == 1
			return strings.Contains(r.LastText("tool"), "Outcome unknown") && isParents == (name == "parent")
		})
		if runs > 1 || runs == 0 && !excused {
			var results []string
			for _, r := range e.model.Requests() {
				results = append(results, r.LastText("tool"))
			}
			e.Errorf("the %s's command ran %d times; the model was told %q\n%s", name, runs, results, e.tg)
		}
	}
}

// checkOrder allows one repeat for each kill, since Telegram has no idempotency key.
func (e *errand) checkOrder(chat int64, want ...string) {
	var got []string
	for _, m := range e.tg.Messages(chat) {
		if i := slices.IndexFunc(want, func(text string) bool { return strings.HasPrefix(m.Text, text) }); i >= 0 {
			got = append(got, want[i])
		}
	}
	if len(got) > len(want)+e.kills || !slices.Equal(slices.Compact(slices.Clone(got)), want) {
		e.Errorf("after %d kills the chat shows %q, want %q", e.kills, got, want)
	}
}

// TestCrashAtEveryStep kills the gateway just before and just after each commit.
// It goes on until a whole round of runs ends before its point is reached.
func TestCrashAtEveryStep(t *testing.T) {
	pgtest.Both(t, func(t *testing.T, url string) {
		const round = 6
		for first, more := 1, true; more && !t.Failed(); first += round {
			var kills atomic.Int64
			var runs sync.WaitGroup
			for point := first; point < first+round; point++ {
				runs.Go(func() {
					t.Run(fmt.Sprint(point), func(t *testing.T) {
						e := newErrand(t, another(t, url))
						e.next = func() *gateway {
							if e.kills > 0 {
								return e.start()
							}
							return e.start(fmt.Sprint("OHMO_CRASH_AT=", point))
						}
						e.run()
						kills.Add(int64(e.kills))
					})
				})
			}
			runs.Wait()
			if more = kills.Load() > 0; !more && first < 40 {
				t.Errorf("nothing was killed from point %d on", first)
			}
		}
	})
}

// another returns a new database of the same kind.
func another(t *testing.T, url string) string {
	if url == "" {
		return ""
	}
	return pgtest.URL(t)
}

// TestCrashAtRandom kills each errand up to four times, so that recoveries are
// cut short too: at a commit, or at any moment.
func TestCrashAtRandom(t *testing.T) {
	killAtRandom(t, 16, func(e *errand, chance *rand.Rand) {
		e.next = e.doomed(chance, 4)
		e.run()
	})
}

// killAtRandom runs errands until they have had the usual number of kills, or that of -kills.
func killAtRandom(t *testing.T, usual int, run func(*errand, *rand.Rand)) {
	wanted := cmp.Or(*randomKills, usual)
	pgtest.Both(t, func(t *testing.T, url string) {
		var kills, errands atomic.Int64
		var runs sync.WaitGroup
		for range max(1, min(6, wanted/8)) {
			runs.Go(func() {
				for 2*int(kills.Load()) < wanted && !t.Failed() {
					n, skipped := errands.Add(1), false
					t.Run(fmt.Sprint(n), func(t *testing.T) {
						defer func() { skipped = t.Skipped() }()
						e := newErrand(t, another(t, url))
						run(e, rand.New(rand.NewPCG(*killSeed, uint64(n))))
						kills.Add(int64(e.kills))
					})
					if skipped {
						return
					}
				}
			})
		}
		runs.Wait()
		t.Logf("%d kills in %d errands", kills.Load(), errands.Load())
	})
}

func (e *errand) doomed(chance *rand.Rand, most int) func() *gateway {
	return func() *gateway {
		switch {
		case e.kills >= most:
			return e.start()
		case chance.IntN(2) == 0:
			return e.start(fmt.Sprint("OHMO_CRASH_AT=", 1+chance.IntN(30)))
		}
		g := e.start()
		fuse := time.AfterFunc(time.Duration(chance.IntN(2500))*time.Millisecond, func() { g.signal(syscall.SIGKILL) })
		e.Cleanup(func() { fuse.Stop() })
		return g
	}
}
