package store

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/jobs"

	"github.com/gofrs/flock"
	"modernc.org/sqlite"
)

// ErrEmpty means that no gateway has made the database yet.
var ErrEmpty = errors.New("there is no database yet")

var sqliteDialect = dialect{
	name:        "sqlite",
	nowMillis:   `CAST(unixepoch('subsec') * 1000 AS INTEGER)`,
	tableExists: `SELECT EXISTS (SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = $1)`,
	inList:      ` IN (SELECT value FROM json_each($2))`,
	listRows:    `json_each($2)`,
	lastID:      `SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = $1`,
	setLastID:   `INSERT OR REPLACE INTO sqlite_sequence (rowid, name, seq) VALUES ((SELECT rowid FROM sqlite_sequence WHERE name = $1), $1, $2)`,
}

func openSQLite(path string, guest bool) (engine, error) {
	lock := flock.New(path+".lock", flock.SetPermissions(0o600))
	if !guest {
		if err := takeLock(lock, path); err != nil {
			return engine{}, err
		}
	}
	// SQLite would make the file readable by everyone, and gives its side files the same mode.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err == nil {
		err = file.Close()
	}
	if err != nil {
		return engine{}, errors.Join(err, lock.Close())
	}
	// fullfsync makes a commit reach the disk on macOS too, and secure_delete
	// keeps what is forgotten from lingering in the file.
	pool, err := sqlitePool(path, "_txlock=immediate&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=fullfsync(1)&_pragma=foreign_keys(1)&_pragma=secure_delete(1)&_pragma=temp_store(MEMORY)")
	if err != nil {
		return engine{}, errors.Join(err, lock.Close())
	}
	return sqliteEngine(pool, lock.Close), nil
}

func sqliteEngine(pool *sql.DB, unlock func() error) engine {
	return engine{sql: pool, dialect: sqliteDialect, jobs: jobs.OnSQLite(pool), close: func() error { return errors.Join(pool.Close(), unlock()) }}
}

func takeLock(lock *flock.Flock, path string) error {
	switch locked, err := lock.TryLock(); {
	case err != nil:
		return fmt.Errorf("lock %s: %w", path, err)
	case !locked:
		return fmt.Errorf("another gateway is already using %s; stop it with `ohmo gateway stop`, or use PostgreSQL to run several", path)
	}
	return nil
}

// peekSQLite opens the file for reading only, beside a gateway if there is one.
func peekSQLite(path string) (engine, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return engine{}, ErrEmpty
	}
	pool, err := sqlitePool(path, "mode=ro")
	if err != nil {
		return engine{}, err
	}
	return sqliteEngine(pool, func() error { return nil }), nil
}

func sqlitePool(path, options string) (*sql.DB, error) {
	dsn := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: "_pragma=busy_timeout(5000)&" + options}
	connector, err := sqlite.NewConnector(dsn.String())
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	pool := sql.OpenDB(preparingConnector{connector})
	pool.SetMaxOpenConns(1)
	return pool, nil
}
