package permission

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	separator = string(filepath.Separator)
	maxLinks  = 40
)

// followLinks returns where an absolute path leads, and the links on the way.
// Unlike [filepath.EvalSymlinks] it accepts parts that do not exist, so it also
// follows a dangling link to the file that a write would create.
func followLinks(path string) (target string, links []string, err error) {
	target, rest := splitRoot(path)
	for rest != "" {
		var name string
		name, rest, _ = strings.Cut(rest, separator)
		// target holds no links, so ".." may be applied to its text.
		next := filepath.Join(target, name)
		destination, isLink := readLink(next)
		if !isLink {
			target = next
			continue
		}
		if links = append(links, next); len(links) > maxLinks {
			return "", nil, errors.New("too many levels of symbolic links")
		}
		if filepath.IsAbs(destination) {
			target, destination = splitRoot(destination)
		}
		rest = filepath.FromSlash(destination) + separator + rest
	}
	return target, links, nil
}

func splitRoot(path string) (root, rest string) {
	volume := filepath.VolumeName(path)
	return volume + separator, strings.TrimLeft(filepath.FromSlash(path[len(volume):]), separator)
}

func readLink(path string) (destination string, isLink bool) {
	// Windows reports a junction as irregular.
	if info, err := os.Lstat(path); err != nil || info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) == 0 {
		return "", false
	}
	destination, err := os.Readlink(path)
	return destination, err == nil
}

// realPath is followLinks for a path that is better kept as it is than lost.
func realPath(path string) string {
	target, _, err := followLinks(path)
	if err != nil {
		return filepath.Clean(path)
	}
	return target
}

// absolute expands "~" and starts a relative path at dir. It does not clean the
// path, because "link/.." is not the folder that holds the link.
func absolute(path, dir, home string) string {
	switch {
	case home != "" && (path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/")):
		return home + path[1:]
	case filepath.IsAbs(path):
		return path
	}
	return dir + separator + path
}
