package slack

import (
	"cmp"
	"context"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/catchup"
)

// The keys of the notes that the channel keeps with its receiver. Values are JSON.
const (
	// heardKey holds the stamp up to which every chat has been read. The first is
	// the time of the very first start, so nothing older is ever answered. Live
	// messages never move it: one that arrives proves nothing about those before it.
	heardKey = "heard"
	// timelinePrefix, then "chat/thread", holds an [activity].
	timelinePrefix = "lane/"
	// heldPrefix, then "chat/ts", holds a [message] that waits for earlier ones.
	heldPrefix = "held/"
)

// timeline is a chat's top level, or one of its threads. Each has a history of its own.
type timeline struct {
	chat   string
	thread stamp
}

func (l timeline) key() string { return timelinePrefix + l.chat + "/" + string(l.thread) }

func heldKey(m message) string { return heldPrefix + m.Chat + "/" + string(m.Stamp) }

// activity marks a timeline in which the bot is being talked to.
type activity struct {
	// Used is the latest message. Opened and Called are the first and the latest that addressed the bot.
	Opened stamp `json:"opened,omitempty"`
	Used   stamp `json:"used"`
	Called stamp `json:"called"`
}

func (a activity) LastUsed() time.Time   { return a.Used.time() }
func (activity) Lifetime() time.Duration { return catchup.MaxGap }

// deliver hands r a message, and keeps its timeline among those that are read after a gap.
func (c *Channel) deliver(ctx context.Context, r channels.Receiver, m message, me *identity) error {
	relevance := c.relevanceOf(m, me)
	if relevance == overheard || m.Change == deleted {
		return c.handOver(ctx, r, m, me, false)
	}
	l := timeline{m.Chat, cmp.Or(m.thread(), c.answerIn(m))}
	seen, _, err := catchup.Load[activity](ctx, r, l.key())
	if err != nil {
		return err
	}
	next := activity{Used: later(seen.Used, m.Stamp), Called: seen.Called, Opened: seen.Opened}
	if relevance == addressed {
		next.Called, next.Opened = later(seen.Called, m.Stamp), cmp.Or(seen.Opened, seen.Called, m.Stamp)
	}
	// The note comes first, so that no crash leaves a mention stored without it.
	if next != seen && next.Called != "" {
		if err := catchup.Save(ctx, r, l.key(), next); err != nil {
			return err
		}
	}
	return c.handOver(ctx, r, m, me, next.Opened == m.Stamp)
}
