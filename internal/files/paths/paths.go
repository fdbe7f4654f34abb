// Package paths answers the small questions about file paths that many packages ask.
package paths

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Exists reports whether there is anything at path, even a dangling link.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// InAny reports whether path is one of dirs or lies below one. It follows no links.
func InAny(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool {
		inside, err := filepath.Rel(dir, path)
		return err == nil && filepath.IsLocal(inside)
	})
}

// Absolute returns a clean path, with a leading "~" replaced by home, if that is set,
// and a relative path started at dir.
func Absolute(path, dir, home string) string {
	if home != "" && strings.HasPrefix(filepath.ToSlash(path)+"/", "~/") {
		return filepath.Join(home, path[1:])
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// Real resolves the links in a path. One that does not exist stays as it is.
func Real(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// IsDir reports whether path leads to a folder.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// IgnoreMissing drops the error for a file that is not there.
func IgnoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// ExpandHome replaces a leading "~" by the user's home, and fails only if that is needed and unknown.
func ExpandHome(path string) (string, error) {
	if !strings.HasPrefix(filepath.ToSlash(path)+"/", "~/") {
		return path, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, path[1:]), err
}
