package gateway

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/network/backoff"
)

// channelServices is the [channels.Services] of one bot.
type channelServices struct {
	gateway      *gateway
	channel, bot string
	// locked holds a value while the bot's lock is held or sought on this replica.
	locked chan struct{}
	// leased is set while this replica believes that it has the lock's lease.
	leased atomic.Bool
}

func (s *channelServices) lease() string { return s.bot + ":lock" }

func (s *channelServices) Note(ctx context.Context, key string) (string, error) {
	return s.gateway.db.Read(ctx).ChannelNote(s.bot, key)
}

func (s *channelServices) SetNotes(ctx context.Context, notes map[string]string) error {
	return s.gateway.db.Update(ctx, func(tx *store.Tx) error {
		// A replica that was frozen for long has lost its leases, and must not write over the next holder's notes.
		if s.leased.Load() {
			held, err := store.One(tx, store.Column[bool], `SELECT EXISTS (SELECT 1 FROM leases WHERE name = $1 AND replica_id = $2)`, s.lease(), s.gateway.replica.ID)
			if err != nil {
				return err
			} else if !held && s.leased.Load() {
				return errors.New("this replica has lost the channel's lock")
			}
		}
		for key, value := range notes {
			if err := tx.SetChannelNote(s.bot, key, value); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *channelServices) Lock(ctx context.Context) (unlock func(), err error) {
	select {
	case s.locked <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if !s.gateway.db.Shared() {
		return func() { <-s.locked }, nil
	}
	// Among replicas the lock is a lease, which is freed when its holder dies.
	lease, replica := s.lease(), s.gateway.replica.ID
	release := func() {
		defer func() { <-s.locked }()
		free := func(tx *store.Tx) error { return tx.ReleaseLease(lease, replica) }
		for s.gateway.db.Update(context.WithoutCancel(ctx), free) != nil && !s.gateway.stopping.Load() {
			time.Sleep(time.Second)
		}
	}
	for tries := 1; err == nil; tries++ {
		var held bool
		err = s.gateway.db.Update(ctx, func(tx *store.Tx) (err error) {
			held, err = tx.TakeLease(lease, replica)
			return err
		})
		if err == nil && held {
			s.leased.Store(true)
			return func() {
				s.leased.Store(false)
				go release()
			}, nil
		}
		if err == nil {
			err = backoff.Sleep(ctx, backoff.Delay(10*time.Millisecond, 200*time.Millisecond, tries))
		}
	}
	go release() // A commit whose answer was lost may have taken the lease.
	return nil, err
}

func (s *channelServices) Admits(ctx context.Context, user string) (admitted bool, err error) {
	err = s.gateway.db.Update(ctx, func(tx *store.Tx) error {
		person, err := people.Directory{Config: s.gateway.config}.Admit(tx, s.channel, channels.Sender{ID: user})
		admitted = person != nil
		return err
	})
	return admitted, err
}

func (s *channelServices) Language() string { return s.gateway.config.Language }
