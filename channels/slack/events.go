package slack

import (
	"context"
	"fmt"
	"slices"

	"github.com/ohmo-dev/ohmo/channels"
)

// eventTypes are the events that the manifest subscribes to.
var eventTypes = []string{"app_mention", "message", "reaction_added", "reaction_removed"}

// event is any of eventTypes.
type event struct {
	message
	At stamp `json:"event_ts"`

	Now     message `json:"message"`
	Before  message `json:"previous_message"`
	Deleted stamp   `json:"deleted_ts"`

	Reaction string  `json:"reaction"`
	Item     message `json:"item"`
	ItemUser string  `json:"item_user"`
}

func (c *Channel) takeEvent(ctx context.Context, to intake, e event, me *identity) error {
	switch {
	case !slices.Contains(eventTypes, e.Type):
		return nil
	case e.Reaction != "":
		return c.takeReaction(ctx, to, e, me)
	}
	if m := e.subject(); c.relevanceOf(m, me) != none {
		return to.take(ctx, m)
	}
	return nil
}

// subject returns the message that an event is about, or the zero one if nothing in it has changed.
func (e event) subject() message {
	switch {
	// A thread's first message leaves a tombstone.
	case e.Subtype == deleted, e.Subtype == edited && e.Now.Subtype == "tombstone":
		gone := e.Before
		return message{Change: deleted, Chat: e.Chat, Stamp: later(e.Deleted, gone.Stamp), Root: gone.Root, User: gone.User, Bot: gone.Bot}
	case e.Subtype != edited:
		return e.message
	// Slack also calls it a change when a link gets its preview, or a thread a reply.
	case e.Now.Edited.At == "" || e.Now.Edited == e.Before.Edited && e.Now.Text == e.Before.Text:
		return message{}
	}
	m := e.Now
	m.Change, m.Chat, m.Edited.At = edited, e.Chat, later(m.Edited.At, e.At)
	return m
}

func (c *Channel) takeReaction(ctx context.Context, to intake, e event, me *identity) error {
	// Slack names no author for some messages, so those may be the bot's.
	if e.Item.Type != "message" || e.ItemUser != "" && e.ItemUser != me.user || !isHuman(e.User, me) || !c.policy.listensIn(e.Item.Chat) {
		return nil
	}
	lookups, cancel := context.WithTimeout(ctx, lookupBudget)
	defer cancel()
	reaction := channels.Reaction{
		Key:  fmt.Sprint(me.user, ":", e.Item.Chat, ":", e.User, ":", e.At),
		From: c.names.sender(lookups, e.User), In: channels.Address{Channel: name, Chat: e.Item.Chat},
		Message: string(e.Item.Stamp), OnBot: e.ItemUser == me.user, Emoji: e.Reaction, Removed: e.Type == "reaction_removed",
	}
	return to.withReceiver(ctx, func(r channels.Receiver) error { return channels.ObserverOf(r).Reacted(ctx, reaction) })
}
