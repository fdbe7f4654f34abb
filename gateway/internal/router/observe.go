package router

import (
	"context"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/feature"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
)

// overhear tells the features of an admitted person's message that is not for the bot. Nothing is kept of a stranger's.
func (v *incoming) overhear() error {
	m := v.message
	sender, err := v.People.Admit(v.tx, m.In.Channel, m.From)
	if sender == nil || !m.Group {
		return err
	}
	v.sender = *sender
	// The key differs from a message's own, since an edit may yet address this one to the bot.
	key := "talk:" + v.key()
	isNews, err := v.tx.FirstSightOf(key, digestOf(m))
	if err == nil && !isNews && !m.Edited.IsZero() {
		_, isNews, err = v.tx.Revise(key, digestOf(m))
	}
	if err != nil || !isNews {
		return err
	}
	route, err := v.route()
	if err != nil {
		return err
	}
	return v.heard(&store.Conversation{Holder: v.tx.HolderOf(route, m.In)})
}

// heard tells the features of a message in a group.
func (v *incoming) heard(c *store.Conversation) error {
	if !v.message.Group {
		return nil
	}
	for _, heard := range v.Features.Heard {
		if err := heard(v.tx, feature.Heard{Message: v.message, Sender: v.sender, Holder: c.Holder, Conversation: c.ID}); err != nil {
			return err
		}
	}
	return nil
}

// observe commits an event that nobody waits for an answer to, in a chat that may have moved.
func (r *Router) observe(ctx context.Context, event string, in channels.Address, take func(*store.Tx, channels.Address) error) error {
	return r.commit(ctx, in.Channel+":"+event, func(tx *store.Tx) error {
		first, err := tx.FirstAddress(in)
		if err != nil {
			return err
		}
		return take(tx, first)
	}, func(*store.Tx) error { return nil })
}

// Reacted tells the features of an admitted person's reaction to one of the bot's messages. It starts no turn.
func (r *Router) Reacted(ctx context.Context, reaction channels.Reaction) error {
	return r.observe(ctx, reaction.Key, reaction.In, func(tx *store.Tx, in channels.Address) error {
		reaction.In = in
		to, err := tx.SentAs(in, reaction.Message)
		if err != nil || to == nil && !reaction.OnBot {
			return err
		}
		by, err := r.People.Admit(tx, in.Channel, reaction.From)
		if by == nil {
			return err
		}
		if isNew, err := tx.FirstSight("reaction:" + in.Channel + ":" + reaction.Key); !isNew {
			return err
		}
		for _, reacted := range r.Features.Reacted {
			if err := reacted(tx, *by, reaction, to); err != nil {
				return err
			}
		}
		return nil
	})
}

// Deleted drops a message that still waits, and stops a turn that asks for consent on its behalf.
func (r *Router) Deleted(ctx context.Context, in channels.Address, id string) error {
	return r.observe(ctx, "deleted:"+id, in, func(tx *store.Tx, in channels.Address) error {
		busy, err := tx.BusyIn(in)
		for _, c := range busy {
			if err == nil {
				err = r.retract(tx, c, id)
			}
		}
		for _, deleted := range r.Features.Deleted {
			if err == nil {
				err = deleted(tx, in, id)
			}
		}
		return err
	})
}

// Moved has a group's new id stand for its first one, so that all that belongs to it goes along at once.
func (r *Router) Moved(ctx context.Context, from, to channels.Address) error {
	return r.observe(ctx, "moved:"+to.Chat, from, func(tx *store.Tx, from channels.Address) error { return tx.NoteMove(from, to) })
}
