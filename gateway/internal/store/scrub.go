package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/ohmo-dev/ohmo/internal/network/backoff"
)

// Scrub rewrites a SQLite database, so that nothing which has been erased lingers in its
// free space or its write-ahead log. Other work waits meanwhile. On PostgreSQL it does nothing.
func (db *DB) Scrub(ctx context.Context) error {
	if db.Shared() {
		return nil
	}
	// Emptying the log first also waits for any backup, which would keep the rewritten pages in it.
	if err := db.emptyLog(ctx); err != nil {
		return err
	}
	// SQLite zeroes what is deleted, but not the copies left where it has moved rows between pages.
	err := db.withSetting(ctx, `temp_store = FILE`, `temp_store = MEMORY`, func(conn *sql.Conn) error {
		_, err := conn.ExecContext(ctx, `VACUUM`)
		return err
	})
	if err = db.noteDamage(err); ctx.Err() != nil || IsOutage(err) && !cannotWrite(err) {
		return cmp.Or(err, ctx.Err())
	} else if err != nil {
		// There is no room for the copy, which a second try would not change.
		db.log.Warn("the database could not be rewritten after erasing, so pieces may linger in its free space", "error", err)
	}
	return db.emptyLog(ctx)
}

// emptyLog waits for readers between its tries, since within one it would hold up all other work.
func (db *DB) emptyLog(ctx context.Context) error {
	for {
		var busy, frames, copied int
		err := db.withSetting(ctx, `busy_timeout = 50`, `busy_timeout = 5000`, func(conn *sql.Conn) error {
			return conn.QueryRowContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, &frames, &copied)
		})
		if err != nil || busy == 0 {
			return db.noteDamage(err)
		}
		if err := backoff.Sleep(ctx, 500*time.Millisecond); err != nil {
			return err
		}
	}
}

func (db *DB) withSetting(ctx context.Context, during, after string, use func(*sql.Conn) error) error {
	conn, err := db.sql.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err := conn.ExecContext(ctx, `PRAGMA `+during); err != nil {
		return err
	}
	err = use(conn)
	_, resetErr := conn.ExecContext(context.WithoutCancel(ctx), `PRAGMA `+after)
	return errors.Join(err, resetErr)
}
