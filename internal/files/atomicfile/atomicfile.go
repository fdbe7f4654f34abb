// Package atomicfile replaces files so that a reader, or a crash, meets either
// the old content or the new.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ohmo-dev/ohmo/internal/files/paths"
)

const maxLinks = 40

// Write replaces the file at path, whose folder must exist, and gives it mode
// perm. If path is a symbolic link, the link stays and its target is replaced.
func Write(path string, data []byte, perm fs.FileMode) error {
	return write(path, data, 0o600, func(temp *os.File) error { return temp.Chmod(perm) })
}

// Save is [Write] for a user's file. One that exists keeps its mode, owner and
// extended attributes. A new one gets perm less the umask.
func Save(path string, data []byte, perm fs.FileMode) error {
	perm, finish := keeping(path, perm)
	return write(path, data, perm, finish)
}

// SaveResolved is [Save] for an absolute path that must have no links.
func SaveResolved(path string, data []byte, perm fs.FileMode) error {
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	pinned, err := paths.Pin(dir)
	if err != nil {
		return err
	}
	perm, finish := keeping(path, perm)
	return replace(filepath.Join(pinned, filepath.Base(path)), data, perm, finish)
}

// keeping returns the arguments of [write] with which a file keeps its mode, owner and attributes.
func keeping(path string, perm fs.FileMode) (fs.FileMode, func(temp *os.File) error) {
	old, err := os.Stat(path)
	if err != nil {
		return perm, func(*os.File) error { return nil }
	}
	return 0o600, func(temp *os.File) error {
		copyAttributes(temp, path, old)
		return temp.Chmod(old.Mode().Perm())
	}
}

// write creates the new file with perm less the umask, and calls finish before it takes the old one's place.
func write(path string, data []byte, perm fs.FileMode, finish func(temp *os.File) error) error {
	target, err := follow(path)
	if err == nil {
		err = replace(target, data, perm, finish)
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}

func replace(path string, data []byte, perm fs.FileMode, finish func(temp *os.File) error) error {
	dir := filepath.Dir(path)
	temp, err := os.OpenFile(filepath.Join(dir, ".ohmo-"+rand.Text()+".tmp"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	_, err = temp.Write(data)
	if err = errors.Join(err, finish(temp), temp.Sync(), temp.Close()); err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		_ = os.Remove(temp.Name())
		return err
	}
	// Syncing the folder makes the rename durable. Not every system can do it.
	if folder, err := os.Open(dir); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
	return nil
}

// follow resolves links by hand, because the last target need not exist yet.
func follow(path string) (string, error) {
	for range maxLinks {
		dir, name := filepath.Split(path)
		dir, err := filepath.EvalSymlinks(dir + ".")
		if err != nil {
			return "", err
		}
		path = filepath.Join(dir, name)
		target, notLink := os.Readlink(path)
		if notLink != nil {
			return path, nil //nolint:nilerr // anything but a link ends the chain
		}
		if path = target; !filepath.IsAbs(target) {
			path = dir + string(filepath.Separator) + target
		}
	}
	return "", errors.New("too many symbolic links")
}
