package slack

import (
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
	// the time of the very first start, so nothing older is ever answered.
	heardKey = "heard"
	// cursorPrefix, then "chat/thread", holds a [cursor].
	cursorPrefix = "cursor/"
	// heldPrefix, then "chat/ts", holds a [message] that waits for earlier ones.
	heldPrefix = "held/"
)

const (
	maxCursors   = 200
	maxCursorAge = 7 * 24 * time.Hour
)

// lane is a chat's top level, or one of its threads. Each has a history of its own.
type lane struct {
	chat   string
	thread stamp
}

func (l lane) key() string { return cursorPrefix + l.chat + "/" + string(l.thread) }

func heldKey(m message) string { return heldPrefix + m.Chat + "/" + string(m.Stamp) }

// cursor marks a lane in which the bot is being talked to.
type cursor struct {
	// Read is the message up to which nothing is missing. It may be empty.
	Read stamp `json:"read,omitempty"`
	Used stamp `json:"used"`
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

// recallCursors returns the cursors, and forgets those that are too old or too many.
func recallCursors(ctx context.Context, r channels.Receiver, now stamp) (map[lane]cursor, error) {
	notes, err := recall[cursor](ctx, r, cursorPrefix)
	if err != nil {
		return nil, err
	}
	cursors := map[lane]cursor{}
	newestFirst := func(a, b string) int { return notes[b].Used.compare(notes[a].Used) }
	for i, key := range slices.SortedFunc(maps.Keys(notes), newestFirst) {
		if i < maxCursors && now.time().Sub(notes[key].Used.time()) <= maxCursorAge {
			chat, thread, _ := strings.Cut(key, "/")
			cursors[lane{chat, stamp(thread)}] = notes[key]
		} else if err := r.Remember(ctx, cursorPrefix+key, ""); err != nil {
			return nil, err
		}
	}
	return cursors, nil
}
