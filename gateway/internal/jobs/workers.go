package jobs

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/riverqueue/river/rivertype"

	"github.com/ohmo-dev/ohmo/internal/network/backoff"
)

const (
	// Turns mostly wait on the network, so many can run at once.
	maxWorkers = 5_000
	// maxCrashes is how many gateways may die during one job.
	maxCrashes = 5
	// RetryAfter is how long unfinished work waits for its next run.
	RetryAfter = time.Second
)

// Workers works a queue's jobs. Give it its handlers, and then start it. It stands in for
// River's client, which wakes over twenty times a second when it has nothing to do.
type Workers struct {
	queue    *Queue
	log      *slog.Logger
	handlers map[string]func(context.Context, *rivertype.JobRow) error
	periodic map[Job]time.Duration
	replica  string

	// taking is the goroutines that look for work, and running those that do it.
	taking, running    sync.WaitGroup
	stopTaking, cancel context.CancelFunc
	ctx                context.Context

	mu      sync.Mutex
	active  int
	stopped bool
	// ended holds the outcomes that are not in the table yet. recording is held while some are written.
	ended     []outcome
	recording sync.Mutex
}

// NewWorkers returns workers that know no kind of job yet.
func NewWorkers(q *Queue, log *slog.Logger) *Workers {
	return &Workers{queue: q, log: log, handlers: map[string]func(context.Context, *rivertype.JobRow) error{}, periodic: map[Job]time.Duration{}}
}

// Handle has work do the jobs of one kind. It must be safe to repeat. An error means
// that the work is unfinished, and the job is run again shortly, without limit.
func Handle[T Job](w *Workers, work func(context.Context, T) error) { HandleOrGiveUp(w, work, work) }

// HandleOrGiveUp is Handle, but calls giveUp in place of work for a job that gateways keep dying on.
func HandleOrGiveUp[T Job](w *Workers, work, giveUp func(context.Context, T) error) {
	w.handlers[(*new(T)).Kind()] = func(ctx context.Context, row *rivertype.JobRow) error {
		var job T
		if err := json.Unmarshal(row.EncodedArgs, &job); err != nil {
			return fmt.Errorf("%w: %w", errCrashed, err)
		}
		// Only a crash leaves an attempt on the count, since an unfinished job takes its own back.
		if row.Attempt > maxCrashes {
			return giveUp(ctx, job)
		}
		return work(ctx, job)
	}
}

// Every has some replica run work at least once in each interval. T, an empty struct, names the kind of job.
func Every[T Job](w *Workers, interval time.Duration, work func(context.Context) error) {
	w.periodic[*new(T)] = interval
	HandleOrGiveUp(w, func(ctx context.Context, _ T) error { return work(ctx) }, func(_ context.Context, job T) error {
		w.log.Error("skipped a periodic job, since the gateway kept crashing during it", "kind", job.Kind())
		return nil
	})
}

// Start works jobs in the name of a replica that has joined, until Stop.
func (w *Workers) Start(ctx context.Context, replica string) {
	q := w.queue
	w.replica = replica
	w.ctx, w.cancel = context.WithCancel(context.WithoutCancel(ctx))
	ctx, w.stopTaking = context.WithCancel(w.ctx)
	w.taking.Go(func() { q.listen(ctx) })
	w.taking.Go(func() { w.take(ctx) })
	if q.own != "" {
		return
	}
	for job, interval := range w.periodic {
		w.taking.Go(func() {
			for backoff.Sleep(ctx, interval) == nil {
				if err := q.insert(context.WithoutCancel(ctx), q.driver.GetExecutor(), job, 0, true); err != nil {
					w.log.Warn("a periodic job is left out this time", "kind", job.Kind(), "error", err)
				}
			}
		})
	}
}

// Room is how much more work may start.
func (w *Workers) Room() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return maxWorkers - w.active
}

// Go runs work that has no job, for which Stop waits as for one. Once that has been called, it does nothing.
func (w *Workers) Go(work func(context.Context)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stopped {
		return
	}
	w.active++
	w.running.Go(func() {
		work(w.ctx)
		w.mu.Lock()
		defer w.mu.Unlock()
		w.active--
	})
}

// windUp is how long cancelled jobs get to finish their commits. With the drain,
// it must stay under the 30 seconds after which a service manager kills.
const windUp = 10 * time.Second

// Stop takes no more jobs and waits for the running ones until ctx ends. Then
// it cancels them, which leaves them in the queue.
func (w *Workers) Stop(ctx context.Context) error {
	defer w.cancel()
	w.stopTaking()
	finished := make(chan struct{})
	go func() {
		defer close(finished)
		w.taking.Wait()
		w.mu.Lock()
		w.stopped = true
		w.mu.Unlock()
		w.running.Wait()
		_ = w.record() // What is left is recovered as the replica leaves.
	}()
	select {
	case <-finished:
		return nil
	case <-ctx.Done():
	}
	w.cancel()
	select {
	case <-finished:
		return nil
	case <-time.After(windUp):
		return fmt.Errorf("some work was still running %v after it was cancelled, and resumes at the next start", windUp)
	}
}
