package jobs

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/rivertype"

	"github.com/ohmo-dev/ohmo/internal/network/backoff"
)

// errCrashed marks a job that could not be read or that panicked, which counts as a gateway's death does.
var errCrashed = errors.New("the job crashed")

// take starts each job when its time comes, until ctx ends.
func (w *Workers) take(ctx context.Context) {
	q := w.queue
	// During an upgrade, the new release's jobs are left to its replicas.
	kinds := slices.Collect(maps.Keys(w.handlers))
	earliest := `SELECT ` + q.due + ` - ` + q.now + ` FROM river_job WHERE state = 'available' AND queue = $1 AND priority = 1
		AND kind IN ('` + strings.Join(kinds, `', '`) + `') ORDER BY scheduled_at LIMIT 1`
	timer, failing := time.NewTimer(0), false
	for {
		select {
		case <-ctx.Done():
			return
		case <-timer.C:
		case <-q.woken:
		}
		// A job is not taken again while the end of its last run may yet be written.
		wait, err := RetryAfter, w.record()
		if err == nil {
			wait, err = w.startDue(kinds, earliest)
		}
		if err != nil && !failing {
			w.log.Warn("could not look for jobs; trying again", "error", err)
		}
		failing = err != nil
		timer.Reset(min(wait, q.PollEvery))
	}
}

// startDue returns the time until the next job. It only reads unless one is due.
func (w *Workers) startDue(kinds []string, earliest string) (wait time.Duration, _ error) {
	q, room := w.queue, w.Room()
	ctx, cancel := q.statementContext()
	defer cancel()
	var millis int64
	switch err := q.pool.QueryRowContext(ctx, earliest, cmp.Or(q.own, anyone)).Scan(&millis); {
	case errors.Is(err, sql.ErrNoRows):
		return q.PollEvery, nil
	case err != nil || room <= 0:
		return RetryAfter, err
	case millis > 0:
		return time.Duration(min(millis, q.PollEvery.Milliseconds())) * time.Millisecond, nil
	}
	taken, err := q.driver.GetExecutor().JobGetAvailable(ctx, &riverdriver.JobGetAvailableParams{
		ClientID: w.replica, Kind: kinds, Queue: cmp.Or(q.own, anyone), MaxToLock: room, MaxAttemptedBy: 10,
	})
	if err != nil {
		return RetryAfter, err
	}
	if len(taken.Jobs) == 0 { // Another replica is taking them.
		return 10 * time.Millisecond, nil
	}
	for _, row := range taken.Jobs {
		q.working.Store(row.ID, true)
		w.Go(func(ctx context.Context) { w.work(ctx, row) })
	}
	return 0, nil
}

// outcome is how a run of a job has ended.
type outcome struct {
	id int64
	// err is nil for a job that is finished. Any other runs again after wait.
	err  error
	wait time.Duration
}

func (w *Workers) work(ctx context.Context, row *rivertype.JobRow) {
	o := outcome{id: row.ID, err: w.handle(ctx, row)}
	switch {
	case errors.Is(o.err, errCrashed):
		o.wait = backoff.Delay(RetryAfter, time.Hour, row.Attempt)
		w.log.Error("a job failed, and will run again", "kind", row.Kind, "in", o.wait, "error", o.err)
	case o.err != nil && ctx.Err() == nil:
		o.wait = RetryAfter
		w.log.Debug("a job is unfinished", "kind", row.Kind, "error", o.err)
	}
	w.mu.Lock()
	w.ended = append(w.ended, o)
	w.mu.Unlock()
	_ = w.record() // take tries again.
	signal(w.queue.woken)
}

func (w *Workers) handle(ctx context.Context, row *rivertype.JobRow) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v\n%s", errCrashed, cause, debug.Stack())
		}
	}()
	return w.handlers[row.Kind](ctx, row)
}

// record writes all the waiting outcomes in one commit. If that fails, they wait for the next call.
func (w *Workers) record() error {
	w.recording.Lock()
	defer w.recording.Unlock()
	w.mu.Lock()
	ended := w.ended
	w.mu.Unlock()
	if len(ended) == 0 {
		return nil
	}
	if err := w.write(ended); err != nil {
		return err
	}
	for _, o := range ended {
		w.queue.working.Delete(o.id)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.ended = slices.Clone(w.ended[len(ended):])
	return nil
}

func (w *Workers) write(ended []outcome) error {
	q := w.queue
	ctx, cancel := q.statementContext()
	defer cancel()
	tx, err := q.pool.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // fails only if the transaction has already ended
	ours := ` WHERE state = 'running' AND ` + string(q.OfReplica())
	for _, o := range ended {
		if o.err == nil {
			_, err = tx.ExecContext(ctx, `DELETE FROM river_job`+ours, o.id, w.replica)
		} else {
			_, err = tx.ExecContext(ctx, `UPDATE river_job SET state = 'available', scheduled_at = `+q.later+`,
				attempt = attempt - CASE WHEN $4 THEN 0 ELSE 1 END`+ours, o.id, w.replica, o.wait.Milliseconds(), errors.Is(o.err, errCrashed))
		}
		if err != nil {
			return err
		}
	}
	return tx.Commit()
}
