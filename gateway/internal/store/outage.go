package store

import (
	"context"
	"crypto/rand"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// ErrUnwritable wraps a failure to store, as on a full disk.
var ErrUnwritable = errors.New("the database cannot be written, and its disk may be full; nothing new is accepted until it can")

// IsOutage reports whether err is the database's fault and not that of what was
// to be stored, so that the same change may succeed later.
func IsOutage(err error) bool {
	if errors.Is(err, ErrDamaged) {
		return true
	}
	if _, unreachable := errors.AsType[*pgconn.ConnectError](err); unreachable {
		return true
	}
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		// These classes are the connection, the transaction's fate, the server's resources, an operator's act, and its system.
		return slices.Contains([]string{"08", "25", "40", "53", "57", "58"}, failure.Code[:2])
	}
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return cannotWrite(err) || failure.Code()&0xff == sqlite3.SQLITE_BUSY
	}
	return errors.Is(err, driver.ErrBadConn)
}

func cannotWrite(err error) bool {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		const diskFull, ioError, readOnly = "53100", "58030", "25006"
		return slices.Contains([]string{diskFull, ioError, readOnly}, failure.Code)
	}
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && slices.Contains([]int{sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY}, failure.Code()&0xff)
}

// noteWrite keeps track of whether the database takes writes, and says so when that changes.
func (db *DB) noteWrite(err error) error {
	switch {
	case err == nil && db.unwritable.Swap(nil) != nil:
		db.log.Info("the database can be written again")
	case cannotWrite(err):
		explained := fmt.Errorf("%w: %w", ErrUnwritable, err)
		if db.unwritable.Swap(&explained) == nil {
			db.log.Error(explained.Error())
		}
		return explained
	}
	return err
}

// Ping checks that the database answers, is not known to be damaged and, if a write
// has failed, that one succeeds now.
func (db *DB) Ping(ctx context.Context) error {
	if err := db.Damage(); err != nil {
		return err
	}
	if err := db.sql.PingContext(ctx); err != nil || db.unwritable.Load() == nil {
		return db.noteDamage(err)
	}
	// It takes about as much room as a message does.
	const trial = `INSERT INTO channel_notes (bot, name, value) VALUES ('', 'trial', $1) ON CONFLICT DO NOTHING`
	if err := db.Update(ctx, func(tx *Tx) error { return tx.Exec(trial, strings.Repeat(rand.Text(), 2_500)) }); err != nil {
		return err
	}
	return db.Update(ctx, func(tx *Tx) error { return tx.SetChannelNote("", "trial", "") })
}
