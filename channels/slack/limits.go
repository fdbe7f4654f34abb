package slack

import (
	"context"
	"time"

	"github.com/ohmo-dev/ohmo/channels/internal/pace"
)

// newPostLimits allows a chat one post a second, after a short burst.
func newPostLimits() *pace.Limits {
	return pace.New(pace.Rate{Gap: time.Second / 5, Burst: 50}, func(string) pace.Rate { return pace.Rate{Gap: time.Second, Burst: 3} })
}

// newEditLimits makes the 50 edits that a whole workspace may get in a minute
// from a burst and a minute's refill. It knows one chat, workspace.
func newEditLimits() *pace.Limits { return newLimit(1500*time.Millisecond, 10) }

// newLimit is a limit that a whole workspace has for some methods.
func newLimit(gap time.Duration, burst int) *pace.Limits {
	return pace.New(pace.Rate{Gap: gap, Burst: burst}, func(string) pace.Rate { return pace.Rate{} })
}

const workspace = ""

// paced makes a request in its turn, and notes a pause that Slack asks for.
func paced(ctx context.Context, limits *pace.Limits, chat string, cost pace.Cost, request func(context.Context) error) error {
	if err := limits.Admit(ctx, chat, cost); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	err := request(ctx)
	if pause := retryAfter(err); pause > 0 {
		limits.Throttled(chat, cost, pause)
	}
	return sendError(err)
}
