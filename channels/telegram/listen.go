package telegram

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/internal/clip"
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
	me       *models.User

	pending []json.RawMessage // fetched, and not yet taken by the receiver
	offset  int64             // confirms what has been taken; 0 if there is nothing to confirm
	healthy bool
	backoff time.Duration

	toasts     sync.WaitGroup
	toastSlots chan struct{}
}

// Listen implements [channels.Channel].
func (c *Channel) Listen(ctx context.Context, r channels.Receiver) error {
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
			l.backoff = 0
		}
	}
}

func (l *listener) pause(ctx context.Context, cause error) {
	l.backoff = min(max(2*l.backoff, firstBackoff), maxBackoff)
	delay := l.backoff
	if failure, ok := errors.AsType[*apiError](cause); ok {
		delay = max(delay, failure.retryAfter)
	}
	select {
	case <-time.After(delay):
	case <-ctx.Done():
	}
}

// round hands over one batch of updates, or what is left of it.
func (l *listener) round(ctx context.Context) (err error) {
	if l.me == nil {
		if l.me, err = l.identify(ctx); err != nil {
			l.me = nil
			return err
		}
	}
	if len(l.pending) == 0 {
		if err := l.poll(ctx); err != nil {
			return err
		}
	}
	for ; len(l.pending) > 0 && ctx.Err() == nil; l.pending = l.pending[1:] {
		if err := l.handle(ctx, l.pending[0]); err != nil {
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

// handle returns an error only if the receiver does.
func (l *listener) handle(ctx context.Context, raw json.RawMessage) error {
	var update models.Update
	if err := json.Unmarshal(raw, &update); err != nil {
		l.log.Warn("skipped a Telegram update that cannot be decoded", "update", offsetAfter(raw)-1, "error", clip.Line(err.Error(), 200))
	} else if err := l.deliver(ctx, &update); err != nil {
		return err
	}
	l.offset = max(l.offset, offsetAfter(raw))
	return nil
}

func (l *listener) deliver(ctx context.Context, update *models.Update) error {
	if click := update.CallbackQuery; click != nil && isHuman(&click.From) {
		toast, err := l.receiver.Click(ctx, channels.Click{From: senderOf(&click.From), Data: click.Data})
		if err == nil {
			l.toast(ctx, click.ID, toast)
		}
		return err
	}
	if message, ok := normalise(update.Message, l.me); ok {
		return l.receiver.Message(ctx, message)
	}
	return nil
}

// toast answers a click in the background. The click is already stored, so a
// lost answer costs only a spinner on the button.
func (l *listener) toast(ctx context.Context, click, text string) {
	select {
	case l.toastSlots <- struct{}{}:
	default:
		return
	}
	l.toasts.Go(func() {
		defer func() { <-l.toastSlots }()
		ctx, cancel := context.WithTimeout(ctx, quickTimeout)
		defer cancel()
		if _, err := l.sdk.AnswerCallbackQuery(ctx, &bot.AnswerCallbackQueryParams{CallbackQueryID: click, Text: clip.Line(text, 200)}); err != nil {
			l.log.Debug("could not answer a Telegram click", "error", unwrapSDK(err))
		}
	})
}
