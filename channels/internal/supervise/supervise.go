// Package supervise keeps a connection to a platform up.
package supervise

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/internal/network/backoff"
)

const (
	// steadyAfter is how long a connection must last for the delays to start over.
	steadyAfter = 30 * time.Second
	// MaxRetryDelay is the longest that [Retry] waits of its own accord.
	MaxRetryDelay = 15 * time.Second
)

// Run calls connect until ctx ends, with growing delays, and returns ctx's error.
// connect serves one connection, and reports itself healthy once that works. It
// returns nil if the platform asked for a new connection, which is no failure. A
// [channels.SendError] sets the least delay.
func Run(ctx context.Context, r channels.Receiver, connect func(context.Context) error) error {
	for failures := 0; ; failures++ {
		began := time.Now()
		err := connect(ctx)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if time.Since(began) >= steadyAfter {
			failures = 0
		}
		if err != nil {
			r.Health(err)
		}
		var delay time.Duration
		if failures > 0 {
			delay = backoff.Delay(500*time.Millisecond, 30*time.Second, failures)
		}
		if err := backoff.Sleep(ctx, max(delay+rand.N(delay/4+1), RetryAfter(err))); err != nil {
			return err
		}
	}
}

// Retry repeats step until it works or ctx ends, so that no later event overtakes the one that
// step stores. It reports each failure to r, and then the recovery. A [channels.SendError] sets the least delay.
func Retry(ctx context.Context, r channels.Receiver, step func() error) error {
	for failures := 0; ; failures++ {
		err := step()
		if err == nil && failures > 0 {
			r.Health(nil)
		}
		if err == nil || ctx.Err() != nil {
			return err
		}
		r.Health(err)
		if err := backoff.Sleep(ctx, max(backoff.Delay(250*time.Millisecond, MaxRetryDelay, failures+1), RetryAfter(err))); err != nil {
			return err
		}
	}
}

// RetryAfter returns the pause that a [channels.SendError] asks for, or 0.
func RetryAfter(err error) time.Duration {
	if failure, ok := errors.AsType[*channels.SendError](err); ok {
		return failure.RetryAfter
	}
	return 0
}
