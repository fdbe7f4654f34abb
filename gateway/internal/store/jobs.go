package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
)

// What River's workers listen for. These are its internals, so its version is
// pinned and a test covers the wake-up.
const (
	insertTopic   = "river_insert"
	insertPayload = `{"queue":"default"}`
)

// Turns mostly wait on the network, so many can run at once.
const maxWorkers = 5_000

// TurnJob runs a conversation's turn, if Epoch is still the conversation's.
type TurnJob struct {
	Conversation int64 `json:"conversation"`
	Epoch        int64 `json:"epoch"`
}

// DeliveryJob sends a send queue's messages, if Epoch is still the send queue's.
type DeliveryJob struct {
	Queue string `json:"lane"`
	Epoch int64  `json:"epoch"`
}

// ExpiryJob denies an approval that is still open.
type ExpiryJob struct {
	Approval string `json:"approval"`
}

type pruneJob struct{}

func (TurnJob) Kind() string     { return "turn" }
func (DeliveryJob) Kind() string { return "delivery" }
func (ExpiryJob) Kind() string   { return "expiry" }
func (pruneJob) Kind() string    { return "prune" }

// Handlers do the jobs. Each must be safe to repeat. An error means that the
// work is unfinished, and the job is run again shortly, without limit.
type Handlers struct {
	Turn       func(context.Context, TurnJob) error
	Delivery   func(context.Context, DeliveryJob) error
	Expiry     func(context.Context, ExpiryJob) error
	Memory     func(context.Context, MemoryJob) error
	Alarm      func(context.Context, AlarmJob) error
	Revocation func(context.Context, RevocationJob) error
	// MemoryCrashes takes the place of Memory for a job that gateways keep dying on.
	MemoryCrashes func(context.Context, MemoryJob) error
	// Prune runs every hour, on one replica.
	Prune func(context.Context) error
}

// Workers is the part of a gateway that works jobs.
type Workers struct{ client *river.Client[*sql.Tx] }

// StartWorkers works jobs in the name of a replica that has joined.
func (db *DB) StartWorkers(ctx context.Context, replica string, h Handlers) (*Workers, error) {
	workers := river.NewWorkers()
	addWorker(workers, db, h.Turn)
	addWorker(workers, db, h.Delivery)
	addWorker(workers, db, h.Expiry)
	addWorker(workers, db, h.Alarm)
	addGuardedWorker(workers, db, h.Memory, h.MemoryCrashes)
	addWorker(workers, db, h.Revocation)
	addGuardedWorker(workers, db, func(ctx context.Context, _ pruneJob) error { return h.Prune(ctx) }, func(context.Context, pruneJob) error {
		db.log.Error("skipped the hourly upkeep, since the gateway kept crashing during it")
		return nil
	})
	client, err := river.NewClient(db.driver, &river.Config{
		ID:      replica,
		Logger:  db.riverLog(),
		Workers: workers,
		Queues:  map[string]river.QueueConfig{cmp.Or(db.ownQueue, river.QueueDefault): {MaxWorkers: maxWorkers}},
		PeriodicJobs: []*river.PeriodicJob{river.NewPeriodicJob(river.PeriodicInterval(time.Hour),
			func() (river.JobArgs, *river.InsertOpts) { return pruneJob{}, nil }, nil)},
		FetchCooldown:     time.Millisecond,
		FetchPollInterval: db.pollEvery,
		// During an upgrade, the new release's jobs are left to its replicas.
		FetchOnlyKnownKinds:         true,
		JobTimeout:                  -1,
		CompletedJobRetentionPeriod: time.Minute,
	})
	if err != nil {
		return nil, err
	}
	return &Workers{client}, client.Start(context.WithoutCancel(ctx))
}

func addWorker[T river.JobArgs](workers *river.Workers, db *DB, work func(context.Context, T) error) {
	addGuardedWorker(workers, db, work, work)
}

// maxCrashes is how many gateways may die during one job.
const maxCrashes = 5

// addGuardedWorker calls giveUp in place of work once a job has reached maxCrashes.
// Only a crash leaves an attempt on River's count, since a snooze takes its own back.
func addGuardedWorker[T river.JobArgs](workers *river.Workers, db *DB, work, giveUp func(context.Context, T) error) {
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[T]) error {
		handle := work
		if job.Attempt > maxCrashes {
			handle = giveUp
		}
		growStack()
		db.inHand.jobs.Store(job.ID, true)
		defer db.inHand.jobs.Delete(job.ID)
		switch err := handle(ctx, job.Args); {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return river.JobSnooze(0)
		default:
			db.log.Debug("a job is unfinished", "kind", job.Kind, "error", err)
			return river.JobSnooze(time.Second)
		}
	}))
}

// windUp is how long cancelled jobs get to finish their commits. With the drain,
// it must stay under the 30 seconds after which a service manager kills.
const windUp = 10 * time.Second

// Stop takes no more jobs and waits for the running ones until ctx ends. Then
// it cancels them, which leaves them in the queue.
func (w *Workers) Stop(ctx context.Context) error {
	if w.client.Stop(ctx) == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), windUp)
	defer cancel()
	if err := w.client.StopAndCancel(ctx); err != nil {
		return fmt.Errorf("some work was still running %v after it was cancelled, and resumes at the next start: %w", windUp, err)
	}
	return nil
}

// KeepToItself makes a replica work only the turns and background jobs that it has caused,
// and leave all else to a gateway. It must be called before its workers start.
func (db *DB) KeepToItself(replica string) { db.ownQueue, db.pollEvery = replica, 50*time.Millisecond }

func (tx *Tx) queueFor(job river.JobArgs) string {
	switch job.(type) {
	case TurnJob, MemoryJob:
		if !tx.recovering {
			return tx.db.ownQueue
		}
	}
	return river.QueueDefault
}

func (tx *Tx) insertJob(job river.JobArgs, at time.Time) (id int64, err error) {
	err = tx.guard(func() error {
		inserted, err := tx.db.inserter.InsertTx(tx.ctx, tx.tx, job, &river.InsertOpts{Queue: tx.queueFor(job), ScheduledAt: at})
		if err == nil {
			id = inserted.Job.ID
		}
		return err
	})
	return id, err
}

func (tx *Tx) enqueue(job river.JobArgs) error {
	tx.AfterCommit(tx.db.wake)
	_, err := tx.insertJob(job, time.Time{})
	return err
}

func (tx *Tx) enqueueIn(job river.JobArgs, delay time.Duration) error {
	if delay <= 0 {
		return tx.enqueue(job)
	}
	id, err := tx.insertJob(job, time.Now().Add(delay))
	if err != nil || delay > time.Minute {
		return err
	}
	// River's scheduler runs every 5 s, and only on the leader. An available job
	// waits for its time just the same, as River's own short snoozes do.
	return tx.exec(`UPDATE river_job SET state = 'available' WHERE id = $1`, id)
}

// quietDriver stops River from notifying within transactions, where it drops
// notifications that come close together. The engine's wake does it after commit.
type quietDriver struct{ riverdriver.Driver[*sql.Tx] }

func (quietDriver) SupportsListenNotify() bool { return false }

func signal(woken chan<- struct{}) {
	select {
	case woken <- struct{}{}:
	default:
	}
}

func (db *DB) riverLog() *slog.Logger { return slog.New(warningsOnly{db.log.Handler()}) }

type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}
