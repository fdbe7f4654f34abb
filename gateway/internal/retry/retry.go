// Package retry repeats work that can fail only while the database is away.
package retry

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/ohmo-dev/ohmo/internal/network/backoff"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
)

// Do calls work until it succeeds, is fenced or ctx ends. It waits in place,
// since putting a job back in the queue would need the database too.
func Do(ctx context.Context, log *slog.Logger, what string, work func() error) error {
	for failures := 1; ; failures++ {
		err := work()
		if err == nil || errors.Is(err, store.ErrFenced) || ctx.Err() != nil {
			return err
		}
		log.Warn("could not "+what+"; trying again", "error", err)
		if err := backoff.Sleep(ctx, backoff.Delay(100*time.Millisecond, 5*time.Second, failures)); err != nil {
			return err
		}
	}
}
