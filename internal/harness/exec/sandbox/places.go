package sandbox

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/permit"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/process"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/shell"
)

func (j *job) tempDir() string { return resolve(cmp.Or(j.getenv("TMPDIR"), "/tmp")) }

func (j *job) tempFolders() []string {
	return []string{resolve("/tmp"), resolve("/var/tmp"), j.tempDir()}
}

// commandDir is the folder that the user saw the command run in.
func (j *job) commandDir() string {
	cd := shell.LeadingCd(j.Line, j.policy.Home)
	if !filepath.IsAbs(cd) {
		cd = filepath.Join(j.Dir, cd)
	}
	return resolve(cd)
}

// projectFolders returns those that the command is meant to change.
func (j *job) projectFolders() []string { return append(j.ownFolders(), j.targetFolders()...) }

// targetFolders returns the targets that can be opened, and are not open anyway.
func (j *job) targetFolders() (folders []string) {
	for _, dir := range j.targets {
		open := permit.Permit{Folders: append(j.ownFolders(), j.expand(&layout{}, "allow_write", j.Filesystem.AllowWrite)...)}
		inTemp := func(temp string) bool { return within(temp, dir) && !within(j.home(), dir) }
		if dir = resolve(dir); j.mayOpen(dir) && !j.holdsSettings(dir) && !slices.ContainsFunc(j.tempFolders(), inTemp) && !open.Covers(permit.Permit{Folders: []string{dir}}) {
			folders = append(folders, dir)
		}
	}
	return folders
}

// ownFolders returns the working folder and the command's, with their repositories.
func (j *job) ownFolders() (folders []string) {
	work := resolve(j.workDir)
	for _, dir := range []string{work, resolve(j.Dir), j.commandDir()} {
		if j.tooWide(dir) || !within(work, dir) && j.holdsSettings(dir) {
			continue
		}
		folders = append(folders, dir)
		for top := dir; !j.tooWide(top); top = filepath.Dir(top) {
			if exists(filepath.Join(top, ".git")) {
				folders = append(folders, top, linkedGitFolder(top))
				break
			}
		}
	}
	return folders
}

// writableFolders is [harness.CommandPlan.Writable].
func (j *job) writableFolders() []string {
	var all permit.Permit
	for _, folder := range j.projectFolders() {
		if folder != "" && !j.isSharedTemp(folder) && j.mayOpen(folder) {
			all = all.With(permit.Permit{Folders: []string{folder}})
		}
	}
	return all.Folders
}

// permitFolders returns those that a permit must name for the command, or none if no permit can open its folder.
func (j *job) permitFolders() []string {
	all, dir := permit.Permit{Folders: j.writableFolders()}, j.commandDir()
	if all.Covers(permit.Permit{Folders: []string{dir}}) || j.isSharedTemp(dir) && j.Line != "" {
		return all.Folders
	}
	return nil
}

// isSharedTemp reports whether a folder is one that a permit replaces with a temporary folder of its own.
func (j *job) isSharedTemp(folder string) bool {
	return folder != resolve(j.workDir) && slices.Contains(j.tempFolders(), folder)
}

// mayOpen reports whether a permit can make a folder writable.
func (j *job) mayOpen(folder string) bool {
	inRoot := func(root string) bool { return within(resolve(j.absolute(root)), folder) }
	// A command could have put a link in the folder's place.
	return !j.tooWide(folder) && resolve(folder) == folder && (!j.confined() || slices.ContainsFunc(j.policy.Roots, inRoot))
}

func (j *job) tooWide(dir string) bool { return dir == filepath.Dir(dir) || within(dir, j.home()) }

func (j *job) holdsSettings(dir string) bool { return process.HoldsSettings(j.home(), dir) }

// linkedGitFolder returns the git folder of a worktree or a submodule. A command
// can write the link, so it counts only if that folder belongs to this checkout.
func linkedGitFolder(top string) string {
	link := filepath.Join(top, ".git")
	gitDir := followGitLink(link)
	if parent := filepath.Dir(gitDir); filepath.Base(parent) == "worktrees" && followGitLink(filepath.Join(gitDir, "gitdir")) == link {
		if common := filepath.Dir(parent); exists(filepath.Join(common, "HEAD")) {
			return common
		}
	}
	if super, _, ok := strings.Cut(gitDir, "/.git/modules/"); ok && within(super, top) {
		return gitDir
	}
	return ""
}

func followGitLink(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, 4096))
	target := strings.TrimSpace(strings.TrimPrefix(string(content), "gitdir:"))
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(path), target)
	}
	return resolve(target)
}

// confinedHome is a confined command's HOME: its working folder, unless the user has allowed
// it a private file. Then "~" must mean what their prompt took it for.
func (j *job) confinedHome() string {
	if slices.ContainsFunc(j.policy.Roots, func(root string) bool { return j.policy.IsPrivate(resolve(root)) }) {
		return j.policy.Home
	}
	return j.workDir
}
