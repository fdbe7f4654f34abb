package jobs

import (
	"context"
	"database/sql"
	"log/slog"
	"sync"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
)

// The notification that River's workers listen for.
const (
	insertTopic   = "river_insert"
	insertPayload = `{"queue":"default"}`
)

// OnSQLite returns the queue of a SQLite database.
func OnSQLite(pool *sql.DB, log *slog.Logger) (*Queue, error) {
	q := newQueue(dialect{args: `json(args)`, worker: `attempted_by ->> '$[#-1]'`, due: `CAST(unixepoch(scheduled_at, 'subsec') * 1000 AS INTEGER)`}, log)
	return q, q.connect(sqliteDriver{quietDriver{riversqlite.New(pool)}, &localListener{q.woken}})
}

// OnPostgres returns the queue of a PostgreSQL database, to which it opens a further connection for listening.
func OnPostgres(ctx context.Context, pool *sql.DB, config *pgxpool.Config, log *slog.Logger) (*Queue, error) {
	q := newQueue(dialect{
		args: `CAST(args AS TEXT)`, worker: `attempted_by[cardinality(attempted_by)]`, due: `CAST(extract(epoch FROM scheduled_at) * 1000 AS BIGINT)`,
	}, log)
	listeners, err := pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
	if err != nil {
		return nil, err
	}
	if err := q.connect(quietDriver{riverdatabasesql.NewWithPgxListener(pool, listeners)}); err != nil {
		listeners.Close()
		return nil, err
	}
	notifyCtx, stop := context.WithCancel(context.WithoutCancel(ctx))
	var notifier sync.WaitGroup
	notifier.Go(func() { notifyReplicas(notifyCtx, pool, q.woken) })
	q.close = func() {
		stop()
		notifier.Wait()
		listeners.Close()
	}
	return q, nil
}

// notifyReplicas sends one notification for any number of wake-ups.
func notifyReplicas(ctx context.Context, pool *sql.DB, woken <-chan struct{}) {
	for {
		select {
		case <-woken:
			// A lost notification costs only a second, until River polls.
			_, _ = pool.ExecContext(ctx, `SELECT pg_notify(current_schema() || '.' || $1, $2)`, insertTopic, insertPayload)
		case <-ctx.Done():
			return
		}
	}
}

// quietDriver stops River from notifying within transactions, where it drops
// notifications that come close together. [Queue.Wake] does it after the commit.
type quietDriver struct{ riverdriver.Driver[*sql.Tx] }

func (quietDriver) SupportsListenNotify() bool { return false }

// sqliteDriver replaces River's listener, which polls every 50 ms. All jobs come
// from this process, so a channel will do.
type sqliteDriver struct {
	riverdriver.Driver[*sql.Tx]
	listener *localListener
}

func (d sqliteDriver) GetListener(*riverdriver.GetListenenerParams) riverdriver.Listener {
	return d.listener
}

type localListener struct{ woken chan struct{} }

func (l *localListener) WaitForNotification(ctx context.Context) (*riverdriver.Notification, error) {
	select {
	case <-l.woken:
		return &riverdriver.Notification{Topic: insertTopic, Payload: insertPayload}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (*localListener) Close(context.Context) error            { return nil }
func (*localListener) Connect(context.Context) error          { return nil }
func (*localListener) Listen(context.Context, string) error   { return nil }
func (*localListener) Unlisten(context.Context, string) error { return nil }
func (*localListener) Ping(context.Context) error             { return nil }
func (*localListener) Schema() string                         { return "" }
func (*localListener) SetAfterConnectExec(string)             {}
