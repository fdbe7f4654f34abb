// Package pace keeps an adapter's calls within its platform's rate limits.
package pace

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/ohmo-dev/ohmo/channels"
)

// sweepFrom is the number of chats below which idle ones are not worth forgetting.
const sweepFrom = 256

// Rate allows Burst calls at once, and one more every Gap. The zero Gap is no limit.
type Rate struct {
	Gap   time.Duration
	Burst int
}

func (r Rate) limiter() *rate.Limiter { return rate.NewLimiter(rate.Every(r.Gap), r.Burst) }

// Cost is how a call counts against the limits.
type Cost struct {
	// InChat calls use the chat's allowance as well as the overall one.
	InChat bool
	// Optional calls never wait, and leave enough for a real message.
	Optional bool
}

// Budget bounds the optional calls to each chat. The zero Budget is no bound.
type Budget struct {
	// Rate spreads them out.
	Rate Rate
	// PerMinute is the number of calls of any cost, within a minute, at which they are skipped.
	PerMinute int
}

// ErrBusy is the answer to an optional call when the limits are tight.
var ErrBusy = errors.New("skipped, to stay within the rate limits")

// Limits paces calls, and keeps them from a chat that the platform has throttled.
type Limits struct {
	overall *rate.Limiter
	perChat func(chat string) Rate
	budget  Budget

	mu      sync.Mutex
	chats   map[string]*chatLimit
	sweepAt int
}

type chatLimit struct {
	pace        *rate.Limiter
	pausedUntil time.Time
	// skipUntil is a pause for optional calls alone.
	skipUntil time.Time
	// spare and recent, the times of the last minute's calls, are kept only under a [Budget].
	spare  *rate.Limiter
	recent []time.Time
}

// New returns limits for all chats together, and for each.
func New(overall Rate, perChat func(chat string) Rate) *Limits {
	return &Limits{overall: overall.limiter(), perChat: perChat, chats: map[string]*chatLimit{}}
}

// WithBudget gives new limits a budget, and returns them.
func (l *Limits) WithBudget(b Budget) *Limits {
	l.budget = b
	return l
}

// Admit returns when a call to chat may be made. For a paused chat it returns
// at once, with a [channels.SendError].
func (l *Limits) Admit(ctx context.Context, chat string, c Cost) error {
	if err := l.paused(chat); err != nil {
		return err
	}
	if c.Optional {
		return l.takeSpare(chat, c)
	}
	if c.InChat {
		if err := l.pace(chat).Wait(ctx); err != nil {
			return err
		}
	}
	if err := l.overall.Wait(ctx); err != nil {
		return err
	}
	if l.budget.PerMinute > 0 {
		l.mu.Lock()
		l.count(l.chat(chat))
		l.mu.Unlock()
	}
	return l.paused(chat) // another call may have met a 429 meanwhile
}

func (l *Limits) takeSpare(chat string, c Cost) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	limit := l.chat(chat)
	if time.Now().Before(limit.skipUntil) || l.overall.Tokens() < float64(l.overall.Burst())/2+1 || c.InChat && limit.pace.Tokens() < 2 {
		return ErrBusy
	}
	if l.budget.PerMinute > 0 {
		if limit.lastMinute() >= l.budget.PerMinute || !limit.spare.Allow() {
			return ErrBusy
		}
		l.count(limit)
	}
	if c.InChat {
		limit.pace.Allow()
	}
	l.overall.Allow()
	return nil
}

// count notes a call for the budget. The lock is held.
func (l *Limits) count(limit *chatLimit) {
	limit.recent = append(limit.recent[max(0, len(limit.recent)+1-l.budget.PerMinute):], time.Now())
}

func (l *Limits) pace(chat string) *rate.Limiter {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.chat(chat).pace
}

// Pause keeps all calls from a chat for a while.
func (l *Limits) Pause(chat string, d time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if limit, until := l.chat(chat), time.Now().Add(d); until.After(limit.pausedUntil) {
		limit.pausedUntil = until
	}
}

// Throttled notes the pause that a platform asked for in refusing a call. One that an optional call
// met holds only for optional calls: a real message is tried, and waits only if it is refused itself.
func (l *Limits) Throttled(chat string, c Cost, d time.Duration) {
	if !c.Optional {
		l.Pause(chat, d)
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if limit, until := l.chat(chat), time.Now().Add(d); until.After(limit.skipUntil) {
		limit.skipUntil = until
	}
}

func (l *Limits) paused(chat string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if limit := l.chats[chat]; limit != nil {
		if left := time.Until(limit.pausedUntil); left > 0 {
			return &channels.SendError{RetryAfter: left, Err: fmt.Errorf("the chat must be left alone for %v more, at the platform's request", left.Round(time.Second))}
		}
	}
	return nil
}

// chat is called with the lock held.
func (l *Limits) chat(id string) *chatLimit {
	if limit := l.chats[id]; limit != nil {
		return limit
	}
	if len(l.chats) >= l.sweepAt {
		maps.DeleteFunc(l.chats, func(_ string, limit *chatLimit) bool { return limit.idle() })
		l.sweepAt = max(sweepFrom, 2*len(l.chats))
	}
	limit := &chatLimit{pace: l.perChat(id).limiter()}
	if l.budget.PerMinute > 0 {
		limit.spare = l.budget.Rate.limiter()
	}
	l.chats[id] = limit
	return limit
}

// lastMinute counts the calls of the last minute, up to the budget.
func (c *chatLimit) lastMinute() int {
	c.recent = slices.DeleteFunc(c.recent, func(at time.Time) bool { return time.Since(at) > time.Minute })
	return len(c.recent)
}

// idle reports whether a fresh limit would behave the same.
func (c *chatLimit) idle() bool {
	now := time.Now()
	return c.pace.Tokens() >= float64(c.pace.Burst()) && now.After(c.pausedUntil) && now.After(c.skipUntil) && c.lastMinute() == 0
}
