package store

import (
	"context"
	"errors"
)

// Peek runs queries on a database without creating, migrating or locking it.
func Peek(ctx context.Context, opts Options, read func(*Tx) error) (err error) {
	e, err := openToRead(ctx, opts)
	if err != nil {
		return err
	}
	return errors.Join(read((&DB{engine: e, now: opts.Now}).Read(ctx)), e.close())
}

// openToRead opens a database as it is: it takes no lock, and creates and migrates nothing.
func openToRead(ctx context.Context, opts Options) (engine, error) {
	if opts.URL == "" {
		return peekSQLite(opts.SQLitePath)
	}
	return openPostgres(ctx, opts.URL)
}
