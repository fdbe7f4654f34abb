// Package paths answers the small questions about file paths that many packages ask.
package paths

import (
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
