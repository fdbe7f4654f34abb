package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/internal/files/paths"
)

// longStep is the time after which someone may well have edited a file while a command ran.
const longStep = time.Minute

// Report says what turns changed or, in a [Plan], what undoing them does. Its lists are
// sorted, and name a git folder, but nothing in it.
type Report struct {
	// Added, Changed and Deleted are as the turns left them.
	Added, Changed, Deleted []string
	// Programs are the changes that make git run a program later.
	Programs []Program
	// Missed are the roots that had no snapshot. Dropped means that the store has let changes go.
	Missed  []string
	Dropped bool
}

// Plan is how turns would be undone now.
type Plan struct {
	Report
	// ChangedSince, NotKept and Repositories stay as they are. The last have been used since.
	ChangedSince, NotKept, Repositories []string
	// Running means that a step of the turns is under way, so that nothing can be undone yet.
	Running bool
	// LongStep means that some of the changes were made during a step that took long.
	LongStep bool

	store Store
	turns []string
	// items are those to restore, each after the folder that holds it.
	items []*item
}

type fate int

const (
	restore fate = iota
	done
	changedSince
	notKept
)

// item is all of the turns' changes to one path.
type item struct {
	change
	current node
	fate    fate
	// since is when Before was seen. broken means that someone else changed the path just before that.
	since  time.Time
	broken bool
	long   bool
}

// merge follows each path back through batches, as far as nobody else changed it in between.
func merge(batches []batch) (items []*item, r Report) {
	byPath := map[string]*item{}
	for _, b := range slices.Backward(batches) {
		r.Programs, r.Dropped = append(r.Programs, b.Programs...), r.Dropped || b.Dropped
		if b.Missed != "" && !slices.Contains(r.Missed, b.Missed) {
			r.Missed = append(r.Missed, b.Missed)
		}
		long := b.At.Sub(b.Since) > longStep
		for _, c := range b.Changes {
			switch it := byPath[c.Path]; {
			case it == nil:
				byPath[c.Path] = &item{change: c, since: b.Since, long: long}
			case it.broken:
			case b.At.After(it.since): // Two steps saw the same change, and the one that began first knows more.
				if b.Since.Before(it.since) {
					it.Before, it.since = c.Before, b.Since
				}
			case c.After.State == it.Before.State:
				it.Before, it.since, it.long = c.Before, b.Since, it.long || long
			default:
				it.broken = true
			}
		}
	}
	items = slices.DeleteFunc(slices.Collect(maps.Values(byPath)), func(it *item) bool { return it.Before.State == it.After.State })
	slices.SortFunc(items, func(a, b *item) int {
		dirA, nameA := filepath.Split(a.Path)
		dirB, nameB := filepath.Split(b.Path)
		return cmp.Or(strings.Compare(dirA, dirB), strings.Compare(nameA, nameB))
	})
	return items, r
}

// list fills in the paths that items change.
func (r *Report) list(items []*item) {
	for _, it := range items {
		switch git := repositoryOf(it.change); {
		case git != "" && git != it.Path:
			if !isRefreshed(it.Path) {
				r.Changed = append(r.Changed, git)
			}
		case it.Before.State.Kind == absent:
			r.Added = append(r.Added, it.Path)
		case it.After.State.Kind == absent:
			r.Deleted = append(r.Deleted, it.Path)
		default:
			r.Changed = append(r.Changed, it.Path)
		}
	}
	r.Added, r.Deleted = sorted(r.Added), sorted(r.Deleted)
	r.Changed = slices.DeleteFunc(sorted(r.Changed), func(path string) bool {
		_, added := slices.BinarySearch(r.Added, path)
		_, deleted := slices.BinarySearch(r.Deleted, path)
		return added || deleted
	})
}

func sorted(list []string) []string {
	slices.Sort(list)
	return slices.Compact(list)
}

// Report returns what turns have changed. It takes no lock, and looks at none of the files.
func (s Store) Report(turns []string) Report {
	items, r := merge(s.batches(turns))
	r.list(slices.DeleteFunc(items, func(it *item) bool { return s.closed(it.Path) }))
	return r
}

// Plan works out how to undo turns, and changes none of the user's files.
func (s Store) Plan(ctx context.Context, turns []string) (*Plan, error) {
	p := &Plan{store: s, turns: turns}
	if !paths.Exists(s.Dir) {
		return p, nil
	}
	return p, s.locked(ctx, func() error {
		if p.Running = slices.ContainsFunc(s.settle(ctx), func(r record) bool { return slices.Contains(turns, r.Turn) }); !p.Running {
			p.decide(ctx, s.batches(turns))
		}
		return ctx.Err()
	})
}

