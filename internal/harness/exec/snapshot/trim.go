package snapshot

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/ohmo-dev/ohmo/internal/files/paths"
)

// trimEvery is how long content that nothing needs may stay.
const trimEvery = 24 * time.Hour

// usage saves measuring the store after every step.
type usage struct {
	Bytes   int64
	Trimmed time.Time
}

func (s Store) addUsage(bytes int64) {
	if bytes == 0 {
		return
	}
	// If it is missing or cannot be saved, the next trim is due, and measures the store.
	if u, err := load[usage](s.path("usage")); err == nil && save(s, s.path("usage"), usage{u.Bytes + bytes, u.Trimmed}) != nil {
		_ = os.Remove(s.path("usage"))
	}
}

// Expire drops what has been kept for long enough. A store that is in use does that by itself.
func (s Store) Expire(ctx context.Context) error { return s.locked(ctx, s.trimIfDue) }

// Clear drops all that the store holds, and has each turn's undo say so.
func (s Store) Clear(ctx context.Context) error {
	if !paths.Exists(s.Dir) {
		return nil
	}
	return s.locked(ctx, func() error { return s.trim(-1, nil) })
}

func (s Store) trimIfDue() error {
	if u, err := load[usage](s.path("usage")); err == nil && u.Bytes <= s.MaxBytes && time.Since(u.Trimmed) < trimEvery {
		return nil
	}
	var inUse []string
	for _, step := range s.steps() {
		for _, root := range step.Roots {
			inUse = append(inUse, s.indexPath(root))
		}
	}
	return s.trim(s.MaxBytes*3/4, inUse)
}

// holder is an index or a turn, which keeps content in the store.
type holder struct {
	path   string
	isTurn bool
	used   time.Time
}

// holders lists them, the latest first.
func (s Store) holders() (all []holder) {
	for _, dir := range []string{indexesDir, turnsDir} {
		entries, _ := os.ReadDir(s.path(dir)) // There may be none yet.
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil {
				all = append(all, holder{s.path(dir, entry.Name()), dir == turnsDir, info.ModTime()})
			}
		}
	}
	slices.SortFunc(all, func(a, b holder) int { return b.used.Compare(a.used) })
	return all
}

// objects returns the sizes of the contents that h needs, by hash. dropped marks a turn that has been let go.
func (h holder) objects() (sizes map[string]int64, dropped bool) {
	sizes = map[string]int64{}
	add := func(n node) {
		if n.hasObject() {
			sizes[n.State.Content] = n.Stamp.Size
		}
	}
	if !h.isTurn {
		old, _ := load[index](h.path) // A damaged one needs nothing.
		for _, n := range old.Nodes {
			add(n)
		}
		return sizes, false
	}
	batches := batchesIn(h.path)
	for _, b := range batches {
		for _, c := range b.Changes {
			add(c.Before)
			add(c.After)
		}
	}
	return sizes, len(batches) == 1 && batches[0].Dropped
}

// trim keeps the latest holders that fit in room, and the indexes that are in use.
func (s Store) trim(room int64, inUse []string) (err error) {
	kept, total, full := map[string]bool{}, int64(0), false
	for _, h := range s.holders() {
		sizes, dropped := h.objects()
		more := int64(0)
		for hash, size := range sizes {
			if !kept[hash] {
				more += size
			}
		}
		full = full || total+more > room
		expired := s.MaxAge > 0 && time.Since(h.used) > s.MaxAge
		if !full && !expired || dropped && !expired || slices.Contains(inUse, h.path) {
			total += more
			for hash := range sizes {
				kept[hash] = true
			}
			continue
		}
		// Content must outlast whatever names it, so a failure here ends the trim.
		if err := os.RemoveAll(h.path); err != nil {
			return err
		}
		if h.isTurn && !dropped {
			err = errors.Join(err, save(s, filepath.Join(h.path, "dropped"), batch{Dropped: true}))
		}
	}
	return errors.Join(err, s.sweep(kept), save(s, s.path("usage"), usage{total, time.Now()}))
}

// sweep removes the contents that are not kept, and what a crash has left half written.
func (s Store) sweep(kept map[string]bool) (err error) {
	groups, _ := os.ReadDir(s.path(objectsDir)) // There may be none yet.
	for _, group := range groups {
		entries, readErr := os.ReadDir(s.path(objectsDir, group.Name()))
		err = errors.Join(err, readErr)
		for _, entry := range entries {
			if !kept[group.Name()+entry.Name()] {
				err = errors.Join(err, os.Remove(s.path(objectsDir, group.Name(), entry.Name())))
			}
		}
	}
	return errors.Join(err, os.RemoveAll(s.path(tempDir)), os.Mkdir(s.path(tempDir), 0o700))
}
