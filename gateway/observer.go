package gateway

import (
	"context"

	"github.com/ohmo-dev/ohmo/channels"
)

var _ channels.Observer = (*receiver)(nil)

func (r *receiver) Overheard(ctx context.Context, m channels.Message) error {
	return r.gateway.accept(func() error { return r.gateway.router.Overheard(ctx, m) })
}

func (r *receiver) Edited(ctx context.Context, m channels.Message) error {
	return r.gateway.accept(func() error { return r.gateway.router.Edited(ctx, m) })
}

func (r *receiver) Deleted(ctx context.Context, in channels.Address, id string) error {
	return r.gateway.accept(func() error { return r.gateway.router.Deleted(ctx, in, id) })
}

func (r *receiver) Reacted(ctx context.Context, reaction channels.Reaction) error {
	return r.gateway.accept(func() error { return r.gateway.router.Reacted(ctx, reaction) })
}

func (r *receiver) Moved(ctx context.Context, from, to channels.Address) error {
	return r.gateway.accept(func() error { return r.gateway.router.Moved(ctx, from, to) })
}