func (p *Plan) decide(ctx context.Context, batches []batch) {
	var items []*item
	items, p.Report = merge(batches)
	var at cursor
	defer at.close()
	repositories := map[string][]*item{}
	for _, it := range items {
		if ctx.Err() != nil {
			return
		}
		it.fate = p.store.fateOf(it, &at)
		if git := repositoryOf(it.change); git != "" {
			repositories[git] = append(repositories[git], it)
		}
	}
	for git, within := range repositories {
		if keepSound(git, within, batches[len(batches)-1].At) {
			p.Repositories = append(p.Repositories, git)
		}
	}
	keepFoldersWhole(items)
	for _, it := range items {
		switch shown := cmp.Or(repositoryOf(it.change), it.Path); it.fate {
		case restore:
			p.items, p.LongStep = append(p.items, it), p.LongStep || it.long
		case changedSince:
			p.ChangedSince = append(p.ChangedSince, shown)
		case notKept:
			p.NotKept = append(p.NotKept, shown)
		}
	}
	p.ChangedSince, p.NotKept, p.Repositories = sorted(p.ChangedSince), sorted(p.NotKept), sorted(p.Repositories)
	p.list(p.items)
}

func (s Store) fateOf(it *item, at *cursor) fate {
	if s.closed(it.Path) {
		return notKept
	}
	var err error
	it.current, err = at.read(it)
	before, now := it.Before.State, it.current.State
	switch {
	case err != nil:
		return changedSince
	case now == before:
		return done
	case now != it.After.State:
		return changedSince
	case before.Unkept, it.Before.hasObject() && !s.holds(before.Content, it.Before.Stamp.Size):
		return notKept
	case now.Unkept && now.Kind != before.Kind: // It may be the only copy, moved here.
		return notKept
	}
	return restore
}

// keepFoldersWhole spares the folders that hold something which stays, and the paths whose folder has gone.
func keepFoldersWhole(items []*item) {
	byPath := map[string]*item{}
	for _, it := range items {
		byPath[it.Path] = it
	}
	for _, it := range slices.Backward(items) {
		if it.fate != restore || it.current.State.Kind != folder || it.Before.State.Kind == folder {
			continue
		}
		entries, err := os.ReadDir(it.Path)
		if err != nil || slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
			inner := byPath[filepath.Join(it.Path, entry.Name())]
			return inner == nil || inner.fate != restore || inner.Before.State.Kind != absent
		}) {
			it.fate = changedSince
		}
	}
	var at cursor
	defer at.close()
	for _, it := range items {
		if it.fate != restore || it.Before.State.Kind == absent {
			continue
		}
		dir := filepath.Dir(it.Path)
		if parent := byPath[dir]; parent != nil && parent.fate == restore {
			if parent.Before.State.Kind != folder {
				it.fate = changedSince
			}
		} else if _, err := at.open(dir); err != nil {
			it.fate = changedSince
		}
	}
}

// Empty reports whether there is nothing to restore.
func (p *Plan) Empty() bool { return len(p.Added)+len(p.Changed)+len(p.Deleted) == 0 }

// Hash differs between plans that would do different things.
func (p *Plan) Hash() string {
	var all strings.Builder
	for _, it := range p.items {
		fmt.Fprintf(&all, "%q %v\n", it.Path, it.Before.State)
	}
	return fileName(all.String())
}

// cursor keeps the folder open that was last used.
type cursor struct {
	path  string
	dir   *os.Root
	err   error
	names []string
}

func (c *cursor) open(path string) (*os.Root, error) {
	if path != c.path || c.err != nil {
		c.close()
		c.path = path
		c.dir, c.err = openFolder(path)
	}
	return c.dir, c.err
}

func (c *cursor) close() {
	if c.dir != nil {
		_ = c.dir.Close() // A handle of a folder holds nothing unwritten.
	}
	*c = cursor{}
}

// lists reports whether the open folder has a name in just that spelling.
func (c *cursor) lists(name string) bool {
	if c.names == nil {
		c.names, _ = namesIn(c.dir) // It has been opened for reading.
		slices.Sort(c.names)
	}
	_, found := slices.BinarySearch(c.names, name)
	return found
}

// read returns an item's path as it is now. Whatever lies behind a link counts as absent.
func (c *cursor) read(it *item) (node, error) {
	name := filepath.Base(it.Path)
	dir, err := c.open(filepath.Dir(it.Path))
	if errors.Is(err, fs.ErrPermission) {
		return node{}, err
	}
	// Where case is ignored, a file that was renamed to "A" still answers to "a".
	if dir == nil || it.After.State.Kind == absent && !c.lists(name) {
		return node{}, nil
	}
	info, err := dir.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return node{}, nil
	}
	if err != nil {
		return node{}, err
	}
	n := nodeOf(info)
	switch {
	case n.State.Kind == absent:
		err = errors.New("it is a socket, a pipe or a device")
	case it.After.State.Unkept && n.unkept().State == it.After.State:
		n = n.unkept()
	case n.State.Kind == link:
		n.State.Content, err = dir.Readlink(name)
	case n.State.Kind == file && (info.Size() == it.After.Stamp.Size || info.Size() == it.Before.Stamp.Size):
		var f *os.File
		if f, err = openFile(dir, name, info); err == nil {
			defer f.Close()
			n.State.Content, _, err = copyAndHash(io.Discard, io.LimitReader(f, info.Size()+1), nil)
		}
	}
	return n, err
}
