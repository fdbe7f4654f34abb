// Package jobs is the job queue. Its table, migrations and drivers are River's, which no other package
// knows. They are private to River, so its version is pinned and tests cover each use.
package jobs

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/rivermigrate"
	"github.com/riverqueue/river/rivertype"
)

// anyone is the name of the queue that every gateway works.
const anyone = "default"

// Job is the arguments of a job. They are stored as JSON, under the name that Kind returns.
type Job interface{ Kind() string }

// Local is a Job that a terminal's gateway works itself, if it has caused it: see [Queue.KeepToItself].
type Local interface{ RunsLocally() }

// Queue is the jobs of one database.
type Queue struct {
	dialect
	pool   *sql.DB
	driver riverdriver.Driver[*sql.Tx]
	// committed is signalled when this process has committed a job, and woken when any has.
	committed, woken chan struct{}
	// listen runs for as long as the workers take jobs.
	listen func(context.Context)
	close  func()
	// timeout bounds a statement on a server that has stopped answering.
	timeout time.Duration
	// PollEvery is how often workers look for jobs that they have not been told of.
	PollEvery time.Duration
	own       string
	// working holds the id of each job that this process is working on.
	working sync.Map
}

func newQueue(pool *sql.DB, driver riverdriver.Driver[*sql.Tx], d dialect) *Queue {
	return &Queue{
		dialect: d, pool: pool, driver: driver, committed: make(chan struct{}, 1), woken: make(chan struct{}, 1),
		listen: func(context.Context) {}, close: func() {}, PollEvery: time.Second,
	}
}

// statementContext never ends on SQLite, where watching one would take a goroutine for each statement.
func (q *Queue) statementContext() (context.Context, context.CancelFunc) {
	if q.timeout == 0 {
		return context.Background(), func() {}
	}
	return context.WithTimeout(context.Background(), q.timeout)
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
func (q *Queue) KeepToItself(replica string) { q.own = replica }

// Wake tells the workers, on every replica, that a job has been committed.
func (q *Queue) Wake() { signal(q.committed) }

// Insert adds a job that starts after delay. forAnyone keeps a [Local] job from being kept to this replica.
func (q *Queue) Insert(ctx context.Context, tx *sql.Tx, job Job, delay time.Duration, forAnyone bool) error {
	return q.insert(ctx, q.driver.UnwrapExecutor(tx), job, delay, forAnyone)
}

func (q *Queue) insert(ctx context.Context, db riverdriver.Executor, job Job, delay time.Duration, forAnyone bool) error {
	args, err := json.Marshal(job)
	if err != nil {
		return err
	}
	// The table asks for a limit on the attempts, which the workers ignore.
	row := &riverdriver.JobInsertFastParams{
		Kind: job.Kind(), EncodedArgs: args, Queue: anyone, State: rivertype.JobStateAvailable, Priority: 1, MaxAttempts: 25, Tags: []string{},
	}
	if _, local := job.(Local); local && !forAnyone {
		row.Queue = cmp.Or(q.own, anyone)
	}
	if delay > 0 {
		row.ScheduledAt = new(time.Now().Add(delay))
	}
	_, err = db.JobInsertFastManyNoReturning(ctx, &riverdriver.JobInsertFastManyParams{Jobs: []*riverdriver.JobInsertFastParams{row}})
	return err
}
