package feishu

import (
	"cmp"
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
)

// quotaPause is how long Feishu is left alone once the month's calls are spent. An administrator may buy more at any time.
const quotaPause = 5 * time.Minute

// quota tracks whether the organisation has spent the month's API calls. Signing in and events still work then.
type quota struct {
	// changed wakes the listener.
	changed chan struct{}

	mu sync.Mutex
	// nextTry is zero while calls are taken.
	nextTry time.Time
}

func quotaError(wait time.Duration) error {
	return &apiError{status: http.StatusTooManyRequests, code: codeQuotaSpent, retryAfter: wait}
}

// admit refuses a call that comes within the pause.
func (q *quota) admit() error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if left := time.Until(q.nextTry); left > 0 {
		return quotaError(left)
	}
	return nil
}

// note takes the result of a call.
func (q *quota) note(err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case hasCode(err, codeQuotaSpent):
		q.nextTry = time.Now().Add(quotaPause)
	case err == nil && !q.nextTry.IsZero():
		q.nextTry = time.Time{}
	default:
		return
	}
	select {
	case q.changed <- struct{}{}:
	default:
	}
}

// problem returns an error from the first refusal until a call works again.
func (q *quota) problem() error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.nextTry.IsZero() {
		return nil
	}
	return quotaError(quotaPause)
}

// probeQuota makes the smallest of the calls that count, and returns an error only if the quota is spent.
func (c *Channel) probeQuota(ctx context.Context) error {
	if err := c.api.get(ctx, "/open-apis/im/v1/chats?page_size=1", &struct{}{}); hasCode(err, codeQuotaSpent) {
		return err
	}
	return nil
}

// quotaReporter is a receiver whose health includes the quota, so that a working connection does not hide it.
type quotaReporter struct {
	channels.Receiver
	channels.Observer
	c *Channel

	mu         sync.Mutex
	reported   bool
	connection error
}

func (r *quotaReporter) Health(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.reported, r.connection = true, err
	r.report()
}

// report is called with the lock held.
func (r *quotaReporter) report() {
	if r.reported {
		r.Receiver.Health(cmp.Or(r.connection, r.c.api.quota.problem()))
	}
}

// watch reports each change until ctx ends. It probes while the quota is spent, in case nothing else is waiting to be sent.
func (r *quotaReporter) watch(ctx context.Context) {
	for {
		var probe <-chan time.Time
		if r.c.api.quota.problem() != nil {
			probe = time.After(quotaPause)
		}
		select {
		case <-ctx.Done():
			return
		case <-probe:
			_ = r.c.probeQuota(ctx) // The quota has noted the result.
		case <-r.c.api.quota.changed:
			r.mu.Lock()
			r.report()
			r.mu.Unlock()
		}
	}
}
