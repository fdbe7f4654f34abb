package telegram

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-telegram/bot"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/internal/network/backoff"
)

const (
	pollWait = 25 * time.Second
	// pollGrace is how long past its wait a poll may take before it counts as dead.
	pollGrace = 5 * time.Second
	// quickTimeout bounds a call that has nothing to wait for.
	quickTimeout = 15 * time.Second

	firstBackoff = 500 * time.Millisecond
	maxBackoff   = 15 * time.Second

	// maxToasts bounds the answers to clicks that may be under way.
	maxToasts = 64
)

// listener is one run of Listen. It replaces the SDK's loop, which confirms an
// update before its handler has stored it.
type listener struct {
	*Channel
	receiver channels.Receiver
	started  bool

	pending  []json.RawMessage // fetched, and not yet taken by the receiver
	offset   int64             // confirms what has been taken; 0 if there is nothing to confirm
	healthy  bool
	failures int

	toasts     sync.WaitGroup
	toastSlots chan struct{}
}

// Listen implements [channels.Channel].
func (c *Channel) Listen(ctx context.Context, r channels.Receiver) error {
	if c.webhookURL != "" {
		return c.keepWebhook(ctx, r)
	}
	l := &listener{Channel: c, receiver: r, toastSlots: make(chan struct{}, maxToasts)}
	defer l.toasts.Wait()
	for {
		err := l.round(ctx)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			l.healthy = false
			r.Health(err)
			l.pause(ctx, err)
		case !l.healthy:
			l.healthy = true
			r.Health(nil)
		default:
			// One good round is not enough: a quick poll succeeds even against a rival poller.
			l.failures = 0
		}
	}
}

func (l *listener) pause(ctx context.Context, cause error) {
	l.failures++
	delay := backoff.Delay(firstBackoff, maxBackoff, l.failures)
	if failure, ok := errors.AsType[*apiError](cause); ok {
		delay = max(delay, failure.retryAfter)
	}
	_ = backoff.Sleep(ctx, delay) // Listen looks at ctx next.
}

// round hands over one batch of updates, or what is left of it.
func (l *listener) round(ctx context.Context) (err error) {
	if !l.started {
		if _, err := l.self(ctx); err != nil {
			return err
		}
		if err := l.dropOwnWebhook(ctx, l.receiver); err != nil {
			return err
		}
		l.started = true
	}
	if len(l.pending) == 0 {
		if err := l.poll(ctx); err != nil {
			return err
		}
	}
	for len(l.pending) > 0 && ctx.Err() == nil {
		if err := l.handleNext(ctx); err != nil {
			return fmt.Errorf("cannot store what Telegram delivered, and will try again: %w", err)
		}
	}
	return nil
}

func (l *listener) poll(ctx context.Context) (err error) {
	wait := pollWait
	if !l.healthy {
		wait = 0 // so that health is known at once
	}
	if l.pending, err = l.api.getUpdates(ctx, l.offset, wait); err != nil {
		return err
	}
	// An offset is not kept once used: after a silent week, ids start again at random.
	l.offset = 0
	if len(l.pending) > 0 && !slices.ContainsFunc(l.pending, func(raw json.RawMessage) bool { return offsetAfter(raw) > 0 }) {
		l.pending = nil
		return l.api.unreachable(errors.New("the updates have no ids"))
	}
	return nil
}

// offsetAfter returns the offset that confirms an update, or 0 if it has no id.
func offsetAfter(raw json.RawMessage) int64 {
	var update struct {
		ID *int64 `json:"update_id"`
	}
	if json.Unmarshal(raw, &update) != nil || update.ID == nil {
		return 0
	}
	return *update.ID + 1
}

// handleNext hands over the first pending updates, and keeps those that were not taken.
func (l *listener) handleNext(ctx context.Context) error {
	next := l.pending[:max(1, countIndependent(l.pending))]
	failures := make([]error, len(next))
	var others sync.WaitGroup
	for i := 1; i < len(next); i++ {
		others.Go(func() { failures[i] = l.handle(ctx, next[i]) })
	}
	failures[0] = l.handle(ctx, next[0])
	others.Wait()
	var left []json.RawMessage
	for i, raw := range next {
		// The offset is not used until nothing is pending.
		if l.offset = max(l.offset, offsetAfter(raw)); failures[i] != nil {
			left = append(left, raw)
		}
	}
	l.pending = append(left, l.pending[len(next):]...)
	return cmp.Or(failures...)
}

// countIndependent counts the first updates whose order cannot matter, so that they may
// share a wait for the disk: plain messages, each in a private chat of its own.
func countIndependent(updates []json.RawMessage) int {
	chats := map[int64]bool{}
	for i, raw := range updates {
		var update struct {
			Message struct {
				Chat struct{ ID int64 }
				Text string
			}
		}
		m := &update.Message
		if json.Unmarshal(raw, &update) != nil || m.Chat.ID <= 0 || chats[m.Chat.ID] || strings.HasPrefix(m.Text, "/") {
			return i
		}
		chats[m.Chat.ID] = true
	}
	return len(updates)
}

func (l *listener) handle(ctx context.Context, raw json.RawMessage) error {
	answer, err := l.take(ctx, l.receiver, raw)
	if err == nil && answer != nil {
		l.toast(ctx, answer)
	}
	return err
}

// toast answers a click in the background. The click is already stored, so a
// lost answer costs only a spinner on the button.
func (l *listener) toast(ctx context.Context, answer *bot.AnswerCallbackQueryParams) {
	select {
	case l.toastSlots <- struct{}{}:
	default:
		return
	}
	l.toasts.Go(func() {
		defer func() { <-l.toastSlots }()
		ctx, cancel := context.WithTimeout(ctx, quickTimeout)
		defer cancel()
		if _, err := l.sdk.AnswerCallbackQuery(ctx, answer); err != nil {
			l.log.Debug("could not answer a Telegram click", "error", unwrapSDK(err))
		}
	})
}
