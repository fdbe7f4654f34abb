package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"
)

// ErrInUse means that a database that was to be filled already holds someone's data.
var ErrInUse = errors.New("it already holds conversations or notes")

// Progress is told how many of a table's rows have been copied.
type Progress func(table string, done, total int64)

// Snapshot copies a database, as it is at one moment, to a new SQLite file. A
// gateway may be using it. It is not migrated, so the file has its version.
func Snapshot(ctx context.Context, from Options, path string, progress Progress) (err error) {
	var source engine
	if from.URL == "" {
		source, err = peekSQLite(from.SQLitePath)
	} else {
		source, err = openPostgres(ctx, from.URL, from.Log)
	}
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, source.close()) }()
	schema, err := source.readSchema(ctx)
	if err != nil || schema.version == 0 {
		return cmp.Or(err, ErrEmpty)
	}
	e, err := openSQLite(path, true)
	if err != nil {
		return err
	}
	target, err := newDB(e, from, func() error { return e.migrateTo(ctx, schema.version) })
	if err != nil {
		return err
	}
	return errors.Join(target.fill(ctx, source, progress, nil), target.Close())
}

// CopyTo copies all that a database holds, with its waiting jobs, to one that is
// not in use. It is all or nothing, and ends by comparing the counts of rows.
func (db *DB) CopyTo(ctx context.Context, target *DB, progress Progress) error {
	return target.fill(ctx, db.engine, progress, nil)
}

// RestoreTo is CopyTo for a snapshot that was taken at a time. See [Tx.TakeRestored].
func (db *DB) RestoreTo(ctx context.Context, target *DB, taken time.Time, progress Progress) error {
	return target.fill(ctx, db.engine, progress, func(tx *Tx) error {
		// From their old places, the adapters would catch up on what has been answered since.
		if err := tx.exec(`DELETE FROM channel_notes WHERE bot <> 'import'`); err != nil {
			return err
		}
		// Sessions that have been ended since must not come back.
		if err := tx.RemoveConsoleKeys(); err != nil {
			return err
		}
		when := taken.UTC().Format(time.RFC3339)
		return errors.Join(tx.SetChannelNote("", "restored", when), tx.Audit(Audit{Event: WasRestored, Detail: when}))
	})
}

// TakeRestored reports, once, that the database has been restored from a backup.
// The work that was under way in it may since have been done.
func (tx *Tx) TakeRestored() (bool, error) {
	return tx.changed(`DELETE FROM channel_notes WHERE bot = '' AND name = 'restored'`)
}

// CheckVacant returns ErrInUse unless the database holds no more than a first start makes.
func (tx *Tx) CheckVacant() error {
	used, err := one(tx, column[bool], `SELECT EXISTS (SELECT 1 FROM transcript) OR EXISTS (SELECT 1 FROM inbox) OR EXISTS (SELECT 1 FROM notes)
		OR EXISTS (SELECT 1 FROM cards) OR EXISTS (SELECT 1 FROM schedules WHERE person_id <> '')`)
	if used {
		return ErrInUse
	}
	return err
}

// Served reports whether a gateway has beaten within a while. On SQLite, Open's lock tells.
func (tx *Tx) Served(within time.Duration) (bool, error) {
	if !tx.db.Shared() {
		return false, nil
	}
	return one(tx, column[bool], `SELECT EXISTS (SELECT 1 FROM replicas WHERE beat_at > `+tx.db.dialect.nowMillis+` - $1)`, within.Milliseconds())
}

func (db *DB) fill(ctx context.Context, source engine, progress Progress, finish func(*Tx) error) error {
	from, err := (&DB{engine: source}).beginLong(ctx, &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelRepeatableRead})
	if err != nil {
		return err
	}
	defer from.tx.Rollback() //nolint:errcheck // it only reads
	to, err := db.beginLong(ctx, nil)
	if err != nil {
		return err
	}
	defer to.tx.Rollback() //nolint:errcheck // fails only if the transaction has already ended
	tables, err := to.clear()
	if err != nil {
		return err
	}
	for _, table := range tables {
		if err := copyTable(from, to, table, progress); err != nil {
			return fmt.Errorf("copy %s: %w", table, err)
		}
	}
	if err = copyJobs(from, to, progress); err == nil && finish != nil {
		err = finish(to)
	}
	if err != nil {
		return err
	}
	return to.tx.Commit()
}

// beginLong starts a transaction that has no time limit.
func (db *DB) beginLong(ctx context.Context, options *sql.TxOptions) (*Tx, error) {
	sqlTx, err := db.sql.BeginTx(ctx, options)
	if err != nil {
		return nil, err
	}
	tx := &Tx{ctx: ctx, db: db, conn: sqlTx, tx: sqlTx}
	if db.Shared() {
		if err := tx.exec(`SET LOCAL idle_in_transaction_session_timeout = 0`); err != nil {
			return nil, errors.Join(err, sqlTx.Rollback())
		}
	}
	return tx, nil
}

// clear empties a vacant database, but for its audit log. It returns the tables
// that a copy fills, in order.
func (tx *Tx) clear() ([]string, error) {
	tables, err := tx.tables()
	if err == nil {
		err = tx.CheckVacant()
	}
	if err != nil {
		return nil, err
	}
	for _, table := range slices.Backward(append([]string{"river_job"}, tables...)) {
		if table == "audit" {
			continue
		}
		if err := tx.exec(`DELETE FROM ` + table); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(tables, func(table string) bool { return table == "replicas" || table == "leases" }), nil
}

// storedJob is a job of any kind, as it was stored.
type storedJob struct {
	kind, args string
	due        int64
}

func (j storedJob) Kind() string                 { return j.kind }
func (j storedJob) MarshalJSON() ([]byte, error) { return []byte(j.args), nil }

// copyJobs queues anew all that is unfinished, since River's tables differ between the databases.
func copyJobs(from, to *Tx, progress Progress) error {
	jobs, err := all(from, func(j *storedJob) []any { return []any{&j.kind, &j.args, &j.due} },
		`SELECT kind, `+from.db.dialect.jobArgs+`, `+from.db.dialect.jobTime+` FROM river_job WHERE finalized_at IS NULL ORDER BY id`)
	if err != nil {
		return err
	}
	for _, job := range jobs {
		if err := to.enqueueIn(job, time.Until(time.UnixMilli(job.due))); err != nil {
			return fmt.Errorf("copy the jobs: %w", err)
		}
	}
	progress("jobs", int64(len(jobs)), int64(len(jobs)))
	return to.checkCount("river_job", int64(len(jobs)))
}

// Check reads a whole SQLite file for damage.
func (db *DB) Check(ctx context.Context) error {
	verdict, err := one(db.Read(ctx), column[string], `PRAGMA integrity_check(1)`)
	if err == nil && verdict != "ok" {
		err = errors.New(verdict)
	}
	return err
}
