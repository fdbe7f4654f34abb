// Package supervise keeps a connection to a platform up.
package supervise

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
)

const (
	firstBackoff = 500 * time.Millisecond
	maxBackoff   = 30 * time.Second
	// steadyAfter is how long a connection must last for the delays to start over.
	steadyAfter = 30 * time.Second
)

// Run calls connect until ctx ends, with growing delays, and returns ctx's error.
// connect serves one connection, and reports itself healthy once that works. It
// returns nil if the platform asked for a new connection, which is no failure. A
// [channels.SendError] sets the least delay.
func Run(ctx context.Context, r channels.Receiver, connect func(context.Context) error) error {
	var backoff time.Duration
	for {
		began := time.Now()
		err := connect(ctx)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if time.Since(began) >= steadyAfter {
			backoff = 0
		}
		delay := backoff + rand.N(backoff/4+1)
		backoff = min(max(2*backoff, firstBackoff), maxBackoff)
		if err != nil {
			r.Health(err)
		}
		if wait, ok := errors.AsType[*channels.SendError](err); ok {
			delay = max(delay, wait.RetryAfter)
		}
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
