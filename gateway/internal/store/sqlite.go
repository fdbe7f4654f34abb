package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riversqlite"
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
	jobArgs:     `json(args)`,
	jobWorker:   `attempted_by ->> '$[#-1]'`,
	jobTime:     `CAST(unixepoch(scheduled_at, 'subsec') * 1000 AS INTEGER)`,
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
	listener := &localListener{woken: make(chan struct{}, 1)}
	return engine{
		sql: pool, dialect: sqliteDialect, wake: listener.wake,
		driver: sqliteDriver{quietDriver{riversqlite.New(pool)}, listener},
		close:  func() error { return errors.Join(pool.Close(), lock.Close()) },
	}, nil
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
	return engine{sql: pool, dialect: sqliteDialect, driver: riversqlite.New(pool), close: pool.Close}, nil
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

func (l *localListener) wake() { signal(l.woken) }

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
