package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/jobs"
)

// ErrInUse means that a database that was to be filled already holds someone's data.
var ErrInUse = errors.New("it already holds conversations or notes")

// Progress is told how many of a table's rows have been copied.
type Progress func(table string, done, total int64)

// Snapshot copies a database, as it is at one moment, to a new SQLite file. A
// gateway may be using it. It is not migrated, so the file has its version.
// A damaged one is refused.
func Snapshot(ctx context.Context, from Options, path string, progress Progress) (err error) {
	if err := Verify(ctx, from); err != nil {
		return err
	}
	source, err := openToRead(ctx, from)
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
	copyOptions := Options{SQLitePath: path, Now: from.Now, Log: from.Log}
	target, err := newDB(e, copyOptions, func() error { return e.migrateTo(ctx, schema.version) })
	if err != nil {
		return err
	}
	return errors.Join(target.fill(ctx, &DB{engine: source, options: from}, progress, nil), target.Close())
}

// CopyTo copies all that a database holds, with its waiting jobs, to one that is
// not in use. It is all or nothing, and ends by comparing the counts of rows.
func (db *DB) CopyTo(ctx context.Context, target *DB, progress Progress) error {
	return target.fill(ctx, db, progress, nil)
}

// Activity returns a text that changes whenever the database is used. It reads a few counters.
func (tx *Tx) Activity() (string, error) {
	indexed, err := One(tx, Column[int64], `SELECT CAST(coalesce(sum(documents), 0) AS BIGINT) FROM shelves WHERE kind = 'notes'`)
	counts := []int64{indexed}
	for _, table := range []string{"outbox", "audit", "schedules", "cards"} {
		last, idErr := One(tx, Column[int64], tx.db.dialect.lastID, table)
		counts, err = append(counts, last), cmp.Or(err, idErr)
	}
	return fmt.Sprint(counts), err
}

// CheckVacant returns ErrInUse unless the database holds no more than a first start makes.
func (tx *Tx) CheckVacant() error {
	used, err := One(tx, Column[bool], `SELECT EXISTS (SELECT 1 FROM transcript) OR EXISTS (SELECT 1 FROM inbox) OR EXISTS (SELECT 1 FROM notes)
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
	return One(tx, Column[bool], `SELECT EXISTS (SELECT 1 FROM replicas WHERE beat_at > `+tx.SQLNow()+` - $1)`, within.Milliseconds())
}

func (db *DB) fill(ctx context.Context, source *DB, progress Progress, finish func(*Tx) error) error {
	from, err := source.beginLong(ctx, &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelRepeatableRead})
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
		if err := tx.Exec(`SET LOCAL idle_in_transaction_session_timeout = 0`); err != nil {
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
	for _, table := range slices.Backward(append([]string{jobs.Table}, tables...)) {
		if table == "audit" {
			continue
		}
		if err := tx.Exec(`DELETE FROM ` + table); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(tables, func(table string) bool { return table == "replicas" || table == "leases" }), nil
}

// copyJobs queues anew all that is unfinished, since the queue's tables differ between the databases.
func copyJobs(from, to *Tx, progress Progress) error {
	unfinished, err := All(from, (*jobs.Stored).Fields, from.db.jobs.SelectUnfinished())
	if err != nil {
		return err
	}
	for _, job := range unfinished {
		if err := to.Enqueue(job, time.Until(time.UnixMilli(job.Due))); err != nil {
			return fmt.Errorf("copy the jobs: %w", err)
		}
	}
	progress("jobs", int64(len(unfinished)), int64(len(unfinished)))
	return to.checkCount(jobs.Table, int64(len(unfinished)))
}
