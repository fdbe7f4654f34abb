package store

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/jobs"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/testing/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

var chat = Target{To: channels.Address{Channel: "test", Chat: "1"}}

func options(t *testing.T, url string) Options {
	return Options{URL: url, SQLitePath: filepath.Join(t.TempDir(), "odd name?#.db"), Now: time.Now, Log: slog.New(slog.DiscardHandler)}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func onBoth(t *testing.T, test func(t *testing.T, db *DB)) {
	pgtest.Both(t, func(t *testing.T, url string) {
		db, err := Open(t.Context(), options(t, url))
		must(t, err)
		t.Cleanup(func() { must(t, db.Close()) })
		test(t, db)
	})
}

// accept puts text in the inbox of the one conversation that these tests use.
func accept(ctx context.Context, db *DB, text string) error {
	return db.Update(ctx, func(tx *Tx) error {
		if err := tx.Exec(`INSERT INTO people (id, name, created_at) VALUES ('p', '', 0) ON CONFLICT DO NOTHING`); err != nil {
			return err
		}
		c, err := tx.ConversationAt(Route{Name: "route", Actor: "p"}, chat)
		if err != nil {
			return err
		}
		return errors.Join(tx.Accept(c, Item{Entries: []harness.Entry{{Text: text}}}), tx.Save(c))
	})
}

type handlers struct {
	Turn     func(context.Context, TurnJob) error
	Delivery func(context.Context, DeliveryJob) error
	Expiry   func(context.Context, ExpiryJob) error
}

func startWorking(t *testing.T, db *DB, replica string, h handlers) *jobs.Workers {
	must(t, db.Update(t.Context(), func(tx *Tx) error { return tx.Beat(replica) }))
	workers := jobs.NewWorkers(db.jobs, db.log)
	jobs.Handle(workers, h.Turn)
	jobs.Handle(workers, h.Delivery)
	jobs.Handle(workers, h.Expiry)
	workers.Start(t.Context(), replica)
	t.Cleanup(func() { must(t, workers.Stop(t.Context())) })
	return workers
}

func TestConcurrentMessagesAreEachTakenOnceAndInOrder(t *testing.T) {
	onBoth(t, func(t *testing.T, db *DB) {
		const senders, each = "abcd", 25
		taken := make(chan string, 2*len(senders)*each)
		takeOne := func(ctx context.Context, job TurnJob) error {
			return db.Update(ctx, func(tx *Tx) error {
				c, err := tx.Own(job)
				if err != nil {
					return err
				}
				waiting, err := tx.Inbox(c.ID)
				if err != nil {
					return err
				}
				taken <- waiting[0].Entries[0].Text
				return errors.Join(tx.Remove(waiting[0]), tx.EndTurn(c), tx.Save(c))
			})
		}
		startWorking(t, db, "one", handlers{Turn: takeOne})
		var sending sync.WaitGroup
		for _, sender := range senders {
			sending.Go(func() {
				for n := range each {
					if err := accept(t.Context(), db, strings.Repeat(string(sender), n+1)); err != nil {
						t.Error(err)
					}
				}
			})
		}
		sending.Wait()
		counts := map[byte]int{}
		for range len(senders) * each {
			text := <-taken
			if counts[text[0]]++; counts[text[0]] != len(text) {
				t.Fatalf("message %d of sender %c came as number %d", len(text), text[0], counts[text[0]])
			}
		}
	})
}

// With polling out of the way, nothing else can start the later jobs.
func TestTheWakeUpAloneStartsAJob(t *testing.T) {
	onBoth(t, func(t *testing.T, db *DB) {
		db.jobs.PollEvery = time.Hour
		started := make(chan string)
		startWorking(t, db, "one", handlers{Expiry: func(_ context.Context, job ExpiryJob) error {
			started <- job.Approval
			return nil
		}})
		for _, name := range []string{"first", "second", "third"} {
			must(t, db.Update(t.Context(), func(tx *Tx) error { return tx.Enqueue(ExpiryJob{Approval: name}, 0) }))
			if got := <-started; got != name {
				t.Errorf("started %q, want %q", got, name)
			}
		}
	})
}

func TestADeadReplicasWorkIsRecoveredAndItIsFenced(t *testing.T) {
	onBoth(t, func(t *testing.T, db *DB) {
		turns, deliveries := make(chan TurnJob), make(chan DeliveryJob)
		startWorking(t, db, "dead", handlers{
			Turn:     func(ctx context.Context, job TurnJob) error { turns <- job; <-ctx.Done(); return nil },
			Delivery: func(ctx context.Context, job DeliveryJob) error { deliveries <- job; <-ctx.Done(); return nil },
		})
		must(t, accept(t.Context(), db, "hello"))
		old := <-turns
		var claim *DeliveryJob
		must(t, db.Update(t.Context(), func(tx *Tx) (err error) {
			_, claim, err = tx.AddOutboxMessage(OutboxMessage{Target: chat, Text: "hi"}, "dead")
			return err
		}))
		reap := func(silence time.Duration, want int) {
			t.Helper()
			must(t, db.Update(t.Context(), func(tx *Tx) error {
				_, err := tx.RemoveSilent("alive", silence)
				must(t, errors.Join(err, tx.Beat("alive")))
				n, err := tx.Recover(true)
				if n != want {
					t.Errorf("recovered %d pieces of work, want %d", n, want)
				}
				return err
			}))
		}
		reap(time.Hour, 0)
		reap(0, 2)

		if next := <-turns; next.Conversation != old.Conversation || next.Epoch <= old.Epoch {
			t.Errorf("the turn went from %+v to %+v", old, next)
		}
		if next := <-deliveries; next.Queue != claim.Queue || next.Epoch <= claim.Epoch {
			t.Errorf("the lane went from %+v to %+v", claim, next)
		}
		if _, err := db.Read(t.Context()).Own(old); !errors.Is(err, ErrFenced) {
			t.Errorf("the old turn got %v, want it fenced", err)
		}
		if err := db.Read(t.Context()).OwnSendQueue(*claim); !errors.Is(err, ErrFenced) {
			t.Errorf("the old sender got %v, want it fenced", err)
		}
	})
}

func TestALeaseHasOneHolderUntilItDies(t *testing.T) {
	onBoth(t, func(t *testing.T, db *DB) {
		var held []bool
		must(t, db.Update(t.Context(), func(tx *Tx) error {
			take := func(replica string) {
				has, err := tx.TakeLease("bot", replica)
				must(t, err)
				held = append(held, has)
			}
			must(t, errors.Join(tx.Beat("a"), tx.Beat("b")))
			take("a")
			take("b")
			must(t, tx.RemoveReplica("a"))
			take("a")
			take("b")
			return nil
		}))
		if want := []bool{true, false, false, true}; !slices.Equal(held, want) {
			t.Errorf("held = %v, want %v", held, want)
		}
	})
}

func TestMessageKeysAreForgottenOnlyWhenOld(t *testing.T) {
	onBoth(t, func(t *testing.T, db *DB) {
		start := time.Now()
		for _, step := range []struct {
			after time.Duration
			isNew bool
		}{{0, true}, {SeenFor - time.Hour, false}, {SeenFor + time.Hour, true}} {
			db.now = func() time.Time { return start.Add(step.after) }
			must(t, db.Prune(t.Context(), time.Time{}))
			must(t, db.Update(t.Context(), func(tx *Tx) error {
				isNew, err := tx.FirstSight("odd \x00 \xff key")
				if isNew != step.isNew {
					t.Errorf("after %v, new = %v", step.after, isNew)
				}
				return err
			}))
		}
	})
}

func TestADatabaseFromANewerReleaseIsRefusedUntouched(t *testing.T) {
	pgtest.Both(t, func(t *testing.T, url string) {
		opts := options(t, url)
		db, err := Open(t.Context(), opts)
		must(t, err)
		must(t, db.Update(t.Context(), func(tx *Tx) error {
			// Were it migrated, the missing job migration would come back.
			return errors.Join(tx.Exec(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, TRUE)`),
				tx.Exec(`DELETE FROM river_migration WHERE version = (SELECT max(version) FROM river_migration)`))
		}))
		jobSchema, err := db.latestVersion(t.Context(), "river_migration", "version")
		must(t, errors.Join(err, db.Close()))
		before, _ := os.ReadFile(opts.SQLitePath)

		_, openErr := Open(t.Context(), opts)
		_, inspectErr := Inspect(t.Context(), opts)
		for _, err := range []error{openErr, inspectErr} {
			if err == nil || !strings.Contains(err.Error(), "newer release") {
				t.Errorf("got %v, want a refusal", err)
			}
		}
		if after, _ := os.ReadFile(opts.SQLitePath); !bytes.Equal(before, after) {
			t.Error("the file changed")
		}
		e, err := openEngine(t.Context(), opts)
		must(t, err)
		now, err := e.latestVersion(t.Context(), "river_migration", "version")
		must(t, errors.Join(err, e.close()))
		if now != jobSchema {
			t.Errorf("the job schema went from %d to %d", jobSchema, now)
		}
	})
}

func TestReplicasMayStartTogetherOnAnEmptyDatabase(t *testing.T) {
	t.Parallel()
	opts := options(t, pgtest.URL(t))
	var starting sync.WaitGroup
	for range 3 {
		starting.Go(func() {
			db, err := Open(t.Context(), opts)
			if err == nil {
				err = db.Close()
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	starting.Wait()
}

type unprotected struct{}

func (unprotected) RestoreAdvice() string                 { return "" }
func (unprotected) BeforeMigration(context.Context) error { return nil }

func TestCommandsMayRunWhileAGatewayFirstStarts(t *testing.T) {
	t.Parallel()
	opts := options(t, "")
	opts.Protection = unprotected{}
	open := func(opts Options, guest bool) {
		opts.Guest = guest
		db, err := Open(t.Context(), opts)
		if err != nil {
			t.Errorf("as a guest (%v): %v", guest, err)
			return
		}
		t.Cleanup(func() { must(t, db.Close()) })
	}
	var starting sync.WaitGroup
	for _, guest := range []bool{true, false, true} {
		starting.Go(func() { open(opts, guest) })
	}
	starting.Wait()

	opts.SQLitePath = options(t, "").SQLitePath
	open(opts, true) // The command that made the database is still running.
	open(opts, false)
}

func TestTheEmbeddedDatabaseIsPrivateAndDurable(t *testing.T) {
	opts := options(t, "")
	db, err := Open(t.Context(), opts)
	must(t, err)
	defer db.Close()
	for pragma, want := range map[string]string{"journal_mode": "wal", "synchronous": "2", "foreign_keys": "1"} {
		if got, err := One(db.Read(t.Context()), Column[string], "PRAGMA "+pragma); got != want {
			t.Errorf("%s = %q (%v), want %q", pragma, got, err, want)
		}
	}
	for _, suffix := range []string{"", "-wal", "-shm"} {
		info, err := os.Stat(opts.SQLitePath + suffix)
		must(t, err)
		if info.Mode().Perm() != 0o600 {
			t.Errorf("%s has mode %v", info.Name(), info.Mode())
		}
	}
}

func TestABadDatabaseIsExplainedWithoutItsPassword(t *testing.T) {
	opts := options(t, "mysql://me:Hunter-22@db/x")
	if _, err := Open(t.Context(), opts); err == nil || !strings.Contains(err.Error(), "postgres://") || strings.Contains(err.Error(), "Hunter") {
		t.Errorf("a wrong URL gave %v", err)
	}
	opts.URL = ""
	must(t, os.WriteFile(opts.SQLitePath, bytes.Repeat([]byte("not a database "), 100), 0o600))
	if _, err := Open(t.Context(), opts); !errors.Is(err, ErrDamaged) {
		t.Errorf("a damaged file gave %v", err)
	}
}
