package permission

import (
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
	paths = slices.Concat(r.closed, sensitiveFiles)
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
	seen := 0
	for queue := []string{root}; len(queue) > 0; queue = queue[1:] {
		entries, _ := os.ReadDir(queue[0]) // What we cannot list, a command cannot either.
		for _, entry := range entries {
			if seen++; seen > maxSearched {
				return closed, false
			}
			switch path := filepath.Join(queue[0], entry.Name()); {
			case r.whyClosed(path, path, nil) != "":
				closed = append(closed, path)
			case entry.IsDir():
				queue = append(queue, path)
			}
		}
	}
	return closed, true
}

// mayClose reports whether a rule of the user's may match in a tree.
func (r *pathRules) mayClose(root string) bool {
	key := r.key(root)
	inTree := func(folder string) bool { return strings.HasPrefix(folder, key) }
	return slices.ContainsFunc(r.closed, inTree) ||
		slices.ContainsFunc(r.patterns, func(p pathPattern) bool { return inTree(p.folder) || strings.HasPrefix(key, p.folder) })
}
