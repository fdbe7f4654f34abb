package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
)

const postgresConnections = 10

var postgresDialect = dialect{
	name:        "postgres",
	shared:      true,
	forUpdate:   ` FOR NO KEY UPDATE`,
	nowMillis:   `CAST(extract(epoch FROM clock_timestamp()) * 1000 AS BIGINT)`,
	tableExists: `SELECT to_regclass($1) IS NOT NULL`,
	inList:      ` = ANY (ARRAY(SELECT json_array_elements_text(CAST(CAST($2 AS TEXT) AS JSON))))`,
	listRows:    `json_array_elements(CAST(CAST($2 AS TEXT) AS JSON))`,
	jobArgs:     `CAST(args AS TEXT)`,
	jobWorker:   `attempted_by[cardinality(attempted_by)]`,
	jobTime:     `CAST(extract(epoch FROM scheduled_at) * 1000 AS BIGINT)`,
	lastID:      `SELECT coalesce(max(last_value), 0) FROM pg_sequences WHERE schemaname = current_schema() AND sequencename = $1 || '_id_seq'`,
	setLastID:   `SELECT setval(to_regclass($1 || '_id_seq'), $2)`,
	ownIDs:      ` OVERRIDING SYSTEM VALUE`,
}

func openPostgres(ctx context.Context, url string, log *slog.Logger) (engine, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil || !strings.HasPrefix(url, "postgres") {
		// The parser's message may quote the password.
		return engine{}, errors.New("database_url must look like postgres://user:password@host:5432/name; leave it unset for the embedded database")
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = 5 * time.Second
	}
	// A frozen replica must not keep its row locks.
	config.ConnConfig.RuntimeParams["idle_in_transaction_session_timeout"] = "5s"

	pool := stdlib.OpenDB(*config.ConnConfig)
	pool.SetMaxOpenConns(postgresConnections)
	pool.SetMaxIdleConns(postgresConnections)
	if err := pool.PingContext(ctx); err != nil {
		return engine{}, errors.Join(fmt.Errorf("cannot reach PostgreSQL; check database_url and that the server is up: %w", err), pool.Close())
	}
	listeners, err := pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
	if err != nil {
		return engine{}, errors.Join(err, pool.Close())
	}
	woken := make(chan struct{}, 1)
	notifyCtx, stop := context.WithCancel(context.WithoutCancel(ctx))
	var notifier sync.WaitGroup
	notifier.Go(func() { notifyReplicas(notifyCtx, pool, woken, log) })
	return engine{
		sql: pool, dialect: postgresDialect, wake: func() { signal(woken) },
		driver: quietDriver{riverdatabasesql.NewWithPgxListener(pool, listeners)},
		close: func() error {
			stop()
			notifier.Wait()
			listeners.Close()
			return pool.Close()
		},
	}, nil
}

// notifyReplicas sends one notification for any number of wake-ups. A lost one
// costs a second, until River polls.
func notifyReplicas(ctx context.Context, pool *sql.DB, woken <-chan struct{}, log *slog.Logger) {
	for {
		select {
		case <-woken:
			_, err := pool.ExecContext(ctx, `SELECT pg_notify(current_schema() || '.' || $1, $2)`, insertTopic, insertPayload)
			if err != nil {
				log.Debug("could not wake the job workers", "error", err)
			}
		case <-ctx.Done():
			return
		}
	}
}

func isDeadlock(err error) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && failure.Code == "40P01"
}
