// Package retry repeats work that can fail only while the database is away.
package retry

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
)

// Do calls work until it succeeds, is fenced or ctx ends. It waits in place,
// since putting a job back in the queue would need the database too.
func Do(ctx context.Context, log *slog.Logger, what string, work func() error) error {
	for wait := 100 * time.Millisecond; ; wait = min(2*wait, 5*time.Second) {
		err := work()
		if err == nil || errors.Is(err, store.ErrFenced) || ctx.Err() != nil {
			return err
		}
		log.Warn("could not "+what+"; trying again", "error", err)
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
