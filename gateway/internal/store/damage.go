package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
	"github.com/jackc/pgx/v5/pgconn"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/ohmo-dev/ohmo/gateway/internal/jobs"
)

// ErrDamaged means that a database has lost or garbled what it stored. Such a
// database takes no more changes, since they could be lost too.
var ErrDamaged = errors.New("is damaged")

// Protection is what a workspace's own database has, and a copy of it has not.
type Protection interface {
	// RestoreAdvice says how to get a damaged database back.
	RestoreAdvice() string
	// BeforeMigration is called before a database that is not new is migrated. An error stops the migration.
	BeforeMigration(ctx context.Context) error
}

// usedMarker is a file that is empty while a SQLite database is being made, and has
// text from then on. Its name is hidden, so that it outlives `rm ohmo.db*`.
func usedMarker(path string) string {
	return filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".used")
}

// damageMarker is a file that holds the damage found in a SQLite database, so that
// other processes and later starts know of it without reading the whole database.
func damageMarker(path string) string { return path + ".damaged" }

func isCorruption(err error) bool {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		const data, index = "XX001", "XX002"
		return failure.Code == data || failure.Code == index
	}
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && (failure.Code()&0xff == sqlite3.SQLITE_CORRUPT || failure.Code()&0xff == sqlite3.SQLITE_NOTADB)
}

// hasMarkers reports whether the database is a workspace's SQLite file.
func (o Options) hasMarkers() bool { return o.Protection != nil && o.URL == "" }

// damaged names the database, the damage and the way back.
func (o Options) damaged(cause string) error {
	name := "the PostgreSQL database"
	if o.URL == "" {
		name = "the database " + o.SQLitePath
	}
	if o.Protection == nil {
		return fmt.Errorf("%s %w: %s", name, ErrDamaged, cause)
	}
	return fmt.Errorf("%s %w: %s. No message is accepted until it is restored. %s", name, ErrDamaged, cause, o.Protection.RestoreAdvice())
}

// recordDamage is damaged for a cause that has just been found.
func (o Options) recordDamage(cause string) error {
	if o.hasMarkers() {
		_ = os.WriteFile(damageMarker(o.SQLitePath), []byte(cause), 0o600) // Without it, the damage is found again.
	}
	return o.damaged(cause)
}

// explain turns a database's report of corruption into [ErrDamaged], and leaves other errors alone.
func (o Options) explain(err error) error {
	if isCorruption(err) {
		return o.recordDamage(err.Error())
	}
	return err
}

func (o Options) recordedDamage() error {
	if !o.hasMarkers() {
		return nil
	}
	if cause, _ := os.ReadFile(damageMarker(o.SQLitePath)); len(cause) > 0 {
		return o.damaged(string(cause))
	}
	return nil
}

func wasUsed(path string) bool {
	if info, err := os.Stat(usedMarker(path)); err == nil {
		return info.Size() > 0
	}
	_, err := os.Stat(path + ".lock") // Release 0.2 left only this.
	return err == nil
}

// lostFile finds a database that SQLite would take for a new one.
func (o Options) lostFile() error {
	switch info, err := os.Stat(o.SQLitePath); {
	case !o.hasMarkers() || !wasUsed(o.SQLitePath):
	case errors.Is(err, fs.ErrNotExist):
		return o.damaged("the file is missing, though this workspace has been used")
	case err == nil && info.Size() == 0:
		return o.damaged("the file is empty, though this workspace has been used")
	}
	return nil
}

// KnownDamage returns the damage that shows without opening a database, or nil.
func KnownDamage(opts Options) error {
	if err := opts.lostFile(); err != nil {
		return err
	}
	return opts.recordedDamage()
}

