package router

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync/atomic"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
)

// maxFailures is how often an event may fail, while the database answers, before it is given up.
const maxFailures = 3

// maxCrashes is how many gateways may die while taking one event.
const maxCrashes = 5

// commit runs an event's transaction. Platforms repeat an event until it is taken,
// and hold back those behind it, so one that can never succeed gets giveUp in its place.
func (r *Router) commit(ctx context.Context, event string, take, giveUp func(*store.Tx) error) error {
	if fatal, err := r.keepsCrashing(ctx, event); err != nil {
		return err
	} else if fatal {
		r.Log.Error("set aside a message or a click, since the gateway kept crashing on it")
		return r.DB.Update(ctx, giveUp)
	}
	taken := guarded(func(tx *store.Tx) error { return errors.Join(take(tx), r.forgetTries(tx, event)) })
	var beginErr error
	err := r.DB.Update(ctx, func(tx *store.Tx) error {
		if err := taken(tx); err != nil {
			return err
		}
		beginErr = guarded(r.Turns.Begin)(tx)
		return beginErr
	})
	if beginErr != nil && !store.IsOutage(err) {
		// The fault is the turn's, which has its own count of attempts.
		err = r.DB.Update(ctx, taken)
	}
	if err != nil && ctx.Err() == nil && !store.IsOutage(err) && r.DB.Ping(ctx) == nil {
		count, _ := r.failures.LoadOrStore(event, new(atomic.Int32))
		if count.(*atomic.Int32).Add(1) >= maxFailures {
			r.Log.Error("gave up on a message or a click", "error", err)
			err = r.DB.Update(ctx, giveUp)
		}
	}
	if err == nil {
		r.failures.Delete(event)
	}
	return err
}

// guarded turns a change's panic into its error.
func guarded(change func(*store.Tx) error) func(*store.Tx) error {
	return func(tx *store.Tx) (err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
		}()
		return change(tx)
	}
}

// keepsCrashing counts a try at an event before it is made, since a crash would
// undo a count made with it. That costs a commit, so it is done only after a crash.
func (r *Router) keepsCrashing(ctx context.Context, event string) (fatal bool, err error) {
	if !r.AfterCrash() {
		return false, nil
	}
	err = r.DB.Update(ctx, func(tx *store.Tx) error {
		tries, err := tx.CountTry(event)
		fatal = tries > maxCrashes
		return err
	})
	return fatal, err
}

func (r *Router) forgetTries(tx *store.Tx, event string) error {
	if !r.AfterCrash() {
		return nil
	}
	return tx.ForgetTries(event)
}

func (v *incoming) apologise() error {
	m := v.message
	sender, err := v.People.Admit(v.tx, m.In.Channel, m.From)
	if sender == nil {
		return err
	}
	if isNew, err := v.tx.FirstSightOf(v.key(), digestOf(m)); !isNew && m.Edited.IsZero() {
		return err
	}
	return v.Reply(v.People.Language(*sender).T("That failed. The gateway's log says why."))
}
