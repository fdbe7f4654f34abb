package store

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

// ErrFenced means that another job has taken over the work, so this one must
// stop without writing.
var ErrFenced = errors.New("the work has passed to a later job")

// txTimeout bounds a transaction on a server that has stopped answering.
const txTimeout = 20 * time.Second

// Tx runs queries: within a transaction if it came from Update, and each on its
// own if it came from Read.
type Tx struct {
	ctx     context.Context
	db      *DB
	conn    querier
	tx      *sql.Tx
	effects []func()
	// recovering marks jobs that are made for others.
	recovering bool
	// afterCrash means that the work being recovered was cut short by a crash.
	afterCrash bool
	locked     []*Conversation
	// claimed is the turns that starter gets after the commit.
	claimed []TurnJob
	starter *TurnStarter
	// decider is whose word it carries out, if anyone's.
	decider string
	wrote   bool
	// broken is damage or a failure to write. SQLite may have rolled back, and would commit each later statement alone.
	broken error
}

type querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Update runs change in a transaction. Every commit passes through here. change
// may be run again after a deadlock, so its other effects go in [Tx.AfterCommit].
func (db *DB) Update(ctx context.Context, change func(tx *Tx) error) error {
	for {
		if err := cmp.Or(ctx.Err(), db.Damage()); err != nil {
			return err
		}
		tx, err := db.commit(ctx, change)
		if isDeadlock(err) {
			continue
		}
		if err != nil || tx.wrote {
			err = db.noteWrite(db.noteDamage(err))
		}
		if err != nil {
			return err
		}
		crashPoint()
		for _, effect := range tx.effects {
			effect()
		}
		tx.startClaimed()
		return nil
	}
}

// commit outlives its caller's context: cancelling a transaction midway would
// leave its outcome unknown, and cost the connection.
func (db *DB) commit(ctx context.Context, change func(tx *Tx) error) (*Tx, error) {
	tx := &Tx{ctx: context.WithoutCancel(ctx), db: db}
	within := func(sqlTx *sql.Tx) error {
		tx.conn, tx.tx, tx.starter = sqlTx, sqlTx, db.starter.Load()
		if err := change(tx); err != nil || tx.broken != nil {
			return cmp.Or(tx.broken, err)
		}
		crashPoint()
		return nil
	}
	if !db.dialect.shared {
		return tx, db.commits.run(tx.ctx, db.sql, within)
	}
	var cancel context.CancelFunc
	tx.ctx, cancel = context.WithTimeout(tx.ctx, txTimeout)
	defer cancel()
	sqlTx, err := db.sql.BeginTx(tx.ctx, nil)
	if err != nil {
		return nil, err
	}
	defer sqlTx.Rollback() //nolint:errcheck // fails only if the transaction has already ended
	if err := within(sqlTx); err != nil {
		return nil, err
	}
	return tx, sqlTx.Commit()
}

// Read returns a Tx for queries that change nothing.
func (db *DB) Read(ctx context.Context) *Tx {
	if !db.dialect.shared {
		ctx = context.WithoutCancel(ctx)
	}
	return &Tx{ctx: ctx, db: db, conn: db.sql}
}

// AfterCommit runs effect if the transaction commits.
func (tx *Tx) AfterCommit(effect func()) { tx.effects = append(tx.effects, effect) }

// Context is that of the transaction.
func (tx *Tx) Context() context.Context { return tx.ctx }

// Now is the gateway's clock.
func (tx *Tx) Now() time.Time { return tx.db.now() }

// ForUpdate ends a query whose rows the transaction is to lock.
func (tx *Tx) ForUpdate() string { return tx.db.dialect.forUpdate }

// Shared is [DB.Shared].
func (tx *Tx) Shared() bool { return tx.db.Shared() }

// SQLNow is the database's own clock in Unix milliseconds, as an SQL expression.
func (tx *Tx) SQLNow() string { return tx.db.dialect.nowMillis }

// SQLList returns, for a JSON list in $2, a test for being one of its strings and a table of its values.
func (tx *Tx) SQLList() (in, rows string) { return tx.db.dialect.inList, tx.db.dialect.listRows }

// NowMillis is Now as it is stored.
func (tx *Tx) NowMillis() int64 { return tx.Now().UnixMilli() }

// Exec runs a statement.
func (tx *Tx) Exec(query string, args ...any) error {
	_, err := tx.Changed(query, args...)
	return err
}

