package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
)

// The keys of the notes that the channel keeps with its receiver. Values are JSON.
const (
	// heardKey holds the stamp up to which every chat has been read. The first is
	// the time of the very first start, so nothing older is ever answered. Live
	// messages never move it: one that arrives proves nothing about those before it.
	heardKey = "heard"
	// lanePrefix, then "chat/thread", holds an [activity].
	lanePrefix = "lane/"
	// heldPrefix, then "chat/ts", holds a [message] that waits for earlier ones.
	heldPrefix = "held/"
)

const (
	maxLanes   = 200
	maxLaneAge = 7 * 24 * time.Hour
)

// lane is a chat's top level, or one of its threads. Each has a history of its own.
type lane struct {
	chat   string
	thread stamp
}

func (l lane) key() string { return lanePrefix + l.chat + "/" + string(l.thread) }

func heldKey(m message) string { return heldPrefix + m.Chat + "/" + string(m.Stamp) }

// activity marks a lane in which the bot is being talked to.
type activity struct {
	// Used is the latest message, and Called the latest that addressed the bot.
	Used   stamp `json:"used"`
	Called stamp `json:"called"`
}

// activityIn returns the zero activity for a lane that has none.
func activityIn(ctx context.Context, r channels.Receiver, l lane) (activity, error) {
	notes, err := recall[activity](ctx, r, l.key())
	return notes[""], err
}

// deliver hands r a message, and keeps its lane among those that are read after a gap.
func (c *Channel) deliver(ctx context.Context, r channels.Receiver, m message, me *identity) error {
	l := lane{m.Chat, cmp.Or(m.thread(), c.answerIn(m))}
	seen, err := activityIn(ctx, r, l)
	if err != nil {
		return err
	}
	next := activity{Used: later(seen.Used, m.Stamp), Called: seen.Called}
	if c.concernOf(m, me) == addressed {
		next.Called = later(seen.Called, m.Stamp)
	}
	// The note comes first, so that no crash leaves a mention stored without it.
	if next != seen && next.Called != "" {
		if err := remember(ctx, r, l.key(), next); err != nil {
			return err
		}
	}
	return c.hand(ctx, r, m, me)
}

func remember[T any](ctx context.Context, r channels.Receiver, key string, note T) error {
	value, err := json.Marshal(note)
	if err != nil {
		return err
	}
	return r.Remember(ctx, key, string(value))
}

// recall returns notes by the rest of their keys. One that is broken counts as missing.
func recall[T any](ctx context.Context, r channels.Receiver, prefix string) (map[string]T, error) {
	values, err := r.Recall(ctx, prefix)
	notes := map[string]T{}
	for key, value := range values {
		var note T
		if json.Unmarshal([]byte(value), &note) == nil {
			notes[strings.TrimPrefix(key, prefix)] = note
		}
	}
	return notes, err
}

// recallLanes returns the active lanes, and forgets those that are too old or too many.
func recallLanes(ctx context.Context, r channels.Receiver, now stamp) (map[lane]activity, error) {
	notes, err := recall[activity](ctx, r, lanePrefix)
	if err != nil {
		return nil, err
	}
	lanes := map[lane]activity{}
	newestFirst := func(a, b string) int { return notes[b].Used.compare(notes[a].Used) }
	for i, key := range slices.SortedFunc(maps.Keys(notes), newestFirst) {
		if i < maxLanes && now.time().Sub(notes[key].Used.time()) <= maxLaneAge {
			chat, thread, _ := strings.Cut(key, "/")
			lanes[lane{chat, stamp(thread)}] = notes[key]
		} else if err := r.Remember(ctx, lanePrefix+key, ""); err != nil {
			return nil, err
		}
	}
	return lanes, nil
}