// Verify reads a whole SQLite database for damage, beside a gateway if there is one.
// PostgreSQL has its own tools for that.
func Verify(ctx context.Context, opts Options) (err error) {
	if err := opts.lostFile(); err != nil || opts.URL != "" {
		return err
	}
	e, err := peekSQLite(opts.SQLitePath)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, e.close()) }()
	var verdict string
	if err := e.sql.QueryRowContext(ctx, `PRAGMA integrity_check(1)`).Scan(&verdict); err != nil {
		return opts.explain(err)
	}
	if verdict != "ok" {
		return opts.recordDamage(strings.Join(strings.Fields(strings.TrimPrefix(verdict, "*** in database main ***")), " "))
	}
	if opts.recordedDamage() != nil {
		return os.Remove(damageMarker(opts.SQLitePath)) // A sound file has been put in its place.
	}
	return nil
}

// checkBeforeOpening reads the whole file only if damage is on record.
func (o Options) checkBeforeOpening(ctx context.Context) error {
	if KnownDamage(o) != nil {
		return Verify(ctx, o)
	}
	if o.hasMarkers() && !wasUsed(o.SQLitePath) {
		return os.WriteFile(usedMarker(o.SQLitePath), nil, 0o600)
	}
	return nil
}

// checkAfterOpening reads the first page of each table and index, and the pages to
// which a message is added. That takes the same time whatever the database's size.
func (o Options) checkAfterOpening(ctx context.Context, e engine) error {
	if !o.hasMarkers() {
		return nil
	}
	// The first byte of a page of a table or an index is one of these four.
	const unreadable = `SELECT coalesce(group_concat(name, ', '), '') FROM sqlite_master LEFT JOIN sqlite_dbpage ON pgno = rootpage
		WHERE rootpage > 0 AND hex(substr(data, 1, 1)) NOT IN ('02', '05', '0A', '0D')`
	const lastRows = `SELECT (SELECT max(rowid) FROM inbox), (SELECT max(rowid) FROM transcript), (SELECT max(rowid) FROM outbox), (SELECT max(rowid) FROM ` + jobs.Table + `)`
	var names string
	err := e.sql.QueryRowContext(ctx, unreadable).Scan(&names)
	if names != "" {
		return o.recordDamage("the first page of " + names + " is garbled")
	}
	if err == nil {
		_, err = e.sql.ExecContext(ctx, lastRows)
	}
	if info, _ := os.Stat(usedMarker(o.SQLitePath)); err == nil && (info == nil || info.Size() == 0) {
		err = os.WriteFile(usedMarker(o.SQLitePath), []byte("This workspace has had a database, so a missing one is damage.\n"), 0o600)
	}
	return err
}

// noteDamage remembers the corruption that a statement has met, and logs it once.
func (db *DB) noteDamage(err error) error {
	if err = db.options.explain(err); errors.Is(err, ErrDamaged) && db.damage.CompareAndSwap(nil, &err) && db.log != nil {
		db.log.Error(err.Error())
	}
	return err
}

// Damage returns the damage that this process or another has found, or nil.
func (db *DB) Damage() error {
	if found := db.damage.Load(); found != nil {
		return *found
	}
	return db.noteDamage(db.options.recordedDamage())
}

// SetDamagedAside moves a workspace's SQLite database into a new folder if it is
// damaged, so that the next to open it makes a new one. It reports whether it was.
func SetDamagedAside(ctx context.Context, opts Options, folder string) (bool, error) {
	switch err := Verify(ctx, opts); {
	case err == nil, errors.Is(err, ErrEmpty):
		return false, nil
	case !errors.Is(err, ErrDamaged):
		return false, err
	}
	path := opts.SQLitePath
	lock := flock.New(path+".lock", flock.SetPermissions(0o600))
	defer lock.Close()
	if err := takeLock(lock, path); err != nil {
		return false, err
	}
	// The log goes first: left behind, it could be applied to the new database.
	for _, name := range []string{path + "-wal", path + "-shm", path, damageMarker(path)} {
		if _, missing := os.Lstat(name); missing != nil {
			continue
		}
		if err := errors.Join(os.MkdirAll(folder, 0o700), os.Rename(name, filepath.Join(folder, filepath.Base(name)))); err != nil {
			return false, err
		}
	}
	return true, nil
}
