package slack

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
)

// maxHold is how long a live message waits for history before it goes ahead.
const maxHold = 30 * time.Second

// standing is how far a chat has caught up.
type standing int

const (
	// behind chats may have a gap. Their live messages are held.
	behind standing = iota
	// late chats have a gap that could not be read. Their live messages go ahead,
	// and leave the cursors alone so that the gap is read later.
	late
	current
)

// session merges one connection's live messages with those from history, so that
// each chat keeps its order and no ack waits for a call to Slack's history.
type session struct {
	*Channel
	r   channels.Receiver
	bot *identity
	// heard is the note of that name. Only catchUp uses it.
	heard stamp
	// wake tells catchUp that a message is being held.
	wake chan struct{}

	// turn guards the receiver and the fields below. It is held for one event at a time.
	turn      chan struct{}
	standings map[string]standing
	// others is the standing of the chats not in standings.
	others standing
	held   map[string]*backlog
	// known holds the lanes that have a cursor.
	known map[lane]bool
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
		Channel: c, r: r, bot: me, wake: make(chan struct{}, 1), turn: make(chan struct{}, 1),
		standings: map[string]standing{}, held: map[string]*backlog{}, known: map[lane]bool{},
	}
	if err := s.load(ctx); err != nil {
		return nil, fmt.Errorf("could not load Slack's cursors: %w", err)
	}
	return s, nil
}

func (s *session) load(ctx context.Context) error {
	heard, err := recall[stamp](ctx, s.r, heardKey)
	if err != nil {
		return err
	}
	held, err := recall[message](ctx, s.r, heldPrefix)
	if err != nil {
		return err
	}
	for _, m := range held {
		s.hold(m)
	}
	if s.heard = heard[""]; s.heard != "" {
		return nil
	}
	s.heard = s.api.stampAt(time.Now())
	return remember(ctx, s.r, heardKey, s.heard)
}

func (s *session) inTurn(ctx context.Context, use func(channels.Receiver) error) error {
	return s.locked(ctx, func() error { return use(s.r) })
}

func (s *session) locked(ctx context.Context, do func() error) error {
	select {
	case s.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { <-s.turn }()
	return do()
}

func (s *session) take(ctx context.Context, m message) error {
	return s.locked(ctx, func() error {
		state, ok := s.standings[m.Chat]
		if !ok {
			state = s.others
		}
		if state != behind {
			err := s.deliver(ctx, m, state == current)
			if err != nil {
				s.standings[m.Chat] = late
			}
			return err
		}
		if err := remember(ctx, s.r, heldKey(m), m); err != nil {
			return err
		}
		s.hold(m)
		return nil
	})
}

func (s *session) hold(m message) {
	b := s.held[m.Chat]
	if b == nil {
		b = &backlog{since: time.Now()}
		s.held[m.Chat] = b
	}
	if at, repeated := slices.BinarySearchFunc(b.messages, m, byStamp); !repeated {
		b.messages = slices.Insert(b.messages, at, m)
	}
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

func byStamp(a, b message) int { return a.Stamp.compare(b.Stamp) }

// deliver hands m over and notes its lanes. gapless says that nothing before it is missing.
func (s *session) deliver(ctx context.Context, m message, gapless bool) error {
	if err := s.hand(ctx, s.r, m, s.bot); err != nil {
		return err
	}
	mark := cursor{Used: m.Stamp}
	if gapless {
		mark.Read = m.Stamp
	}
	for _, l := range slices.Compact([]lane{{m.Chat, m.thread()}, {m.Chat, later(m.thread(), s.answerIn(m))}}) {
		if !s.known[l] && s.concernOf(m, s.bot) != addressed {
			continue
		}
		s.known[l] = true
		if err := remember(ctx, s.r, l.key(), mark); err != nil {
			return err
		}
	}
	return nil
}

// merge delivers a chat's missed and held messages in order, and leaves the chat
// in the standing end. Live events get their turn between any two.
func (s *session) merge(ctx context.Context, chat string, missed []message, end standing) (err error) {
	for done := false; !done && err == nil; {
		err = s.locked(ctx, func() error {
			b := s.held[chat]
			switch {
			case len(missed) > 0 && (b == nil || b.messages[0].Stamp.after(missed[0].Stamp)):
				m := missed[0]
				missed = missed[1:]
				return s.deliver(ctx, m, end == current)
			case b != nil:
				if len(missed) > 0 && missed[0].Stamp == b.messages[0].Stamp {
					missed = missed[1:]
				}
				return s.release(ctx, b, end == current)
			}
			s.standings[chat], done = end, true
			return nil
		})
	}
	return err
}

// release delivers the first message of b.
func (s *session) release(ctx context.Context, b *backlog, gapless bool) error {
	m := b.messages[0]
	if err := s.deliver(ctx, m, gapless); err != nil {
		return err
	}
	if b.messages = b.messages[1:]; len(b.messages) == 0 {
		delete(s.held, m.Chat)
	}
	return s.r.Remember(ctx, heldKey(m), "")
}
