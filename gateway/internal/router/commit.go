package router

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync/atomic"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
)

// maxFailures is how often an event may fail, while the database answers, before it is given up.
const maxFailures = 3

// commit runs an event's transaction. Platforms repeat an event until it is taken,
// and hold back those behind it, so one that can never succeed gets giveUp in its place.
func (r *Router) commit(ctx context.Context, event string, take, giveUp func(*store.Tx) error) error {
	err := r.DB.Update(ctx, func(tx *store.Tx) (err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
		}()
		return take(tx)
	})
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

func (v *visit) apologise() error {
	m := v.message
	sender, err := v.People.Admit(v.tx, m.In.Channel, m.From)
	if sender == nil {
		return err
	}
	if isNew, err := v.tx.FirstSight(m.In.Channel + ":" + m.Key); !isNew {
		return err
	}
	return v.Reply(v.People.Language(*sender).T("That failed. The gateway's log says why."))
}
