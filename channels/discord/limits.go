package discord

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/ohmo-dev/ohmo/channels/internal/pace"
	"github.com/ohmo-dev/ohmo/channels/internal/supervise"
	"github.com/ohmo-dev/ohmo/internal/network/backoff"
)

const (
	// maxWait is the longest that a call waits for its route to be reset.
	maxWait = 10 * time.Second

	everyRoute = "*"
)

// limits keeps calls within Discord's rate limits.
type limits struct {
	// chats paces calls to about 50 a second in all, and 5 writes to a chat in 5 s.
	chats *pace.Limits
	// routes holds only pauses: what Discord's headers say is used up.
	routes *pace.Limits
}

func newLimits() limits {
	return limits{
		chats:  pace.New(pace.Rate{Gap: time.Second / 25, Burst: 25}, func(string) pace.Rate { return pace.Rate{Gap: time.Second, Burst: 5} }),
		routes: pace.New(pace.Rate{}, func(string) pace.Rate { return pace.Rate{} }),
	}
}

// call makes a request in its turn. A 429 pauses all the calls that share its bucket.
func (c *Channel) call(ctx context.Context, bucket string, cost pace.Cost, r request) error {
	route := r.method + " " + bucket
	spare := "spare " + route
	if cost.Optional && c.limits.routes.Admit(ctx, spare, pace.Cost{}) != nil {
		return pace.ErrBusy
	}
	if err := c.limits.routes.Admit(ctx, route, pace.Cost{}); err != nil {
		wait := supervise.RetryAfter(err)
		if wait == 0 || wait > maxWait || backoff.Sleep(ctx, wait) != nil {
			return err
		}
	}
	if err := c.limits.chats.Admit(ctx, bucket, cost); err != nil {
		return err
	}
	if err := c.limits.routes.Admit(ctx, everyRoute, pace.Cost{}); err != nil {
		return err
	}
	left, err := c.api.do(ctx, r)
	if left.remaining <= 1 {
		c.limits.routes.Pause(spare, left.reset)
	}
	if left.remaining == 0 {
		c.limits.routes.Pause(route, left.reset)
	}
	if failure, ok := errors.AsType[*apiError](err); ok && failure.global {
		c.limits.routes.Pause(everyRoute, failure.retryAfter)
	} else if ok {
		c.limits.chats.Pause(bucket, failure.retryAfter)
	}
	return err
}

// read gets something about a channel or a server. It has a bucket of its own, so
// that a chat which may not be written to can still be heard.
func (c *Channel) read(ctx context.Context, about, path string, result any) error {
	return c.call(ctx, "read "+about, pace.Cost{}, request{method: http.MethodGet, path: path, result: result})
}
