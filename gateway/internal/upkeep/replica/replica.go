// Package replica is one gateway's place among those that share a database: its
// heartbeat, its leases, and the recovery of a dead one's work.
package replica

import (
	"context"
	"crypto/rand"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
)

const (
	beatEvery = time.Second
	// DeadAfter is the silence after which a replica's work passes to the others.
	DeadAfter = 4 * time.Second
	// sweepEvery is how often a replica looks for work that is on record as its own, but that it is not doing.
	sweepEvery = 2 * time.Second
)

// Replica is this process.
type Replica struct {
	// ID is new at every start.
	ID  string
	db  *store.DB
	log *slog.Logger
	// lost is what the last sweep, at swept, found.
	lost  store.LostWork
	swept time.Time
	// crashSeen is when it last found that another had died.
	crashSeen atomic.Pointer[time.Time]
}

// AfterCrash reports whether a gateway was found dead within the last minute.
func (r *Replica) AfterCrash() bool {
	seen := r.crashSeen.Load()
	return seen != nil && time.Since(*seen) < time.Minute
}

// Join registers a replica and recovers the work of the dead. On SQLite that is
// every other one, since the file admits one gateway at a time.
func Join(ctx context.Context, db *store.DB, log *slog.Logger) (*Replica, error) {
	r := &Replica{ID: strings.ToLower(rand.Text()[:16]), db: db, log: log}
	var silence time.Duration
	if db.Shared() {
		silence = DeadAfter
	}
	if err := r.beat(ctx); err != nil {
		return nil, err
	}
	return r, r.reap(ctx, silence)
}

// Leave frees the replica's leases and hands back what it has not finished.
func (r *Replica) Leave(ctx context.Context) error {
	return r.db.Update(ctx, func(tx *store.Tx) error {
		if err := tx.RemoveReplica(r.ID); err != nil {
			return err
		}
		_, err := tx.Recover(false)
		return err
	})
}

// Heartbeat beats, reaps and calls onBeat every second until ctx ends. On SQLite
// there is nobody to tell, and it returns at once.
func (r *Replica) Heartbeat(ctx context.Context, onBeat func(context.Context) error) {
	if !r.db.Shared() {
		return
	}
	ticker := time.NewTicker(beatEvery)
	defer ticker.Stop()
	lastBeat := time.Now()
	var reapFrom time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		err := r.beat(ctx)
		if err == nil {
			// After an outage everyone looks dead. Give the others time to beat.
			if time.Since(lastBeat) > DeadAfter-beatEvery {
				reapFrom = time.Now().Add(DeadAfter)
			}
			lastBeat, err = time.Now(), onBeat(ctx)
		}
		if err == nil && time.Now().After(reapFrom) {
			err = r.reap(ctx, DeadAfter)
		}
		if err == nil && time.Since(r.swept) >= sweepEvery {
			err = r.sweep(ctx)
		}
		if err != nil && ctx.Err() == nil {
			r.log.Warn("the heartbeat failed", "error", err)
		}
	}
}

func (r *Replica) beat(ctx context.Context) error {
	return r.db.Update(ctx, func(tx *store.Tx) error { return tx.Beat(r.ID) })
}

func (r *Replica) sweep(ctx context.Context) (err error) {
	var recovered int
	r.lost, recovered, err = r.db.RecoverLostWork(ctx, r.ID, r.lost)
	if r.swept = time.Now(); recovered > 0 && err == nil {
		r.log.Info("resuming work whose start went unanswered", "jobs", recovered)
	}
	return err
}

func (r *Replica) reap(ctx context.Context, silence time.Duration) error {
	return r.db.Update(ctx, func(tx *store.Tx) error {
		removed, err := tx.RemoveSilent(r.ID, silence)
		if err != nil {
			return err
		}
		if removed && r.db.Shared() {
			tx.AfterCommit(func() { r.log.Warn("a replica has gone silent, and its work passes to the others") })
		}
		if removed {
			tx.AfterCommit(func() { r.crashSeen.Store(new(time.Now())) })
		}
		if err := tx.NoteOlderReplicas(); err != nil {
			return err
		}
		recovered, err := tx.Recover(true)
		if recovered > 0 {
			tx.AfterCommit(func() { r.log.Info("resuming interrupted work", "jobs", recovered) })
		}
		return err
	})
}

// WithLease runs work whenever this replica holds the named lease, until ctx
// ends. work must return when its context does. standby is called while another
// replica holds the lease.
func (r *Replica) WithLease(ctx context.Context, name string, work func(context.Context), standby func()) {
	var worker sync.WaitGroup
	var stopWork context.CancelFunc
	stop := func() {
		if stopWork != nil {
			stopWork()
			worker.Wait()
			stopWork = nil
		}
	}
	defer func() {
		stop()
		// Leave frees it too, but only after the drain.
		_ = r.db.Update(context.WithoutCancel(ctx), func(tx *store.Tx) error { return tx.ReleaseLease(name, r.ID) })
	}()
	for {
		var held bool
		err := r.db.Update(ctx, func(tx *store.Tx) (err error) {
			held, err = tx.TakeLease(name, r.ID)
			return err
		})
		switch {
		case err != nil || !held:
			// Without the database nothing could be accepted anyway.
			if stop(); err == nil {
				standby()
			}
		case stopWork == nil:
			workCtx, cancel := context.WithCancel(ctx)
			stopWork = cancel
			worker.Go(func() { work(workCtx) })
		}
		again := time.After(beatEvery)
		if stopWork != nil && !r.db.Shared() {
			again = nil
		}
		select {
		case <-again:
		case <-ctx.Done():
			return
		}
	}
}
