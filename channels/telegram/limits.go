package telegram

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/ohmo-dev/ohmo/channels"
)

const (
	overallRate = 30 // a second, and in a burst
	// overallReserve is the part of a burst that only real messages may use.
	overallReserve = 15

	privateGap, privateBurst = time.Second, 3
	// A burst and a minute's refill make the 20 that a group may get in a minute.
	groupGap, groupBurst = 4 * time.Second, 5

	// sweepFrom is the number of chats below which idle ones are not worth forgetting.
	sweepFrom = 256
)

// cost is how a call counts against the limits.
type cost struct {
	// inChat calls use the chat's allowance as well as the overall one.
	inChat bool
	// optional calls never wait, and leave enough for a real message.
	optional bool
}

var errBusy = errors.New("skipped, to stay within Telegram's rate limits")

// limits paces calls, and keeps them from a chat that Telegram has answered with 429.
type limits struct {
	overall *rate.Limiter

	mu      sync.Mutex
	chats   map[int64]*chatLimit
	sweepAt int
}

type chatLimit struct {
	pace        *rate.Limiter
	pausedUntil time.Time
}

func newLimits() *limits {
	return &limits{overall: rate.NewLimiter(overallRate, overallRate), chats: map[int64]*chatLimit{}}
}

// admit returns when a call to chat may be made.
func (l *limits) admit(ctx context.Context, chat int64, c cost) error {
	if err := l.paused(chat); err != nil {
		return err
	}
	if c.optional {
		return l.takeSpare(chat, c)
	}
	if c.inChat {
		if err := l.pace(chat).Wait(ctx); err != nil {
			return err
		}
	}
	if err := l.overall.Wait(ctx); err != nil {
		return err
	}
	return l.paused(chat) // another call may have met a 429 meanwhile
}

func (l *limits) takeSpare(chat int64, c cost) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.overall.Tokens() < overallReserve+1 {
		return errBusy
	}
	if c.inChat {
		if pace := l.chat(chat).pace; pace.Tokens() < 2 || !pace.Allow() {
			return errBusy
		}
	}
	l.overall.Allow()
	return nil
}

func (l *limits) pace(chat int64) *rate.Limiter {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.chat(chat).pace
}

func (l *limits) pause(chat int64, d time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if limit, until := l.chat(chat), time.Now().Add(d); until.After(limit.pausedUntil) {
		limit.pausedUntil = until
	}
}

func (l *limits) paused(chat int64) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if limit := l.chats[chat]; limit != nil {
		if left := time.Until(limit.pausedUntil); left > 0 {
			return &channels.SendError{RetryAfter: left, Err: fmt.Errorf("the chat must be left alone for %v more, at Telegram's request", left.Round(time.Second))}
		}
	}
	return nil
}

// chat is called with the lock held.
func (l *limits) chat(id int64) *chatLimit {
	if limit := l.chats[id]; limit != nil {
		return limit
	}
	if len(l.chats) >= l.sweepAt {
		maps.DeleteFunc(l.chats, func(_ int64, limit *chatLimit) bool { return limit.idle() })
		l.sweepAt = max(sweepFrom, 2*len(l.chats))
	}
	limit := &chatLimit{pace: rate.NewLimiter(rate.Every(privateGap), privateBurst)}
	if isGroup(id) {
		limit.pace = rate.NewLimiter(rate.Every(groupGap), groupBurst)
	}
	l.chats[id] = limit
	return limit
}

// idle reports whether a fresh limit would behave the same.
func (c *chatLimit) idle() bool {
	return c.pace.Tokens() >= float64(c.pace.Burst()) && time.Now().After(c.pausedUntil)
}
