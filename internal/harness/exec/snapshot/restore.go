package snapshot

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Undone names, as a turn, the latest undoing of turns. Undoing that brings their changes back.
func Undone(turns []string) []string { return []string{fmt.Sprint("undone ", turns)} }

// Apply carries the plan out, as far as it can. It has a cause for each path that it could not restore.
func (p *Plan) Apply(ctx context.Context) (failed map[string]error, err error) {
	if len(p.items) == 0 {
		return nil, nil
	}
	r := restorer{store: p.store, failed: map[string]error{}, modes: map[string]fs.FileMode{}}
	return r.failed, p.store.locked(ctx, func() error {
		defer r.at.close()
		reverse := batch{Since: time.Now()}
		for _, it := range slices.Backward(p.items) {
			// A file that replaces a file does so in one move.
			if now := it.current.State.Kind; now == link || now != absent && now != it.Before.State.Kind {
				r.try(it, r.clear)
			}
		}
		r.at.close()
		for _, it := range p.items {
			if it.Before.State.Kind != absent {
				r.try(it, r.create)
			}
			if r.failed[it.Path] == nil {
				reverse.Changes = append(reverse.Changes, change{it.Path, it.After, it.Before})
			}
		}
		r.setModes()
		reverse.At = time.Now()
		undone := Undone(p.turns)[0]
		return errors.Join(os.RemoveAll(p.store.path(turnsDir, fileName(undone))), p.store.addBatch(undone, reverse))
	})
}

type restorer struct {
	store  Store
	at     cursor
	failed map[string]error
	// modes are those that folders get at the end, since one that is read-only cannot be filled.
	modes map[string]fs.FileMode
}

func (r *restorer) try(it *item, do func(dir *os.Root, name string, it *item) error) {
	if r.failed[it.Path] != nil {
		return
	}
	parent := filepath.Dir(it.Path)
	dir, err := r.at.open(parent)
	if err == nil {
		err = do(dir, filepath.Base(it.Path), it)
	}
	if errors.Is(err, fs.ErrPermission) && dir != nil && r.unlock(dir, parent) {
		err = do(dir, filepath.Base(it.Path), it)
	}
	if err != nil {
		r.failed[it.Path] = err
	}
}

// unlock makes a read-only folder writable for now, and reports whether it did.
func (r *restorer) unlock(dir *os.Root, path string) bool {
	info, err := dir.Stat(".")
	if err != nil || info.Mode()&0o700 == 0o700 {
		return false
	}
	mode := nodeOf(info).State.Mode
	if _, known := r.modes[path]; !known {
		r.modes[path] = mode
	}
	return dir.Chmod(".", mode|0o700) == nil
}

// unchanged makes sure that a path is still as the plan found it.
func unchanged(dir *os.Root, name string, planned node) error {
	info, err := dir.Lstat(name)
	if planned.State.Kind == absent && errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	now := nodeOf(info)
	if now.State.Kind != planned.State.Kind || now.Stamp.Inode != planned.Stamp.Inode ||
		now.State.Kind != folder && (now.Stamp.Size != planned.Stamp.Size || now.Stamp.Modified != planned.Stamp.Modified) {
		return errors.New("it has just changed")
	}
	return nil
}

func (r *restorer) clear(dir *os.Root, name string, it *item) error {
	if err := unchanged(dir, name, it.current); err != nil {
		return err
	}
	if err := dir.Remove(name); err != nil {
		return err
	}
	it.current = node{}
	delete(r.modes, it.Path)
	return nil
}

func (r *restorer) create(dir *os.Root, name string, it *item) error {
	if err := unchanged(dir, name, it.current); err != nil {
		return err
	}
	switch wanted, now := it.Before.State, it.current.State; {
	case wanted.Kind == link:
		return dir.Symlink(wanted.Content, name)
	case wanted.Kind == folder && now.Kind == folder:
		r.modes[it.Path] = wanted.Mode
		return dir.Chmod(name, wanted.Mode|0o700)
	case wanted.Kind == folder:
		if err := dir.Mkdir(name, 0o700); err != nil {
			return err
		}
		r.modes[it.Path] = wanted.Mode
		_ = dir.Lchown(name, it.Before.Stamp.User, it.Before.Stamp.Group) // Only root can give things away.
		return nil
	case wanted.Content == now.Content:
		return dir.Chmod(name, wanted.Mode)
	}
	return r.write(dir, name, it)
}

func (r *restorer) write(dir *os.Root, name string, it *item) error {
	object, err := os.Open(r.store.objectPath(it.Before.State.Content))
	if err != nil {
		return err
	}
	defer object.Close()
	tempName := ".ohmo-" + rand.Text() + ".tmp"
	temp, err := dir.OpenFile(tempName, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	hash, _, err := copyAndHash(temp, io.LimitReader(object, it.Before.Stamp.Size), nil)
	if err == nil && hash != it.Before.State.Content {
		err = errors.New("its copy is damaged")
	}
	_ = temp.Chown(it.Before.Stamp.User, it.Before.Stamp.Group) // Only root can give things away.
	err = errors.Join(err, temp.Chmod(it.Before.State.Mode), temp.Close())
	// A deleted file gets its old time back. A changed one must look new, or build tools would not notice it.
	if err == nil && it.After.State.Kind == absent {
		err = dir.Chtimes(tempName, time.Time{}, time.Unix(0, it.Before.Stamp.Modified))
	}
	if err == nil {
		err = dir.Rename(tempName, name)
	}
	if err != nil {
		_ = dir.Remove(tempName) // The first error says more.
	}
	return err
}

func (r *restorer) setModes() {
	for _, path := range slices.Backward(slices.Sorted(maps.Keys(r.modes))) {
		dir, err := r.at.open(path)
		if err == nil {
			err = dir.Chmod(".", r.modes[path])
		}
		if err != nil {
			r.failed[path] = err
		}
	}
}
