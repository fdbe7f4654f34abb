package jobs

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"time"

	"github.com/riverqueue/river"
)

const (
	// Turns mostly wait on the network, so many can run at once.
	maxWorkers = 5_000
	// maxCrashes is how many gateways may die during one job.
	maxCrashes = 5
)

// Workers works a queue's jobs. Give it its handlers, and then start it.
type Workers struct {
	queue    *Queue
	log      *slog.Logger
	handlers *river.Workers
	periodic []*river.PeriodicJob
	client   *river.Client[*sql.Tx]
}

// NewWorkers returns workers that know no kind of job yet.
func NewWorkers(q *Queue, log *slog.Logger) *Workers {
	return &Workers{queue: q, log: log, handlers: river.NewWorkers()}
}

// Handle has work do the jobs of one kind. It must be safe to repeat. An error means
// that the work is unfinished, and the job is run again shortly, without limit.
func Handle[T Job](w *Workers, work func(context.Context, T) error) { HandleOrGiveUp(w, work, work) }

// HandleOrGiveUp is Handle, but calls giveUp in place of work for a job that gateways keep dying on.
func HandleOrGiveUp[T Job](w *Workers, work, giveUp func(context.Context, T) error) {
	river.AddWorker(w.handlers, river.WorkFunc(func(ctx context.Context, job *river.Job[T]) error {
		handle := work
		// Only a crash leaves an attempt on River's count, since a snooze takes its own back.
		if job.Attempt > maxCrashes {
			handle = giveUp
		}
		w.queue.working.Store(job.ID, true)
		defer w.queue.working.Delete(job.ID)
		switch err := handle(ctx, job.Args); {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return river.JobSnooze(0)
		default:
			w.log.Debug("a job is unfinished", "kind", job.Kind, "error", err)
			return river.JobSnooze(time.Second)
		}
	}))
}

// Every has one replica run work at intervals. T names the kind of job.
func Every[T Job](w *Workers, interval time.Duration, work func(context.Context) error) {
	w.periodic = append(w.periodic, river.NewPeriodicJob(river.PeriodicInterval(interval), func() (river.JobArgs, *river.InsertOpts) { return *new(T), nil }, nil))
	HandleOrGiveUp(w, func(ctx context.Context, _ T) error { return work(ctx) }, func(_ context.Context, job T) error {
		w.log.Error("skipped a periodic job, since the gateway kept crashing during it", "kind", job.Kind())
		return nil
	})
}

// Start works jobs in the name of a replica that has joined.
func (w *Workers) Start(ctx context.Context, replica string) (err error) {
	q := w.queue
	w.client, err = river.NewClient(q.driver, &river.Config{
		ID:                replica,
		Logger:            q.log,
		Workers:           w.handlers,
		Queues:            map[string]river.QueueConfig{cmp.Or(q.own, river.QueueDefault): {MaxWorkers: maxWorkers}},
		PeriodicJobs:      w.periodic,
		FetchCooldown:     time.Millisecond,
		FetchPollInterval: q.PollEvery,
		// During an upgrade, the new release's jobs are left to its replicas.
		FetchOnlyKnownKinds:         true,
		JobTimeout:                  -1,
		CompletedJobRetentionPeriod: time.Minute,
	})
	if err != nil {
		return err
	}
	return w.client.Start(context.WithoutCancel(ctx))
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
