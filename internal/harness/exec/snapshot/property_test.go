//go:build unix

package snapshot

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// randomLine returns a shell line of n changes. The names are few, so that they collide. Many of
// the changes fail, as they would in a command that goes wrong.
func randomLine(random *rand.Rand, n int) string {
	name := func() string {
		names := []string{"a", "b", "c d", ".env", "日志"}
		path := "."
		for range 1 + random.IntN(3) {
			path += "/" + names[random.IntN(len(names))]
		}
		return `"` + path + `"`
	}
	var line strings.Builder
	for range n {
		p, q := name(), name()
		forms := []string{
			"printf %[3]d >%[1]s", "printf %[3]d >%[1]s", "printf %[3]d >>%[1]s", ": >%[1]s", "mkdir -p %[1]s", "mkdir -p %[1]s", "rm -rf %[1]s", "mv -f %[1]s %[2]s", "cp -Rp %[1]s %[2]s",
			"ln -s nowhere/%[3]d %[1]s", "ln %[1]s %[2]s", "chmod 700 %[1]s", "chmod 555 %[1]s", "chmod 751 %[1]s",
			"rm -rf %[1]s && mkdir %[1]s", "rm -rf %[1]s && printf %[3]d >%[1]s",
			// The same size and time as before.
			"test -f %[1]s && touch -r %[1]s ../time && printf %[3]d >%[1]s && touch -r ../time %[1]s",
		}
		fmt.Fprintf(&line, "("+forms[random.IntN(len(forms))]+") 2>/dev/null || true\n", p, q, 100+random.IntN(900))
	}
	return line.String()
}

func TestUndoRestoresRandomChangesExactly(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			f, random := newFixture(t), rand.New(rand.NewPCG(seed, 1))
			f.sh(randomLine(random, 40))
			f.command("earlier", randomLine(random, 5))
			before := f.tree(f.dir)
			for range 3 {
				f.command("turn", randomLine(random, 12))
			}
			after := f.tree(f.dir)
			if maps.Equal(before, after) {
				t.Fatal("the commands changed nothing")
			}
			f.undo("turn")
			f.sameTree("after undo", f.tree(f.dir), before)
			if !f.undo("turn").Empty() {
				t.Error("a second undo found more to do")
			}
			f.undo(Undone([]string{"turn"})...)
			f.sameTree("after redo", f.tree(f.dir), after)
		})
	}
}

func TestUndoSparesRandomLaterEdits(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			f, random := newFixture(t), rand.New(rand.NewPCG(seed, 2))
			f.sh(randomLine(random, 40))
			before := f.tree(f.dir)
			f.command("turn", randomLine(random, 30))
			after := f.tree(f.dir)
			f.sh(randomLine(random, 12))
			edited := f.tree(f.dir)
			f.undo("turn")

			// The user's paths stay, with the folders that hold them. All else is as before, if its folder is there.
			want := maps.Clone(before)
			for _, path := range sorted(slices.AppendSeq(slices.Collect(maps.Keys(after)), maps.Keys(edited))) {
				if edited[path] == after[path] {
					continue
				}
				want[path] = edited[path]
				for dir := filepath.Dir(path); edited[path] != "" && !strings.HasPrefix(want[dir], "d"); dir = filepath.Dir(dir) {
					want[dir] = edited[dir]
				}
			}
			for _, path := range slices.Sorted(maps.Keys(want)) {
				if path != f.dir && !strings.HasPrefix(want[filepath.Dir(path)], "d") {
					delete(want, path)
				}
			}
			f.sameTree("after undo", f.tree(f.dir), want)
		})
	}
}

// BenchmarkRepeatedSnapshot times one look at 20,000 files of which one has changed. A command takes two.
func BenchmarkRepeatedSnapshot(b *testing.B) {
	f := newFixture(b)
	for i := range 20_000 {
		dir := f.path(fmt.Sprint(i/1000, "/", i/20))
		f.must(os.MkdirAll(dir, 0o755))
		f.must(os.WriteFile(filepath.Join(dir, fmt.Sprint(i)), []byte(strings.Repeat(fmt.Sprint(i, " "), 500)), 0o644))
	}
	start := time.Now()
	step := f.begin("turn", f.dir)
	first := time.Since(start)
	f.end(step)
	var used time.Duration
	for i := 0; b.Loop(); i++ {
		f.must(os.WriteFile(f.path("changed"), fmt.Append(nil, i), 0o644))
		used -= f.cpuTime()
		step := f.begin("turn", f.dir)
		used += f.cpuTime()
		b.StopTimer()
		f.end(step)
		b.StartTimer()
	}
	b.ReportMetric(first.Seconds(), "s/first")
	b.ReportMetric(used.Seconds()/float64(b.N), "cpu-s/op")
}

func (f *fixture) cpuTime() time.Duration {
	var usage syscall.Rusage
	f.must(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
