package memory

import (
	"cmp"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/testing/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// sentence draws words by Zipf's law, so that a few are in most messages.
func sentence(words *rand.Zipf, length int) string {
	var text strings.Builder
	for range length {
		fmt.Fprintf(&text, "w%dx ", words.Uint64())
	}
	return text.String()
}

// history stores so many messages for one person, and returns a function that recalls for a new one.
func history(t testing.TB, url string, messages int) (recall func() string) {
	db, err := store.Open(t.Context(), store.Options{URL: url, SQLitePath: filepath.Join(t.TempDir(), "db"), Now: time.Now, Log: slog.New(slog.DiscardHandler)})
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	must(err)
	t.Cleanup(func() { must(db.Close()) })
	words, start := rand.NewZipf(rand.New(rand.NewPCG(1, 1)), 1.1, 10, 30_000), time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for from := 0; from < messages; from += indexBatch {
		var documents []*Document
		for n := from; n < from+indexBatch; n++ {
			documents = append(documents, &Document{
				Text: sentence(words, 20), Speaker: []string{"Ana", agentName}[n%2], At: start.Add(time.Duration(n) * 10 * time.Minute), Opens: n%20 == 0, Conversation: 1,
			})
		}
		must(db.Update(t.Context(), func(tx *store.Tx) error {
			index, err := LockIndex(tx, "ana", MessageIndex)
			return cmp.Or(err, index.Add(documents...))
		}))
	}
	k := &Service{Workspace: config.Workspace{Dir: t.TempDir()}, People: people.Directory{Config: &config.Config{Location: time.UTC}}}
	return func() string {
		e := harness.Entry{Text: "when did Ana say in January " + sentence(words, 8)}
		must(db.Update(t.Context(), func(tx *store.Tx) error {
			return k.In(tx, &store.Conversation{ID: 2, Holder: "ana"}, store.Person{ID: "ana"}).Recall(&e, nil)
		}))
		return e.Preface
	}
}

func TestBothDatabasesRecallTheSame(t *testing.T) {
	postgres, sqlite, found := history(t, pgtest.URL(t), 1_500), history(t, "", 1_500), 0
	for range 30 {
		a, b := sqlite(), postgres()
		if found += min(len(a), 1); a != b || len(a) > matchBytes+200 {
			t.Errorf("SQLite recalled %q, and PostgreSQL %q", a, b)
		}
	}
	if found < 10 {
		t.Errorf("only %d queries found anything", found)
	}
}

func BenchmarkRecall(b *testing.B) {
	for _, database := range []string{"sqlite", "postgres"} {
		for _, messages := range []int{10_000, 100_000} {
			b.Run(fmt.Sprint(database, "/", messages), func(b *testing.B) {
				url := ""
				if database == "postgres" {
					url = pgtest.URL(b)
				}
				recall := history(b, url, messages)
				var times []time.Duration
				for b.Loop() {
					began := time.Now()
					recall()
					times = append(times, time.Since(began))
				}
				slices.Sort(times)
				var held runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&held)
				b.ReportMetric(times[len(times)*95/100].Seconds()*1000, "p95-ms")
				b.ReportMetric(float64(held.HeapAlloc)/(1<<20), "heap-MB")
			})
		}
	}
}
