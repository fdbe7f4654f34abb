package store

import (
	"context"
	"errors"
)

// Peek runs queries on a database without creating, migrating or locking it.
func Peek(ctx context.Context, opts Options, read func(*Tx) error) (err error) {
	var e engine
	if opts.URL == "" {
		e, err = peekSQLite(opts.SQLitePath)
	} else {
		e, err = openPostgres(ctx, opts.URL, opts.Log)
	}
	if err != nil {
		return err
	}
	return errors.Join(read((&DB{engine: e, now: opts.Now}).Read(ctx)), e.close())
}
