// Package jobs is the job queue. It is the only package that knows River, some of whose
// private tables and driver it uses, so River's version is pinned and tests cover each use.
package jobs

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/rivermigrate"
)

// Job is the arguments of a job. They are stored as JSON, under the name that Kind returns.
type Job interface{ Kind() string }

// Local is a Job that a terminal's gateway works itself, if it has caused it: see [Queue.KeepToItself].
type Local interface{ RunsLocally() }

// Queue is the jobs of one database.
type Queue struct {
	dialect
	driver   riverdriver.Driver[*sql.Tx]
	inserter *river.Client[*sql.Tx]
	log      *slog.Logger
	// woken tells the workers that a committed job is waiting.
	woken chan struct{}
	close func()
	// PollEvery is how often workers look for jobs whose time has come.
	PollEvery time.Duration
	own       string
	// working holds the id of each job that this process is working on.
	working sync.Map
}

// dialect holds SQL expressions for a job's arguments, its latest worker and its time in Unix milliseconds.
type dialect struct{ args, worker, due string }

func newQueue(d dialect, log *slog.Logger) *Queue {
	log = slog.New(warningsOnly{cmp.Or(log, slog.New(slog.DiscardHandler)).Handler()})
	return &Queue{dialect: d, log: log, woken: make(chan struct{}, 1), close: func() {}, PollEvery: time.Second}
}

func (q *Queue) connect(driver riverdriver.Driver[*sql.Tx]) (err error) {
	q.driver = driver
	q.inserter, err = river.NewClient(driver, &river.Config{Logger: q.log})
	return err
}

type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}

// Close releases the queue's own connections.
func (q *Queue) Close() { q.close() }

// VersionTable and VersionColumn hold the versions of the queue's schema that a database has.
const VersionTable, VersionColumn = "river_migration", "version"

func (q *Queue) migrator() (*rivermigrate.Migrator[*sql.Tx], error) {
	return rivermigrate.New(q.driver, &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
}

// Version is that of the schema which Migrate makes.
func (q *Queue) Version() (int64, error) {
	m, err := q.migrator()
	if err != nil {
		return 0, err
	}
	return int64(len(m.AllVersions())), nil
}

// Migrate brings the queue's tables up to date.
func (q *Queue) Migrate(ctx context.Context) error {
	m, err := q.migrator()
	if err == nil {
		_, err = m.Migrate(ctx, rivermigrate.DirectionUp, nil)
	}
	if err != nil {
		return fmt.Errorf("migrate the job tables: %w", err)
	}
	return nil
}

// KeepToItself makes a replica work only the [Local] jobs that it has caused, and leave all
// else to a gateway. It must be called before its workers start.
func (q *Queue) KeepToItself(replica string) { q.own, q.PollEvery = replica, 50*time.Millisecond }

// Wake tells the workers, on every replica, that a job has been committed.
func (q *Queue) Wake() {
	select {
	case q.woken <- struct{}{}:
	default:
	}
}

// Insert adds a job that starts after delay. forAnyone keeps a [Local] job from being kept to this replica.
func (q *Queue) Insert(ctx context.Context, tx *sql.Tx, job Job, delay time.Duration, forAnyone bool) error {
	opts := &river.InsertOpts{Queue: river.QueueDefault}
	if _, local := job.(Local); local && !forAnyone {
		opts.Queue = q.own
	}
	if delay > 0 {
		opts.ScheduledAt = time.Now().Add(delay)
	}
	inserted, err := q.inserter.InsertTx(ctx, tx, job, opts)
	if err == nil && delay > 0 && delay <= time.Minute {
		// River's scheduler runs every 5 s, and only on the leader. An available job
		// waits for its time just the same, as River's own short snoozes do.
		_, err = tx.ExecContext(ctx, `UPDATE river_job SET state = 'available' WHERE id = $1`, inserted.Job.ID)
	}
	return err
}
