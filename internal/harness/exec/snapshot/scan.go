package snapshot

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/ohmo-dev/ohmo/internal/files/paths"
)

const (
	// maxPaths keeps the two looks around each command within about a second.
	maxPaths = 50_000
	// clockTick is the coarsest step of any file system's times.
	clockTick = 2 * time.Second
)

// ErrTooLarge means that a folder has too many files or bytes for a snapshot.
var ErrTooLarge = errors.New("it is too large for a snapshot")

// Folders that tools make again are known by their name, or by a file that they hold. Names
// such as "build" prove nothing.
var (
	rebuiltNames   = []string{"node_modules", "bower_components", ".pnpm-store", ".tox", ".next", ".nuxt", ".turbo", ".gradle", ".dart_tool"}
	rebuiltMarkers = []string{"CACHEDIR.TAG", "pyvenv.cfg"}
)

// index is a file or folder as it was last seen, by absolute path.
type index struct {
	At    time.Time
	Nodes map[string]node
}

// scanner walks one tree.
type scanner struct {
	Store
	ctx      context.Context
	old, now index
	// measures is set for a walk that reads no file, and stops at the limits.
	measures bool
	// bytes counts the content that is kept, and added the part that is new to the store.
	bytes, added int64
	// oversize lists the files that are too large to keep.
	oversize []string
	buffer   []byte
}

func (s Store) newScanner(ctx context.Context, old index) *scanner {
	return &scanner{Store: s, ctx: ctx, old: old, now: index{time.Now(), make(map[string]node, len(old.Nodes))}, buffer: make([]byte, 64<<10)}
}

// Measure returns [ErrTooLarge] for a folder that gets no snapshot, and else the files in it that are
// too large to keep. It reads no file.
func (s Store) Measure(ctx context.Context, root string) (oversize []string, err error) {
	if paths.InAny([]string{root}, s.Home) {
		return nil, ErrTooLarge
	}
	w := s.newScanner(ctx, index{})
	w.measures = true
	err = w.scan(root)
	slices.Sort(w.oversize)
	return w.oversize, err
}

func (w *scanner) scan(root string) error {
	parent, err := openFolder(filepath.Dir(root))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if errors.Is(err, fs.ErrPermission) { // A folder may be open though the one above cannot be listed.
		dir, err := openFolder(root)
		if err != nil {
			return err
		}
		defer dir.Close()
		return w.visit(dir, ".", root, true)
	}
	if err != nil {
		return err
	}
	defer parent.Close()
	return w.visit(parent, filepath.Base(root), root, true)
}

func (w *scanner) visit(dir *os.Root, name, path string, isRoot bool) error {
	info, err := dir.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	n := nodeOf(info)
	switch n.State.Kind {
	case absent:
		return nil
	case folder:
		n, err = w.visitFolder(dir, name, path, info, isRoot)
	case file:
		n, err = w.visitFile(dir, name, path, info)
	case link:
		if n.State.Content, err = dir.Readlink(name); err != nil {
			n, err = n.unkept(), nil
		}
	}
	w.now.Nodes[path] = n
	// What a command has made may pass the limit, or making too much could not be undone.
	if err == nil && (len(w.now.Nodes) > 4*maxPaths || w.measures && w.overLimit()) {
		return ErrTooLarge
	}
	return err
}

func (w *scanner) overLimit() bool {
	return len(w.now.Nodes) > maxPaths || w.bytes > w.maxFolderBytes()
}

func (w *scanner) visitFolder(parent *os.Root, name, path string, info fs.FileInfo, isRoot bool) (node, error) {
	n, old := nodeOf(info), w.old.Nodes[path].State
	// A folder that has been covered stays so, whatever a command puts in it.
	maySkip := !isRoot && (old.Kind != folder || old.Unkept) && gitFolderOf(path) == ""
	if w.closed(path) || maySkip && slices.Contains(rebuiltNames, name) {
		return n.unkept(), nil
	}
	dir, err := parent.OpenRoot(name)
	var names []string
	if dir, err = sameFolder(dir, err, info); err == nil {
		defer dir.Close()
		names, err = namesIn(dir)
	}
	if err != nil || maySkip && slices.ContainsFunc(names, func(name string) bool { return slices.Contains(rebuiltMarkers, name) }) {
		return n.unkept(), w.ctx.Err()
	}
	for _, name := range names {
		if err := w.visit(dir, name, path+string(filepath.Separator)+name, false); err != nil {
			return n, err
		}
	}
	return n, w.ctx.Err()
}

func (w *scanner) visitFile(dir *os.Root, name, path string, info fs.FileInfo) (node, error) {
	n := nodeOf(info)
	if info.Size() > w.maxFileBytes() {
		if !w.closed(path) {
			w.oversize = append(w.oversize, path)
		}
		return n.unkept(), nil
	}
	w.bytes += info.Size()
	if w.measures {
		return n, nil
	}
	if old := w.old.Nodes[path]; old.hasObject() && !old.Fresh && old.Stamp == n.Stamp && old.State.Mode == n.State.Mode {
		return old, nil
	}
	if w.closed(path) || w.added > w.maxFolderBytes() {
		return n.unkept(), nil
	}
	f, err := openFile(dir, name, info)
	if err != nil {
		return n.unkept(), w.ctx.Err()
	}
	defer f.Close()
	hash, added, err := w.keep(f, w.buffer)
	w.added += added
	n.State.Content, n.Fresh = hash, n.Stamp.Changed > w.now.At.Add(-clockTick).UnixNano()
	return n, errors.Join(err, w.ctx.Err())
}

// change is one path's difference between two looks.
type change struct {
	Path          string
	Before, After node
}

func compare(old, now index) (changes []change) {
	// What lies in a folder that was not looked into has neither come nor gone.
	unseen := func(in index, path string) bool {
		for dir := filepath.Dir(path); dir != path; path, dir = dir, filepath.Dir(dir) {
			if n, ok := in.Nodes[dir]; ok {
				return n.State.Kind == folder && n.State.Unkept
			}
		}
		return false
	}
	for path, after := range now.Nodes {
		before, existed := old.Nodes[path]
		if before.State != after.State && (existed || !unseen(old, path)) && (before.State.Unkept == after.State.Unkept || before.Stamp != after.Stamp) {
			changes = append(changes, change{path, before, after})
		}
	}
	for path, before := range old.Nodes {
		if _, exists := now.Nodes[path]; !exists && !unseen(now, path) {
			changes = append(changes, change{Path: path, Before: before})
		}
	}
	return changes
}