// ExecAll runs statements that take the same arguments, up to the first that fails.
func (tx *Tx) ExecAll(statements []string, args ...any) error {
	for _, statement := range statements {
		if err := tx.Exec(statement, args...); err != nil {
			return err
		}
	}
	return nil
}

// guard runs a statement, unless the transaction is broken.
func (tx *Tx) guard(query string, statement func() error) error {
	if tx.broken != nil {
		return tx.broken
	}
	err := statement()
	if err != nil {
		err = tx.db.noteDamage(failed(query, err))
	}
	if tx.tx != nil && (cannotWrite(err) || errors.Is(err, ErrDamaged)) {
		tx.broken = err
	}
	return err
}

var firstTable = regexp.MustCompile(`(?:FROM|INTO|UPDATE(?: OR IGNORE)?|TABLE) (\w+)`)

// failed says what a statement was doing, as in "update conversations: disk full".
func failed(query string, err error) error {
	verb, _, _ := strings.Cut(strings.TrimSpace(query), " ")
	if table := firstTable.FindStringSubmatch(query); table != nil {
		verb += " " + table[1]
	}
	return fmt.Errorf("%s: %w", strings.ToLower(verb), err)
}

// Changed reports whether the statement touched any row.
func (tx *Tx) Changed(query string, args ...any) (touched bool, err error) {
	err = tx.guard(query, func() error {
		result, err := tx.conn.ExecContext(tx.ctx, query, storable(args)...)
		if err != nil {
			return err
		}
		n, err := result.RowsAffected()
		touched, tx.wrote = n > 0, tx.wrote || n > 0
		return err
	})
	return touched, err
}

// Each visits a query's rows, which it does not keep. fields gives the scan
// targets within one. visit must not use tx.
func Each[T any](tx *Tx, fields func(*T) []any, visit func(T), query string, args ...any) error {
	return tx.guard(query, func() error {
		rows, err := tx.conn.QueryContext(tx.ctx, query, storable(args)...)
		if err != nil {
			return err
		}
		defer rows.Close()
		for rows.Next() {
			var row T
			if err := rows.Scan(fields(&row)...); err != nil {
				return err
			}
			visit(row)
		}
		return rows.Err()
	})
}

// All returns a query's rows.
func All[T any](tx *Tx, fields func(*T) []any, query string, args ...any) (found []T, err error) {
	if err := Each(tx, fields, func(row T) { found = append(found, row) }, query, args...); err != nil {
		return nil, err
	}
	return found, nil
}

// First returns a query's first row, or nil.
func First[T any](tx *Tx, fields func(*T) []any, query string, args ...any) (*T, error) {
	rows, err := All(tx, fields, query, args...)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	return &rows[0], nil
}

// One is [First] for a row that must exist.
func One[T any](tx *Tx, fields func(*T) []any, query string, args ...any) (row T, err error) {
	found, err := First(tx, fields, query, args...)
	if err != nil {
		return row, err
	}
	if found == nil {
		return row, failed(query, sql.ErrNoRows)
	}
	return *found, nil
}

// Column is the fields function of a query with a single column.
func Column[T any](value *T) []any { return []any{value} }

// WholeJSON is the fields function of a query whose single column holds the whole value as JSON.
func WholeJSON[T any](value *T) []any { return []any{JSON(value)} }

// storable cleans strings of the bytes that PostgreSQL refuses.
func storable(args []any) []any {
	for i, arg := range args {
		if s, ok := arg.(string); ok {
			args[i] = clip.Valid(s)
		}
	}
	return args
}

// JSONColumn reads and writes a value as JSON text, with NULL for nil.
type JSONColumn[T any] struct{ value *T }

// JSON wraps a value as a query's argument or scan target.
func JSON[T any](value *T) JSONColumn[T] { return JSONColumn[T]{value} }

func (c JSONColumn[T]) Value() (driver.Value, error) {
	text, err := json.Marshal(c.value)
	if err != nil || string(text) == "null" {
		return nil, err
	}
	return string(text), nil
}

func (c JSONColumn[T]) Scan(stored any) error {
	switch text := stored.(type) {
	case nil:
		return nil
	case string:
		return json.Unmarshal([]byte(text), c.value)
	}
	return fmt.Errorf("a JSON column holds a %T", stored)
}
