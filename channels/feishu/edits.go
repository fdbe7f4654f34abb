package feishu

import (
	"context"
	"encoding/json"
	"hash/maphash"
	"slices"
	"strconv"
	"time"

	larkim "github.com/larksuite/oapi-sdk-go/v3/service/im/v1"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/cache"
)

const (
	// searchTimeout leaves a click most of its time.
	searchTimeout = time.Second
	// editLife is how long an edit that is found in history counts as news.
	editLife = 24 * time.Hour
)

var versionSeed = maphash.MakeSeed()

// version is the same for two copies of a message that say the same.
func (e envelope) version() uint64 {
	said := e.read()
	return maphash.String(versionSeed, e.withNames(said.text)+encode(said.attachments))
}

// onEdit reads the message back, since Feishu documents no form for this event. What the event holds is the fallback.
func (in *intake) onEdit(ctx context.Context, ev event) error {
	in.c.getsEdits.Store(true)
	told := ev.message()
	if told.id == "" {
		return nil
	}
	e, err := in.c.fetch(ctx, told.id)
	if err != nil && told.human && told.content != "" {
		e = told
	} else if err != nil {
		if refused(err) || lacksRights(err) || hasCode(err, codeQuotaSpent) {
			in.c.log.Warn("could not read an edited Feishu message", "error", err)
			return nil
		}
		return err
	}
	if e.edited == 0 {
		seconds, _ := strconv.ParseInt(ev.unixSeconds(), 10, 64)
		e.edited = max(seconds*1000, e.sent, 1)
	}
	if e.group = told.group; e.group {
		e.group = in.c.isGroup(ctx, e.chat)
	}
	return in.edited(ctx, e)
}

// edited hands over a message that has changed since it was last handed over.
func (in *intake) edited(ctx context.Context, e envelope) error {
	if known, _ := in.c.heard.Get(e.id); known == e.version() {
		return nil
	}
	bot, err := in.identify(ctx)
	if err != nil {
		return err
	}
	m, to := in.c.normalise(ctx, e, bot)
	if to == nobody || ctx.Err() != nil {
		return ctx.Err()
	}
	m.Edited = time.UnixMilli(e.edited)
	if err := in.call(ctx, func() error { return channels.ObserverOf(in.r).Edited(ctx, m) }); err != nil {
		return err
	}
	in.c.heard.Put(e.id, e.version(), cache.Forever)
	return nil
}

// isGroup finds out what only a new message's event tells. In doubt it is a group, where the bot does less.
func (c *Channel) isGroup(ctx context.Context, chat string) bool {
	if _, private := c.privateChats.Get(chat); private {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, nameTimeout)
	defer cancel()
	resp, _ := c.im.Chat.Get(ctx, larkim.NewGetChatReqBuilder().ChatId(chat).Build())
	return value(value(value(resp).Data).ChatMode) != "p2p"
}

// findEdits reports the edits among the latest messages around near, for an app that gets no event for
// them. It runs before a prompt is answered, so that consent is not given to what has been taken back.
// Only the receiver's failure is an error: a prompt must stay answerable where history cannot be read.
func (in *intake) findEdits(ctx context.Context, near envelope) error {
	// A webhook's requests have no order, so there the event of an edit may still be on its way.
	if in.c.getsEdits.Load() && !in.c.cfg.Webhook || near.id == "" {
		return nil
	}
	search, cancel := context.WithTimeout(ctx, searchTimeout)
	defer cancel()
	var err error
	if near.chat == "" {
		near, err = in.c.fetch(search, near.id)
	}
	kind, container := "chat", near.chat
	if near.thread != "" {
		kind, container = "thread", near.thread
	}
	var changed []envelope
	if read := 0; err == nil {
		err = in.c.walk(search, kind, container, 0, func(e envelope) bool {
			if e.human && !e.deleted && time.Since(time.UnixMilli(e.edited)) < editLife {
				changed = append(changed, e)
			}
			read++
			return read < pageSize
		})
	}
	if err != nil {
		in.c.log.Debug("could not look for edits in a Feishu chat", "error", err)
	}
	group := changed != nil && in.c.isGroup(ctx, near.chat)
	for _, e := range slices.Backward(changed) {
		e.group = group
		if err := in.edited(ctx, e); err != nil {
			return err
		}
	}
	return nil
}

func (in *intake) onRecall(ctx context.Context, ev event) error {
	var data larkim.P2MessageRecalledV1Data
	_ = json.Unmarshal(ev.Event, &data)
	id := value(data.MessageId)
	if _, own := in.c.posted.Get(id); own || id == "" {
		return nil
	}
	return in.call(ctx, func() error {
		return channels.ObserverOf(in.r).Deleted(ctx, channels.Address{Channel: name, Chat: value(data.ChatId)}, id)
	})
}
