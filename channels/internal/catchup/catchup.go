// Package catchup holds what adapters share to read the messages that came while they were
// not connected: the limits, and the JSON notes in which they store how far they have read.
package catchup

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

const (
	// MaxGap is the age of the oldest missed message that is still answered.
	MaxGap = 7 * 24 * time.Hour
	// Overlap is how much history is read twice, since messages need not show in the order of their times.
	Overlap = time.Minute
	// MaxCursors is how many cursors with the same lifetime are kept.
	MaxCursors = 200
)

// Save stores a note.
func Save[T any](ctx context.Context, r channels.Receiver, key string, note T) error {
	value, err := json.Marshal(note)
	if err != nil {
		return err
	}
	return r.Remember(ctx, key, string(value))
}

// Load returns one note, or the zero value if it is missing or broken.
func Load[T any](ctx context.Context, r channels.Receiver, key string) (note T, found bool, err error) {
	notes, err := LoadAll[T](ctx, r, key)
	note, found = notes[""]
	return note, found, err
}

// LoadAll returns the notes under prefix, by the rest of their keys. It removes those that are broken.
func LoadAll[T any](ctx context.Context, r channels.Receiver, prefix string) (map[string]T, error) {
	values, err := r.Recall(ctx, prefix)
	if err != nil {
		return nil, err
	}
	notes := map[string]T{}
	for key, value := range values {
		var note T
		if json.Unmarshal([]byte(value), &note) == nil {
			notes[strings.TrimPrefix(key, prefix)] = note
		} else if err := r.Remember(ctx, key, ""); err != nil {
			return nil, err
		}
	}
	return notes, nil
}

// Cursor is the note on one chat or thread whose history is read after a gap.
type Cursor interface {
	// LastUsed is the time of its latest message, and Lifetime how long after that it is kept.
	LastUsed() time.Time
	Lifetime() time.Duration
}

// NewestFirst returns the keys of some cursors, in the order in which to catch up.
func NewestFirst[T Cursor](cursors map[string]T) []string {
	return slices.SortedFunc(maps.Keys(cursors), func(a, b string) int {
		return cmp.Or(cursors[b].LastUsed().Compare(cursors[a].LastUsed()), cmp.Compare(b, a))
	})
}

// Prune removes the cursors that are too old or too many, from the map and from the notes under prefix.
func Prune[T Cursor](ctx context.Context, r channels.Receiver, prefix string, cursors map[string]T) error {
	counts := map[time.Duration]int{}
	for _, key := range NewestFirst(cursors) {
		c := cursors[key]
		if counts[c.Lifetime()]++; counts[c.Lifetime()] > MaxCursors || time.Since(c.LastUsed()) > c.Lifetime() {
			if err := r.Remember(ctx, prefix+key, ""); err != nil {
				return err
			}
			delete(cursors, key)
		}
	}
	return nil
}

// LoadCursors is [LoadAll] and then [Prune].
func LoadCursors[T Cursor](ctx context.Context, r channels.Receiver, prefix string) (map[string]T, error) {
	cursors, err := LoadAll[T](ctx, r, prefix)
	if err != nil {
		return nil, err
	}
	return cursors, Prune(ctx, r, prefix, cursors)
}
