package sandbox

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// access is what a command can do with a path. Each includes those before it.
type access int

const (
	hidden access = iota
	readOnly
	writable
)

// layout is the files as a command sees them. Its paths have no links.
type layout struct {
	// entries gives the access to a path and all below it, down to the next entry.
	entries map[string]access
	// denied lists the entries that nothing below them overrides.
	denied []string
	// sealed lists folders in which no name may be added or replaced, since they
	// hold, or may come to hold, the agent's own files.
	sealed []string
	// links are to be made in hidden folders, by path.
	links map[string]string
	// sockets lead to services that would act for a command outside the sandbox.
	sockets []string
	notes   []string
}

func within(dir, path string) bool {
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}

func (l *layout) at(path string) access {
	for {
		if a, ok := l.entries[path]; ok || path == filepath.Dir(path) {
			return a
		}
		path = filepath.Dir(path)
	}
}

// paths returns the entries' paths, each folder before what it holds.
func (l *layout) paths() []string { return slices.Sorted(maps.Keys(l.entries)) }

// allow gives at least this access to each path that exists, and all below it.
func (l *layout) allow(a access, paths ...string) {
	for _, path := range paths {
		if path = resolve(path); !exists(path) {
			continue
		}
		l.entries[path] = l.at(path)
		for other, had := range l.entries {
			if within(path, other) {
				l.entries[other] = max(had, a)
			}
		}
	}
}

// limit gives at most this access to a path and all below it.
func (l *layout) limit(a access, path string) {
	if l.at(path) > a {
		l.entries[path] = a
	}
	for other, had := range l.entries {
		if within(path, other) {
			l.entries[other] = min(had, a)
		}
	}
}

func (l *layout) deny(a access, path string) {
	l.limit(a, path)
	l.denied = append(l.denied, path)
}

// mounts returns the layout for a back end that mounts, which can cover only what
// exists, and loses a cover when the file under it is replaced.
func (l *layout) mounts() *layout {
	m := &layout{entries: maps.Clone(l.entries), links: maps.Clone(l.links)}
	for _, socket := range l.sockets {
		m.limit(hidden, socket)
	}
	sealed := slices.DeleteFunc(slices.Clone(l.sealed), func(dir string) bool { return m.at(dir) == hidden })
	for _, dir := range sealed {
		children, _ := os.ReadDir(dir)
		for _, child := range children {
			path := filepath.Join(dir, child.Name())
			if target, err := os.Readlink(path); err == nil {
				m.links[path] = target
			} else {
				m.entries[path] = m.at(path)
			}
		}
		m.entries[dir] = hidden
	}
	for _, path := range m.paths() {
		parent := filepath.Dir(path)
		covered := path != parent && m.entries[path] == hidden && m.at(parent) == hidden && !slices.Contains(sealed, path)
		if info, err := os.Lstat(path); err != nil || info.Mode()&os.ModeSymlink != 0 || covered {
			delete(m.entries, path)
			continue
		}
		// A mount cannot be renamed, which would carry the path away from its rule.
		for ; m.entries[path] < writable && parent != "/" && m.at(parent) == writable; parent = filepath.Dir(parent) {
			m.entries[parent] = writable
		}
	}
	return m
}

// resolve follows the links in as much of an absolute path as exists.
func resolve(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if path = filepath.Clean(path); path == filepath.Dir(path) || !filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(resolve(filepath.Dir(path)), filepath.Base(path))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil && filepath.IsAbs(path)
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
