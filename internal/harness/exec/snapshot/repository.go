package snapshot

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// bareNames are those in a bare repository, such as "site.git". Any other there belongs to a checkout.
var bareNames = []string{"", "HEAD", "branches", "config", "description", "hooks", "info", "logs", "objects", "packed-refs", "refs", "shallow", "worktrees"}

// gitFolderOf returns the outermost git folder above path, or "".
func gitFolderOf(path string) string {
	const separator = string(filepath.Separator)
	for end := 0; ; {
		i := strings.Index(path[end:], ".git"+separator)
		if i < 0 {
			return ""
		}
		end += i + len(".git")
		if next, _, _ := strings.Cut(path[end+1:], separator); filepath.Base(path[:end]) == ".git" || slices.Contains(bareNames, next) {
			return path[:end]
		}
	}
}

// repositoryOf is gitFolderOf, but counts the folder itself too.
func repositoryOf(c change) string {
	if c.Before.State.Kind == folder || c.After.State.Kind == folder {
		return gitFolderOf(c.Path + string(filepath.Separator))
	}
	return gitFolderOf(c.Path)
}

// isRefreshed reports the files that merely looking at a repository rewrites, as editors do all the time.
func isRefreshed(path string) bool {
	name := filepath.Base(path)
	return name == "index" || name == "FETCH_HEAD"
}

func isObject(git, path string) bool {
	return slices.Contains(strings.Split(path[len(git):], string(filepath.Separator)), "objects")
}

// standsAlone reports the files of a git folder that agree with any history.
func standsAlone(git, path string) bool {
	return path == filepath.Join(git, "config") || filepath.Dir(path) == filepath.Join(git, "hooks")
}

// keepSound decides on one git folder's items. Its history goes back as a whole or not at all, since
// half of one is corrupt. It reports whether the history stays.
func keepSound(git string, items []*item, until time.Time) (stays bool) {
	isNew := slices.ContainsFunc(items, func(it *item) bool { return it.Path == git && it.Before.State.Kind != folder })
	moved := false
	for _, it := range items {
		switch {
		case it.fate == done, isRefreshed(it.Path), !isNew && standsAlone(git, it.Path):
		case !isNew && isObject(git, it.Path) && it.Before.State.Kind == absent:
			it.fate = done // Spare objects do no harm, and something made since may need them.
		default:
			moved, stays = true, stays || it.fate != restore
		}
	}
	stays = stays || moved && usedSince(git, items, until)
	for _, it := range items {
		switch {
		case !isNew && standsAlone(git, it.Path):
		case stays, isRefreshed(it.Path) && it.fate == changedSince && !moved:
			it.fate = done
		case isRefreshed(it.Path) && it.fate == changedSince && it.current.State.Kind == file:
			it.fate = restore
		}
	}
	return stays
}

// usedSince reports whether a git folder has a newer file than those of items, such as a new branch.
func usedSince(git string, items []*item, since time.Time) (used bool) {
	known := map[string]bool{}
	for _, it := range items {
		known[it.Path] = true
	}
	// What cannot be read shows no use.
	_ = filepath.WalkDir(git, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !known[path] && !isRefreshed(path) && !standsAlone(git, path) && !isObject(git, path) {
			info, err := entry.Info()
			used = used || err == nil && stampOf(info).Changed > since.UnixNano()
		}
		return nil
	})
	return used
}
