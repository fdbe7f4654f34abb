package slack

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/ohmo-dev/ohmo/channels/internal/catchup"
	"github.com/ohmo-dev/ohmo/internal/network/backoff"
)

// sweepEvery is how often history is read with no gap known. That finds what a
// webhook missed, or a socket that answers pings and carries no events.
const sweepEvery = 15 * time.Minute

// catchUp reads history now and at intervals, until ctx ends or the notes fail.
func (s *session) catchUp(ctx context.Context) error {
	for {
		period, cancel := context.WithTimeout(ctx, sweepEvery)
		if err := s.sweep(period); err != nil && period.Err() == nil {
			cancel()
			return fmt.Errorf("could not store what was missed on Slack: %w", err)
		}
		<-period.Done()
		cancel()
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
}

// round is one reading of every chat.
type round struct {
	*session
	// floor is where history is read from.
	floor     stamp
	timelines []timeline

	todo   []*task
	queued map[string]bool
	// spare paces the chats that nobody waits for, and leaves some of Slack's 50
	// calls a minute to those that somebody does.
	spare       *rate.Limiter
	pausedUntil time.Time
}

// task is a chat to read or, with no chat, the listing of them all.
type task struct {
	chat     string
	failures int
	due      time.Time
	// threads holds those already read, so that a chat with more of them than Slack
	// allows calls in a minute still gets to its end.
	threads map[timeline][]message
}

func (s *session) sweep(ctx context.Context) error {
	began := s.api.stampAt(time.Now())
	r := &round{
		session: s, floor: later(s.heard, stampOf(began.time().Add(-catchup.MaxGap))),
		queued: map[string]bool{}, spare: rate.NewLimiter(rate.Every(2*time.Second), 15),
	}
	if err := s.locked(ctx, func() error { return r.plan(ctx) }); err != nil {
		return err
	}
	for {
		finished, err := r.step(ctx)
		if err != nil {
			return err
		}
		if finished {
			s.heard = later(s.heard, stampOf(began.time().Add(-catchup.Overlap)))
			return catchup.Save(ctx, s.r, heardKey, s.heard)
		}
	}
}

// plan queues the chats with active timelines, the latest first, and then the listing.
func (r *round) plan(ctx context.Context) error {
	active, err := catchup.LoadCursors[activity](ctx, r.r, timelinePrefix)
	if err != nil {
		return err
	}
	for _, key := range catchup.NewestFirst(active) {
		chat, thread, _ := strings.Cut(key, "/")
		r.timelines = append(r.timelines, timeline{chat, stamp(thread)})
		r.queue(chat)
	}
	r.queue("")
	return nil
}

func (r *round) queue(chat string) {
	if !r.queued[chat] {
		r.queued[chat] = true
		r.todo = append(r.todo, &task{chat: chat, threads: map[timeline][]message{}})
	}
}

// step does one task, or waits a little for one.
func (r *round) step(ctx context.Context) (finished bool, err error) {
	waiting := map[string]time.Time{}
	err = r.locked(ctx, func() error {
		for chat, b := range r.held {
			waiting[chat] = b.since
			r.queue(chat)
		}
		if finished = len(r.todo) == 0; finished {
			r.allCaughtUp = true
		}
		return ctx.Err()
	})
	if finished || err != nil {
		return finished, err
	}
	for chat, since := range waiting {
		if time.Since(since) >= maxHold {
			if err := r.merge(ctx, chat, nil); err != nil {
				return false, err
			}
		}
	}
	if t := r.pick(waiting); t != nil {
		return false, r.attempt(ctx, t)
	}
	select {
	case <-r.wake:
	case <-time.After(time.Second):
	case <-ctx.Done():
	}
	return false, nil
}

// pick prefers a chat in which a live message waits.
func (r *round) pick(waiting map[string]time.Time) *task {
	now := time.Now()
	if now.Before(r.pausedUntil) {
		return nil
	}
	var first *task
	for _, t := range r.todo {
		if now.Before(t.due) {
			continue
		}
		if _, urgent := waiting[t.chat]; urgent {
			return t
		}
		first = cmp.Or(first, t)
	}
	if first == nil || !r.spare.Allow() {
		return nil
	}
	return first
}

// attempt puts a task off if Slack fails. It returns only the receiver's errors.
func (r *round) attempt(ctx context.Context, t *task) error {
	var missed []message
	var err error
	if t.chat == "" {
		err = r.list(ctx)
	} else {
		missed, err = r.missed(ctx, t)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil && !refused(err, closedChat...) {
		r.log.Warn("could not read what was missed on Slack", "chat", t.chat, "error", err)
	}
	if err != nil && !unreadable(err) {
		t.failures++
		t.due = time.Now().Add(backoff.Delay(time.Second, time.Minute, t.failures))
		r.pausedUntil = time.Now().Add(retryAfter(err))
		return nil
	}
	r.todo = slices.DeleteFunc(r.todo, func(other *task) bool { return other == t })
	return r.merge(ctx, t.chat, missed)
}
