package slack

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/catchup"
)

// maxHold is how long a live message waits for history before it goes ahead.
const maxHold = 30 * time.Second

// session merges one connection's live messages with those from history, so that
// each chat keeps its order and no ack waits for a call to Slack's history.
type session struct {
	*Channel
	r   channels.Receiver
	bot *identity
	// heard is how far every chat has been read: see heardKey. Only catchUp uses it.
	heard stamp
	// wake tells catchUp that a message is being held.
	wake chan struct{}

	// lock guards the receiver and the fields below. It is held for one event at a time.
	lock *semaphore.Weighted
	// Live messages are held until their chat is in caughtUp, or allCaughtUp is set.
	caughtUp    map[string]bool
	allCaughtUp bool
	held        map[string]*backlog
}

// backlog is a chat's held messages, oldest first.
type backlog struct {
	since    time.Time
	messages []message
}

func (c *Channel) openSession(ctx context.Context, r channels.Receiver) (*session, error) {
	me, err := c.identify(ctx)
	if err != nil {
		return nil, err
	}
	s := &session{
		Channel: c, r: r, bot: me, wake: make(chan struct{}, 1), lock: semaphore.NewWeighted(1),
		caughtUp: map[string]bool{}, held: map[string]*backlog{},
	}
	if err := s.load(ctx); err != nil {
		return nil, fmt.Errorf("could not load how far Slack was read: %w", err)
	}
	return s, nil
}

func (s *session) load(ctx context.Context) error {
	heard, _, err := catchup.Load[stamp](ctx, s.r, heardKey)
	if err != nil {
		return err
	}
	held, err := catchup.LoadAll[message](ctx, s.r, heldPrefix)
	if err != nil {
		return err
	}
	for _, m := range held {
		s.hold(m)
	}
	if s.heard = heard; s.heard != "" {
		return nil
	}
	s.heard = s.api.stampAt(time.Now())
	return catchup.Save(ctx, s.r, heardKey, s.heard)
}

func (s *session) withReceiver(ctx context.Context, use func(channels.Receiver) error) error {
	return s.locked(ctx, func() error { return use(s.r) })
}

func (s *session) locked(ctx context.Context, do func() error) error {
	if err := s.lock.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.lock.Release(1)
	return do()
}

func (s *session) take(ctx context.Context, m message) error {
	return s.locked(ctx, func() error {
		if s.allCaughtUp || s.caughtUp[m.Chat] {
			return s.deliver(ctx, s.r, m, s.bot)
		}
		m = s.held[m.Chat].latest(m)
		if err := catchup.Save(ctx, s.r, heldKey(m), m); err != nil {
			return err
		}
		s.hold(m)
		return nil
	})
}

// latest returns what to hold for m, given any version of it that is held already.
func (b *backlog) latest(m message) message {
	if b == nil {
		return m
	}
	at, held := slices.BinarySearchFunc(b.messages, m, byStamp)
	switch {
	case !held || m.Change == deleted:
		return m
	case m.Change == "" || b.messages[at].Change == deleted || b.messages[at].Edited.At.after(m.Edited.At):
		return b.messages[at]
	}
	// A message that the receiver has not had is still new to it after an edit.
	m.Change = b.messages[at].Change
	return m
}

func (s *session) hold(m message) {
	b := s.held[m.Chat]
	if b == nil {
		b = &backlog{since: time.Now()}
		s.held[m.Chat] = b
	}
	if at, repeated := slices.BinarySearchFunc(b.messages, m, byStamp); !repeated {
		b.messages = slices.Insert(b.messages, at, m)
	} else {
		b.messages[at] = m
	}
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

func byStamp(a, b message) int { return a.Stamp.compare(b.Stamp) }

// replay delivers a message from history, which the receiver may have had before.
func (s *session) replay(ctx context.Context, m message) error {
	if s.relevanceOf(m, s.bot) == unaddressed {
		// A remark to others must not pass for a follow-up because its author has
		// mentioned the bot since.
		seen, _, err := catchup.Load[activity](ctx, s.r, timeline{m.Chat, m.thread()}.key())
		if err != nil || seen.Called.after(m.Stamp) {
			return err
		}
	}
	if err := s.deliver(ctx, s.r, m, s.bot); err != nil || m.Edited.At == "" {
		return err
	}
	m.Change = edited // The edit may be all that was missed.
	return s.deliver(ctx, s.r, m, s.bot)
}

// merge delivers a chat's missed and held messages in order, and holds no more of
// them. Live events get their turn between any two.
func (s *session) merge(ctx context.Context, chat string, missed []message) (err error) {
	for done := false; !done && err == nil; {
		err = s.locked(ctx, func() error {
			b := s.held[chat]
			switch {
			case len(missed) > 0 && (b == nil || b.messages[0].Stamp.after(missed[0].Stamp)):
				m := missed[0]
				missed = missed[1:]
				return s.replay(ctx, m)
			case b != nil:
				if len(missed) > 0 && missed[0].Stamp == b.messages[0].Stamp {
					missed = missed[1:]
				}
				return s.release(ctx, b)
			}
			s.caughtUp[chat], done = true, true
			return nil
		})
	}
	return err
}

// release delivers the first message of b.
func (s *session) release(ctx context.Context, b *backlog) error {
	m := b.messages[0]
	if err := s.deliver(ctx, s.r, m, s.bot); err != nil {
		return err
	}
	if b.messages = b.messages[1:]; len(b.messages) == 0 {
		delete(s.held, m.Chat)
	}
	return s.r.Remember(ctx, heldKey(m), "")
}
