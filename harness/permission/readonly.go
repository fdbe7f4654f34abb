package permission

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/shell"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/winshell"
)

// onlyReads reports whether a command plainly changes nothing, and can reach
// nothing that is closed.
func (p Policy) onlyReads(workDir string, a tool.Action) bool {
	reading, ok := shell.Reads(a.Command, p.Home)
	// Git Bash has mounts of its own, so which file a word names is not certain.
	if !ok || a.Path != "" || winshell.Host().Windows {
		return false
	}
	rules := newPathRules(p, workDir, ignoresCase)
	dir, ok := enter(realPath(a.Dir), reading.Cd)
	if !ok || !rules.isOrdinary(dir) {
		return false
	}
	for _, file := range reading.Files {
		path := absolute(file, dir, "")
		if _, err := os.Lstat(path); (err == nil || filepath.IsAbs(file)) && !rules.isOrdinary(path) {
			return false
		}
	}
	for _, tree := range reading.Trees {
		if closed, whole := rules.search(realPath(absolute(tree, dir, ""))); len(closed) > 0 || !whole {
			return false
		}
	}
	return reading.Git == shell.NoGit || rules.gitOnlyReads(dir, reading.Git)
}

// isOrdinary reports whether a path is open, and is no device or pipe, nor a file
// that the kernel makes up as it is read.
func (r *pathRules) isOrdinary(path string) bool {
	target, links, err := followLinks(path)
	if err != nil {
		return false
	}
	for _, step := range append(links, target) {
		if underAny(r.key(step), []string{"/dev/", "/proc/", "/sys/"}) {
			return false
		}
	}
	if info, err := os.Stat(target); err == nil && info.Mode().Type()&^fs.ModeDir != 0 {
		return false
	}
	_, _, err = r.resolve(path)
	return err == nil
}
