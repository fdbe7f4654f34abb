package jobs

import (
	"context"
	"database/sql"
	"errors"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"

	"github.com/ohmo-dev/ohmo/internal/network/backoff"
)

// dialect holds SQL expressions.
type dialect struct {
	// args, worker and due are a job's arguments, its latest worker and its time in Unix milliseconds.
	args, worker, due string
	// now is the database's clock in Unix milliseconds, and later is the time $3 milliseconds from now.
	now, later string
}

// OnSQLite returns the queue of a SQLite database.
func OnSQLite(pool *sql.DB) *Queue {
	q := newQueue(pool, riversqlite.New(pool), dialect{
		args: `json(args)`, worker: `attempted_by ->> '$[#-1]'`, due: `CAST(unixepoch(scheduled_at, 'subsec') * 1000 AS INTEGER)`,
		now: `CAST(unixepoch('subsec') * 1000 AS INTEGER)`, later: `datetime(unixepoch('subsec') + $3 / 1000.0, 'unixepoch', 'subsec')`,
	})
	q.committed = q.woken // There are no other workers to tell.
	return q
}

// OnPostgres returns the queue of a PostgreSQL database. Its workers open a further connection for listening.
func OnPostgres(ctx context.Context, pool *sql.DB, config *pgx.ConnConfig) *Queue {
	q := newQueue(pool, riverdatabasesql.New(pool), dialect{
		args: `CAST(args AS TEXT)`, worker: `attempted_by[cardinality(attempted_by)]`, due: `CAST(extract(epoch FROM scheduled_at) * 1000 AS BIGINT)`,
		now: `CAST(extract(epoch FROM now()) * 1000 AS BIGINT)`, later: `now() + CAST($3 AS BIGINT) * INTERVAL '1 millisecond'`,
	})
	q.timeout = 10 * time.Second
	q.listen = func(ctx context.Context) {
		// Without notifications, a job waits only until the next poll.
		for ctx.Err() == nil {
			_ = listen(ctx, config, q.woken)
			_ = backoff.Sleep(ctx, time.Second)
		}
	}
	notifyCtx, stop := context.WithCancel(context.WithoutCancel(ctx))
	var notifier sync.WaitGroup
	notifier.Go(func() { notifyReplicas(notifyCtx, pool, q.committed) })
	q.close = func() {
		stop()
		notifier.Wait()
	}
	return q
}

// topic is that of the notifications about new jobs, as an SQL expression.
const topic = `current_schema() || '.river_insert'`

// notifyReplicas sends one notification for any number of commits.
func notifyReplicas(ctx context.Context, pool *sql.DB, committed <-chan struct{}) {
	for {
		select {
		case <-committed:
			// A lost notification costs only the time until the next poll.
			_, _ = pool.ExecContext(ctx, `SELECT pg_notify(`+topic+`, '{"queue":"default"}')`)
		case <-ctx.Done():
			return
		}
	}
}

// listen signals woken at each notification, until its connection fails.
func listen(ctx context.Context, config *pgx.ConnConfig, woken chan<- struct{}) error {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	var name string
	if err := conn.QueryRow(ctx, `SELECT `+topic).Scan(&name); err != nil {
		return err
	}
	// A connection can die without a sound, so a quiet one is tried now and then.
	const quiet = 15 * time.Second
	briefly := func(do func(context.Context) error) error {
		ctx, cancel := context.WithTimeout(ctx, quiet)
		defer cancel()
		return do(ctx)
	}
	for _, err = conn.Exec(ctx, `LISTEN `+pgx.Identifier{name}.Sanitize()); err == nil; {
		signal(woken)
		err = briefly(func(ctx context.Context) error {
			_, err := conn.WaitForNotification(ctx)
			return err
		})
		if errors.Is(err, context.DeadlineExceeded) {
			err = briefly(conn.Ping)
		}
	}
	return err
}

func signal(to chan<- struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}
