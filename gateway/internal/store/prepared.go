package store

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"
)

// maxPrepared is well above the statements in use. Migrations fill some of it, once.
const maxPrepared = 256

// preparingConnector makes connections that compile each statement once. The
// SQLite driver compiles on every call, which for a long query costs
// more than running them.
type preparingConnector struct{ driver.Connector }

type sqliteConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.Pinger
	driver.SessionResetter
	driver.Validator
}

type sqliteStmt interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

func (p preparingConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := p.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	full, ok := conn.(sqliteConn)
	if !ok {
		return nil, errors.Join(fmt.Errorf("unexpected SQLite connection %T", conn), conn.Close())
	}
	return &preparingConn{full, map[string]sqliteStmt{}}, nil
}

// preparingConn relies on a query's rows being closed before it is run again.
type preparingConn struct {
	sqliteConn
	prepared map[string]sqliteStmt
}

// statement returns nil once there is no room for another.
func (c *preparingConn) statement(ctx context.Context, query string) (sqliteStmt, error) {
	// Some settings take effect when they are compiled, and not when they are run.
	if stmt, ok := c.prepared[query]; ok || len(c.prepared) == maxPrepared || strings.HasPrefix(query, "PRAGMA") {
		return stmt, nil
	}
	// SQLite compiles a statement again whenever a bare parameter is its limit.
	stmt, err := c.PrepareContext(ctx, strings.NewReplacer("LIMIT ?", "LIMIT +?", "LIMIT $", "LIMIT +$").Replace(query))
	if err != nil {
		return nil, err
	}
	c.prepared[query] = stmt.(sqliteStmt)
	return c.prepared[query], nil
}

func (c *preparingConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	switch stmt, err := c.statement(ctx, query); {
	case err != nil:
		return nil, err
	case stmt != nil:
		return stmt.ExecContext(ctx, args)
	}
	return c.sqliteConn.ExecContext(ctx, query, args)
}

func (c *preparingConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	switch stmt, err := c.statement(ctx, query); {
	case err != nil:
		return nil, err
	case stmt != nil:
		return stmt.QueryContext(ctx, args)
	}
	return c.sqliteConn.QueryContext(ctx, query, args)
}

func (c *preparingConn) Close() (err error) {
	for _, stmt := range c.prepared {
		err = errors.Join(err, stmt.Close())
	}
	return errors.Join(err, c.sqliteConn.Close())
}
