package permission

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxSearched bounds the entries looked at in one tree.
const maxSearched = 20_000

// ClosedPaths lists, without links, the existing files and folders that a sandbox
// must hide from a command run in dir. Matches of a wildcard are searched for,
// there and in the rule's own folder; those rules are returned as searched.
func (p Policy) ClosedPaths(workDir, dir string) (paths, searched []string) {
	r := newPathRules(p, workDir, ignoresCase)
	paths = slices.Concat(r.closed, sensitiveFiles, p.backups(dir))
	hostKeys, _ := filepath.Glob("/etc/ssh/ssh_host_*_key")
	paths = append(paths, hostKeys...)
	for _, name := range sensitive {
		paths = append(paths, filepath.Join(dir, name))
	}
	var trees []string
	for _, pattern := range r.patterns {
		switch {
		case pattern.folder != "" && pattern.matches(pattern.folder):
			paths = append(paths, pattern.folder)
			continue
		case len(pattern.folder) > 1:
			trees = append(trees, filepath.Clean(pattern.folder))
		}
		trees, searched = append(trees, realPath(dir)), append(searched, pattern.written)
	}
	slices.Sort(trees)
	for _, tree := range slices.Compact(trees) {
		closed, _ := r.search(tree)
		paths = append(paths, closed...)
	}
	for i, path := range paths {
		paths[i], _ = filepath.EvalSymlinks(filepath.Clean(path))
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return path == "" }), slices.Compact(searched)
}

// search returns what is closed in a tree, shallowest first, and whether it saw
// all of the tree. It follows no links.
func (r *pathRules) search(root string) (closed []string, whole bool) {
	whole = walk(root, maxSearched, func(path string, _ fs.DirEntry) error {
		if r.whyClosed(path, path, nil) == "" {
			return nil
		}
		closed = append(closed, path)
		return fs.SkipDir
	})
	return closed, whole
}

// walk visits up to limit entries of a tree, shallowest first, and reports whether it
// saw all. It follows no links. visit returns nil, [fs.SkipDir] or [fs.SkipAll].
func walk(root string, limit int, visit func(path string, entry fs.DirEntry) error) (whole bool) {
	for queue := []string{root}; len(queue) > 0; queue = queue[1:] {
		entries, _ := os.ReadDir(queue[0]) // What we cannot list, a command cannot either.
		for _, entry := range entries {
			if limit--; limit < 0 {
				return false
			}
			path := filepath.Join(queue[0], entry.Name())
			switch err := visit(path, entry); {
			case errors.Is(err, fs.SkipAll):
				return false
			case err == nil && entry.IsDir():
				queue = append(queue, path)
			}
		}
	}
	return true
}

// mayClose reports whether a rule of the user's may match in a tree.
func (r *pathRules) mayClose(root string) bool {
	key := r.key(root)
	inTree := func(folder string) bool { return strings.HasPrefix(folder, key) }
	return slices.ContainsFunc(r.closed, inTree) ||
		slices.ContainsFunc(r.patterns, func(p pathPattern) bool { return inTree(p.folder) || strings.HasPrefix(key, p.folder) })
}
