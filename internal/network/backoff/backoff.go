// Package backoff spaces out the tries of something that keeps failing.
package backoff

import (
	"context"
	"time"
)

// Delay is the wait after so many failures in a row: first after one, and twice as long after each further one, up to limit.
func Delay(first, limit time.Duration, failures int) time.Duration {
	for ; failures > 1 && first < limit; failures-- {
		first *= 2
	}
	return min(first, limit)
}

// Sleep waits for d, or returns ctx's error if that ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
