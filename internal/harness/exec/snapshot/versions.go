package snapshot

import (
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// Versions returns a file's text before and after turns. ok is false if they did not change it,
// or if either version is no text, has over limit bytes or is no longer kept.
func (s Store) Versions(turns []string, path string, limit int64) (before, after string, ok bool) {
	items, _ := merge(s.batches(turns))
	i := slices.IndexFunc(items, func(it *item) bool { return it.Path == path })
	if i < 0 || s.closed(path) {
		return "", "", false
	}
	before, hadText := s.text(items[i].Before, limit)
	after, hasText := s.text(items[i].After, limit)
	return before, after, hadText && hasText
}

func (s Store) text(n node, limit int64) (string, bool) {
	if n.State.Kind == absent {
		return "", true
	}
	if !n.hasObject() || n.Stamp.Size > limit {
		return "", false
	}
	text := s.content(n, limit)
	return text, int64(len(text)) == n.Stamp.Size && utf8.ValidString(text) && !strings.ContainsRune(text, 0)
}

// IsUndone reports whether turns have been undone, and not redone since.
func (s Store) IsUndone(turns []string) bool {
	last := func(turns []string) (at time.Time) {
		if all := s.batches(turns); len(all) > 0 {
			at = all[len(all)-1].At
		}
		return at
	}
	return last(Undone(turns)).After(last(Undone(Undone(turns))))
}
