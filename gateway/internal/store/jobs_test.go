package store

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/jobs"
)

// turnRuns tells apart the turns that start from their commits and those that come as jobs. Both run until they are cancelled.
type turnRuns struct{ direct, queued chan TurnJob }

func startTurns(t *testing.T, db *DB, replica string) turnRuns {
	runs := turnRuns{make(chan TurnJob, 4), make(chan TurnJob, 4)}
	to := func(started chan TurnJob) func(context.Context, TurnJob) error {
		return func(ctx context.Context, job TurnJob) error { started <- job; <-ctx.Done(); return nil }
	}
	db.StartTurnsWith(&TurnStarter{replica, startWorking(t, db, replica, handlers{Turn: to(runs.queued)}), to(runs.direct)})
	return runs
}

func TestAClaimedTurnHasNoJobUntilItsReplicaDies(t *testing.T) {
	onBoth(t, func(t *testing.T, db *DB) {
		runs := startTurns(t, db, "dead")
		must(t, accept(t.Context(), db, "hello"))
		old := <-runs.direct
		must(t, db.Read(t.Context()).checkCount(jobs.Table, 0))
		for _, step := range []struct {
			silence time.Duration
			want    int
		}{{time.Hour, 0}, {0, 1}} {
			must(t, db.Update(t.Context(), func(tx *Tx) error {
				_, err := tx.RemoveSilent("alive", step.silence)
				n, recoverErr := tx.Recover(true)
				if n != step.want {
					t.Errorf("recovered %d turns, want %d", n, step.want)
				}
				return errors.Join(err, recoverErr)
			}))
		}
		must(t, db.Read(t.Context()).CheckCurrent(<-runs.queued))
		if err := db.Read(t.Context()).CheckCurrent(old); !errors.Is(err, ErrFenced) {
			t.Errorf("the old turn got %v, want it fenced", err)
		}
	})
}

func TestAClaimedTurnThatNeverStartedIsQueued(t *testing.T) {
	onBoth(t, func(t *testing.T, db *DB) {
		runs := startTurns(t, db, "one")
		var lost LostWork
		sweep := func(wants ...int) {
			t.Helper()
			for _, want := range wants {
				found, recovered, err := db.RecoverLostWork(t.Context(), "one", lost)
				if must(t, err); recovered != want {
					t.Fatalf("a sweep recovered %d, want %d", recovered, want)
				}
				lost = found
			}
		}
		must(t, accept(t.Context(), db, "hello"))
		first := <-runs.direct
		sweep(0, 0)
		// Nothing follows a commit whose answer is lost.
		_, err := db.commit(t.Context(), func(tx *Tx) error {
			c, err := tx.Own(first)
			return errors.Join(err, tx.Wake(c), tx.Save(c))
		})
		must(t, err)
		sweep(0, 1)
		must(t, db.Read(t.Context()).CheckCurrent(<-runs.queued))
		sweep(0, 0)
	})
}

func TestTurnsGetJobsBesideAReplicaOfAnOlderRelease(t *testing.T) {
	onBoth(t, func(t *testing.T, db *DB) {
		runs := startTurns(t, db, "new")
		must(t, db.Update(t.Context(), func(tx *Tx) error {
			return errors.Join(tx.Exec(`INSERT INTO replicas (id, beat_at) VALUES ('old', 0)`), tx.NoteOlderReplicas())
		}))
		must(t, accept(t.Context(), db, "hello"))
		select {
		case <-runs.queued:
		case <-runs.direct:
			t.Error("the turn has a claim, which the older replica could not take over")
		}
	})
}

func TestAJobRunsAgainAfterAnErrorOrAPanicAndThenGoes(t *testing.T) {
	onBoth(t, func(t *testing.T, db *DB) {
		db.jobs.PollEvery = time.Hour
		// Each run reports the attempts on its job's count.
		attempts, failures := make(chan int), map[string]chan bool{"error": make(chan bool, 1), "panic": make(chan bool, 1)}
		for name, fail := range failures {
			fail <- true
			close(fail)
			must(t, db.Update(t.Context(), func(tx *Tx) error { return tx.Enqueue(ExpiryJob{Approval: name}, time.Millisecond) }))
		}
		workers := startWorking(t, db, "one", handlers{Expiry: func(ctx context.Context, job ExpiryJob) error {
			switch fails := <-failures[job.Approval]; {
			case fails && job.Approval == "panic":
				panic("broken")
			case fails:
				return errors.New("unfinished")
			}
			n, err := One(db.Read(ctx), Column[int], `SELECT attempt FROM river_job WHERE args ->> 'approval' = $1`, job.Approval)
			attempts <- n
			return err
		}})
		if sum := <-attempts + <-attempts; sum != 1+2 {
			t.Errorf("%d attempts were counted, want one for the panic and one for each last run", sum)
		}
		must(t, workers.Stop(context.Background()))
		must(t, db.Read(t.Context()).checkCount(jobs.Table, 0))
	})
}

func TestJobsThatAnEarlierReleaseScheduledRunAtTheirTime(t *testing.T) {
	onBoth(t, func(t *testing.T, db *DB) {
		must(t, db.Update(t.Context(), func(tx *Tx) error {
			err := errors.Join(tx.Enqueue(ExpiryJob{Approval: "later"}, time.Hour), tx.Enqueue(ExpiryJob{Approval: "due"}, 0),
				tx.Exec(`UPDATE river_job SET state = 'scheduled'`))
			_, recoverErr := tx.Recover(false)
			return errors.Join(err, recoverErr)
		}))
		started := make(chan string, 2)
		workers := startWorking(t, db, "one", handlers{Expiry: func(_ context.Context, job ExpiryJob) error {
			started <- job.Approval
			return nil
		}})
		first := <-started
		if must(t, workers.Stop(context.Background())); first != "due" || len(started) > 0 {
			t.Errorf("%q ran, and %d more", first, len(started))
		}
	})
}
