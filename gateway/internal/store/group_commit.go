package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"sync"
	"sync/atomic"
)

// maxGroup bounds how long reads and the job queue wait for SQLite's one connection.
const maxGroup = 32

// groupCommit lets the changes that queue for SQLite share a transaction, and so
// one wait for the disk. Each is a savepoint of its own, and none returns before
// the commit.
type groupCommit struct {
	queued atomic.Int64
	// mu is held by the change that is running.
	mu   sync.Mutex
	open *group
}

type group struct {
	tx      *sql.Tx
	members int
	// failure is that of the transaction as a whole, and final once ended is closed.
	failure error
	ended   chan struct{}
}

func (c *groupCommit) run(ctx context.Context, pool *sql.DB, change func(*sql.Tx) error) (err error) {
	c.queued.Add(1)
	c.mu.Lock()
	c.queued.Add(-1)
	if c.open == nil {
		tx, err := pool.BeginTx(ctx, nil)
		if err != nil {
			c.mu.Unlock()
			return err
		}
		c.open = &group{tx: tx, ended: make(chan struct{})}
	}
	g, kept := c.open, false
	defer func() {
		c.leave(ctx, kept)
		// Even a refusal waits, since it may rest on what the others have written.
		<-g.ended
		err = cmp.Or(g.failure, err)
	}()
	if g.members > 0 {
		_, g.failure = g.tx.ExecContext(ctx, `SAVEPOINT member`)
	}
	if g.failure == nil {
		err = change(g.tx)
		kept = err == nil
	}
	// A full disk may have rolled back the whole transaction, and a damaged file must take none of it.
	if cannotWrite(err) || errors.Is(err, ErrDamaged) {
		g.failure = err
	}
	return err
}

// leave keeps or undoes the running change. The last in line ends the transaction.
func (c *groupCommit) leave(ctx context.Context, kept bool) {
	defer c.mu.Unlock()
	g := c.open
	if g.members > 0 {
		if !kept && g.failure == nil {
			_, g.failure = g.tx.ExecContext(ctx, `ROLLBACK TO member`)
		}
		if g.failure == nil {
			_, g.failure = g.tx.ExecContext(ctx, `RELEASE member`)
		}
	}
	g.members++
	switch {
	case g.failure != nil || g.members == 1 && !kept:
		_ = g.tx.Rollback() // It fails only if SQLite has done it already.
	case c.queued.Load() > 0 && g.members < maxGroup:
		return
	default:
		g.failure = g.tx.Commit()
	}
	c.open = nil
	close(g.ended)
}
