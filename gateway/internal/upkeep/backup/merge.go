package backup

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// merge moves what is in the folder from into the folder to, and what is in its way into aside.
func merge(from, to, aside string) error {
	entries, err := os.ReadDir(from)
	if len(entries) > 0 {
		err = os.MkdirAll(to, 0o700)
	}
	for _, entry := range entries {
		if err != nil {
			return err
		}
		source, target := filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())
		switch present, missing := os.Lstat(target); {
		case missing != nil:
			err = rename(source, target)
		case present.IsDir() && entry.IsDir():
			err = merge(source, target, filepath.Join(aside, entry.Name()))
		default:
			if err = cmp.Or(os.MkdirAll(aside, 0o700), rename(target, filepath.Join(aside, entry.Name()))); err == nil {
				err = rename(source, target)
			}
		}
	}
	return err
}

// rename also works between disks, since the settings need not be on the workspace's.
func rename(from, to string) error {
	if os.Rename(from, to) == nil {
		return nil
	}
	err := filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return copyEntry(path, to+path[len(from):], entry)
	})
	if err != nil {
		return err
	}
	return os.RemoveAll(from)
}

func copyEntry(from, to string, entry fs.DirEntry) error {
	info, err := entry.Info()
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return os.Mkdir(to, info.Mode().Perm()|0o700)
	case !info.Mode().IsRegular():
		target, err := os.Readlink(from)
		return cmp.Or(err, os.Symlink(target, to))
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
