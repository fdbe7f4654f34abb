//go:build unix

package e2e

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/pgtest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

const (
	crowd, waves = 100, 20
	firstInCrowd = 10_000
)

// TestReplicas sends 2,000 messages through three replicas, in waves. Each wave
// also has an approved command, and most meet with some trouble.
func TestReplicas(t *testing.T) {
	t.Parallel()
	cluster := pgtest.New(t)
	w := newWorld(t, cluster.NewDatabase(t))
	w.write(".ohmo/gateway.json", fmt.Sprintf(`{"owner": ["telegram:%d"], "channel_configs": {"telegram": {"allow_from": ["*"]}},
		"busy_mode": "queue", "send_progress": false, "send_tool_hints": false}`, owner))
	w.model.Script(func(r modeltest.Request) modeltest.Reply {
		switch said := lastLine(r.LastText("user")); {
		case r.Last().Role == "tool":
			return modeltest.Say("Finished " + said + ".")
		case strings.HasPrefix(said, "job"):
			return bash("echo " + said + " >> ledger; sleep 0.2")
		default:
			return modeltest.Say(said)
		}
	})
	f := &fleet{world: w, replicas: []*gateway{w.start(), w.start(), w.start()}}
	troubles := map[int]func(){
		2: func() { f.kill(f.receiving()) },
		4: func() { f.kill((f.receiving() + 1) % 3) },
		6: func() { f.freeze(f.receiving()) },
		9: func() {
			for i := range f.replicas {
				f.replace(i, (*gateway).stop)
			}
		},
		12: func() {
			cluster.Stop()
			w.waitRoute("/readyz", 503, `"database":false`)
			w.must(cluster.Start())
		},
		15: func() { f.freeze((f.receiving() + 1) % 3) },
		17: func() { f.kill(f.receiving()) },
	}

	for wave := range waves {
		job := fmt.Sprintf("job-%02d", wave)
		w.tg.Say(owner, job)
		prompt := w.prompt(owner, job)
		w.lacks("the ledger before consent", w.read(work("ledger")), job)
		for person := range int64(crowd) {
			if w.tg.Say(firstInCrowd+person, strconv.Itoa(wave)); person == crowd/2 {
				w.tg.Click(owner, prompt, "Allow once")
				w.tg.Click(owner, prompt, "Allow once")
			}
		}
		if trouble := troubles[wave]; trouble != nil {
			w.tg.WaitFor(firstInCrowd, strconv.Itoa(wave))
			trouble()
		}
		w.tg.WaitFor(owner, "Finished "+job)
	}

	var want []string
	for wave := range waves {
		want = append(want, strconv.Itoa(wave))
		job := fmt.Sprintf("job-%02d", wave)
		ended := w.model.WaitFor(func(r modeltest.Request) bool {
			return r.Last().Role == "tool" && strings.HasSuffix(r.LastText("user"), job)
		})
		if runs := strings.Count(w.read(work("ledger")), job); runs > 1 || runs == 0 && !strings.Contains(ended.Last().Text, "Outcome unknown") {
			t.Errorf("%s ran %d times", job, runs)
		}
	}
	repeats := 0
	for person := range int64(crowd) {
		w.tg.WaitFor(firstInCrowd+person, want[waves-1])
		var sent []string
		for _, m := range w.tg.Messages(firstInCrowd + person) {
			sent = append(sent, m.Text)
		}
		// Telegram cannot tell whether a send that was cut off arrived. A chat has one
		// send under way at a time, so each kill can repeat one answer in it.
		got := slices.Compact(slices.Clone(sent))
		if repeats += len(sent) - len(got); len(sent)-len(got) > f.kills {
			t.Errorf("after %d kills, person %d was answered %v", f.kills, person, sent)
		}
		if !slices.Equal(got, want) {
			t.Errorf("person %d was answered %v", person, got)
		}
	}
	for _, r := range w.model.Requests() {
		if said := r.ByRole("user"); !r.Contains("job-") && lastLine(r.Last().Text) != strconv.Itoa(len(said)-1) {
			t.Errorf("a transcript has a gap or a repeat:\n%s", r.Text("user"))
		}
	}
	t.Logf("%d answers were sent twice in %d kills", repeats, f.kills)
}

type fleet struct {
	*world
	replicas []*gateway
	// kills counts the replicas that were killed, or frozen until they were taken for dead.
	kills int
}

// receiving waits until one replica listens to Telegram, and returns its index.
func (f *fleet) receiving() (index int) {
	f.eventually("a replica to receive", func() bool {
		index = slices.IndexFunc(f.replicas, func(g *gateway) bool {
			log := g.output()
			return strings.LastIndex(log, "channel connected") > strings.LastIndex(log, "channel standby")
		})
		return index >= 0
	})
	return index
}

func (f *fleet) replace(i int, end func(*gateway)) {
	end(f.replicas[i])
	f.replicas[i] = f.start()
	f.replicas[i].waitOutput(`msg="channel `)
}

func (f *fleet) kill(i int) {
	f.kills++
	f.replace(i, (*gateway).kill)
}

// freeze stops a replica until the others have given it up for dead, and wakes it.
func (f *fleet) freeze(i int) {
	takeovers := func() (n int) {
		for _, g := range f.replicas {
			n += strings.Count(g.output(), "a replica has gone silent")
		}
		return n
	}
	before := takeovers()
	f.kills++
	f.replicas[i].signal(syscall.SIGSTOP)
	f.eventually("a takeover", func() bool { return takeovers() > before })
	f.replicas[i].signal(syscall.SIGCONT)
}
