package store

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/jobs"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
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
	lastID:      `SELECT coalesce(max(last_value), 0) FROM pg_sequences WHERE schemaname = current_schema() AND sequencename = $1 || '_id_seq'`,
	setLastID:   `SELECT setval(to_regclass($1 || '_id_seq'), $2)`,
	ownIDs:      ` OVERRIDING SYSTEM VALUE`,
}

func openPostgres(ctx context.Context, url string) (engine, error) {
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
	queue := jobs.OnPostgres(ctx, pool, config.ConnConfig)
	return engine{sql: pool, dialect: postgresDialect, jobs: queue, close: func() error {
		queue.Close()
		return pool.Close()
	}}, nil
}

func isDeadlock(err error) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && failure.Code == "40P01"
}
