package feishu

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	larkim "github.com/larksuite/oapi-sdk-go/v3/service/im/v1"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/cache"
)

// ownMessage is one of the bot's, with the id that Send returned.
type ownMessage struct {
	id string
	in channels.Address
}

func (c *Channel) notePosted(id string, to channels.Address) {
	if id != "" {
		c.posted.Put(parseID(id).message, ownMessage{id, channels.Address{Channel: name, Chat: c.resolve(to), Thread: to.Thread}}, cache.Forever)
	}
}

// emoji holds the reactions whose names say less than the emoji. Most of Feishu's are its own drawings.
var emoji = map[string]string{"THUMBSUP": "👍", "ThumbsDown": "👎", "OK": "👌", "HEART": "❤️", "CheckMark": "✅", "CrossMark": "❌", "JIAYI": "+1"}

func (in *intake) onReaction(ctx context.Context, ev event) error {
	var data larkim.P2MessageReactionCreatedV1Data // that of a removal is the same
	_ = json.Unmarshal(ev.Event, &data)
	from, kind := value(value(data.UserId).OpenId), value(value(data.ReactionType).EmojiType)
	if value(data.OperatorType) != "user" || from == "" {
		return nil
	}
	own, ok := in.c.ownMessage(ctx, value(data.MessageId))
	if !ok {
		return ctx.Err()
	}
	r := channels.Reaction{
		Key:  fmt.Sprint(ev.Header.Type, "/", value(data.MessageId), "/", from, "/", kind, "/", value(data.ActionTime)),
		From: channels.Sender{ID: from}, In: own.in, Message: own.id, OnBot: true,
		Emoji: cmp.Or(emoji[kind], kind), Removed: ev.Header.Type == reactionRemovedEvent,
	}
	r.From.Name, _ = in.c.names.Get(from)
	return in.call(ctx, func() error { return channels.ObserverOf(in.r).Reacted(ctx, r) })
}

// ownMessage finds the chat and the author, which a reaction's event leaves out. It asks only about a message that it has not met.
func (c *Channel) ownMessage(ctx context.Context, id string) (ownMessage, bool) {
	if _, others := c.heard.Get(id); others {
		return ownMessage{}, false
	}
	if own, known := c.posted.Get(id); known {
		return own, true
	}
	ctx, cancel := context.WithTimeout(ctx, quoteTimeout)
	defer cancel()
	switch e, err := c.fetch(ctx, id); {
	case err != nil:
		c.log.Debug("could not read the Feishu message that got a reaction", "error", err)
	case e.sender == c.cfg.AppID:
		c.notePosted(id, channels.Address{Chat: e.chat, Thread: e.threadRoot()})
	default:
		c.heard.Put(id, 0, cache.Forever)
	}
	return c.posted.Get(id)
}
