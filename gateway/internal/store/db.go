// Package store is the gateway's database and job queue, on SQLite or
// PostgreSQL. Each query is written once, beside its row type.
//
// Transactions lock rows in one order: a conversation, then its approval, then send queues.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/jobs"

	"github.com/gofrs/flock"

	"github.com/ohmo-dev/ohmo/internal/platforms"
)

// Options says which database to open.
type Options struct {
	// URL names a PostgreSQL database. If it is empty, SQLitePath is used.
	URL        string
	SQLitePath string
	// Guest opens SQLite beside a running gateway, which finds any new jobs within a second.
	Guest bool
	Now   func() time.Time
	Log   *slog.Logger
	// Redact, if set, takes secrets out of what the audit log keeps.
	Redact func(string) string
	// Platforms says whose threads are public.
	Platforms platforms.Set
	// Protection is set for a workspace's own database.
	Protection Protection
}

// DB is an open database whose schema is current.
type DB struct {
	engine
	now func() time.Time
	log *slog.Logger
	// unwritable holds why the last write failed, if the database was at fault.
	unwritable atomic.Pointer[error]
	// damage holds the corruption that has been found, which lasts.
	damage  atomic.Pointer[error]
	options Options
	// inHand holds each claim on a send queue or a turn that this process is working on.
	inHand sync.Map
	// starter is nil while every turn needs a job, and olderReplicas is set while any lives that could not recover a claimed turn.
	starter       atomic.Pointer[TurnStarter]
	olderReplicas atomic.Bool
	commits       groupCommit
}

// engine is all that differs between the two databases.
type engine struct {
	sql     *sql.DB
	dialect dialect
	jobs    *jobs.Queue
	close   func() error
}

type dialect struct {
	// name is also the folder of its migrations.
	name string
	// shared means that other gateways may use the database at the same time.
	shared bool
	// The rest are SQL fragments.
	forUpdate, nowMillis, tableExists string
	// inList tests for one of the strings in the JSON list $2, and listRows is a table of its values.
	inList, listRows string
	// lastID reads the last id that the table $1 has given out, and setLastID makes it $2.
	lastID, setLastID string
	// ownIDs lets an INSERT bring ids.
	ownIDs string
}

// Open opens the database and migrates it. One from a newer release is refused
// untouched, and so is one that is found damaged.
func Open(ctx context.Context, opts Options) (*DB, error) {
	if opts.hasMarkers() {
		// One process opens it at a time, so that none takes another's migration for a running gateway.
		opening := flock.New(opts.SQLitePath+".opening", flock.SetPermissions(0o600))
		if _, err := opening.TryLockContext(ctx, 10*time.Millisecond); err != nil {
			return nil, fmt.Errorf("lock %s: %w", opts.SQLitePath, err)
		}
		defer opening.Close()
	}
	return open(ctx, opts)
}

func open(ctx context.Context, opts Options) (*DB, error) {
	if err := opts.checkBeforeOpening(ctx); err != nil {
		return nil, err
	}
	e, err := openEngine(ctx, opts)
	if err != nil {
		return nil, err
	}
	if opts.Guest {
		// Only the holder of the lock may migrate.
		if schema, err := e.readSchema(ctx); err != nil || !schema.current {
			if err := errors.Join(err, e.close()); err != nil {
				return nil, opts.explain(err)
			}
			return migrateForGuest(ctx, opts)
		}
	}
	return newDB(e, opts, func() error {
		err := e.migrate(ctx, opts.Protection)
		if err == nil {
			err = opts.checkAfterOpening(ctx, e)
		}
		return opts.explain(err)
	})
}

// migrateForGuest holds the gateway's lock only while it migrates, so that a gateway can start beside the guest.
func migrateForGuest(ctx context.Context, opts Options) (*DB, error) {
	alone := opts
	alone.Guest = false
	db, err := open(ctx, alone)
	if err == nil {
		err = db.Close()
	}
	if err != nil {
		return nil, err
	}
	return open(ctx, opts)
}

func newDB(e engine, opts Options, migrate func() error) (*DB, error) {
	db := &DB{engine: e, options: opts, now: opts.Now, log: opts.Log}
	if err := migrate(); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

func openEngine(ctx context.Context, opts Options) (engine, error) {
	if opts.URL == "" {
		return openSQLite(opts.SQLitePath, opts.Guest)
	}
	return openPostgres(ctx, opts.URL)
}

// Close releases the database. Stop the workers first.
func (db *DB) Close() error { return db.close() }

// Shared reports whether other gateways may be using the database too.
func (db *DB) Shared() bool { return db.dialect.shared }

// Now is the gateway's clock.
func (db *DB) Now() time.Time { return db.now() }

// Kind is "sqlite" or "postgres".
func (db *DB) Kind() string { return db.dialect.name }

// Inspect describes a database without changing it, or says what is wrong with it.
func Inspect(ctx context.Context, opts Options) (summary string, err error) {
	var e engine
	if opts.URL == "" {
		summary = "SQLite at " + opts.SQLitePath
		// A large file takes longer than the wait for a server.
		ctx = context.WithoutCancel(ctx)
		if err = Verify(ctx, opts); err == nil {
			e, err = peekSQLite(opts.SQLitePath)
		}
	} else {
		summary = "PostgreSQL"
		e, err = openPostgres(ctx, opts.URL)
	}
	if errors.Is(err, ErrEmpty) {
		return summary + ", created at the first start", nil
	}
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, e.close()) }()
	schema, err := e.readSchema(ctx)
	if err != nil {
		return "", err
	}
	notes := []string{summary, fmt.Sprint("schema ", schema.version)}
	if !schema.current {
		notes = append(notes, "migrated at the next start")
	}
	return strings.Join(notes, ", "), nil
}
