package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ohmo-dev/ohmo/internal/harness/exec/process"
)

// layout applies the job's rules to the files as they are now. Allowances come
// first, so that every denial beats them.
func (j *job) layout() *layout {
	l := &layout{entries: map[string]access{"/": hidden}, links: map[string]string{}}
	if j.backend != dockerName {
		j.allowMachine(l)
	}
	if j.confined() {
		j.allowRoots(l)
	} else {
		j.allowWork(l)
	}
	if j.store != "" {
		l.limit(hidden, j.store)
		l.allow(writable, j.cache, j.temp, j.gitFolder)
		l.allow(readOnly, j.certificates)
	}
	j.denyReads(l)
	for _, path := range j.expand(l, "deny_write", j.Filesystem.DenyWrite) {
		if exists(path) {
			l.deny(readOnly, path)
		} else if l.at(path) == writable {
			l.notes = append(l.notes, fmt.Sprintf("deny_write: %s does not exist, so a command can create it", path))
		}
	}
	j.denyClosed(l)
	j.protectOwnFiles(l)
	return l
}

func (j *job) absolute(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return j.policy.Home + path[1:]
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(j.workDir, path)
}

func (j *job) home() string { return resolve(j.policy.Home) }

// expand returns the paths that one of the settings' lists stands for.
func (j *job) expand(l *layout, key string, list []string) (paths []string) {
	for _, written := range list {
		written = strings.TrimSuffix(written, "/**")
		if !strings.ContainsAny(written, "*?[") {
			paths = append(paths, resolve(j.absolute(written)))
			continue
		}
		l.notes = append(l.notes, fmt.Sprintf("%s: %q holds only for what it matches when a command starts", key, written))
		base, glob := doublestar.SplitPattern(written)
		base = j.absolute(base)
		matches, _ := doublestar.Glob(os.DirFS(base), glob, doublestar.WithNoFollow())
		for _, match := range matches {
			paths = append(paths, resolve(filepath.Join(base, match)))
		}
	}
	return paths
}

// nixSystem is where NixOS has its programs.
const nixSystem = "/run/current-system"

// allowMachine opens what any command needs to run.
func (j *job) allowMachine(l *layout) {
	if !j.confined() {
		l.allow(readOnly, "/")
		if j.permit == nil && j.temp == "" {
			l.allow(writable, j.tempFolders()...)
			if j.policy.Home != "" {
				l.limit(readOnly, j.home())
			}
		} else if j.backend == bubblewrapName {
			for _, dir := range []string{"/tmp", "/var/tmp", "/run"} {
				l.limit(hidden, resolve(dir))
			}
			if target, err := os.Readlink(nixSystem); err == nil {
				l.links[nixSystem] = target
			}
			l.allow(readOnly, j.policy.Home, "/etc/resolv.conf", j.getenv("SSL_CERT_FILE"))
			l.allow(readOnly, j.namedTempFiles()...)
		}
		return
	}
	for _, dir := range process.SystemFolders {
		if target, err := os.Readlink(dir); err == nil {
			l.links[dir] = target
		}
		l.allow(readOnly, dir)
	}
	l.allow(readOnly, "/etc/resolv.conf")
	for _, path := range j.privateFolders() {
		l.limit(hidden, path)
	}
}

// privateFolders are the owner's, wherever they are.
func (j *job) privateFolders() []string {
	folders := []string{j.home()}
	for _, path := range j.policy.Closed {
		folders = append(folders, resolve(filepath.Dir(j.absolute(path))))
	}
	return slices.DeleteFunc(folders, func(dir string) bool {
		return dir == "/" || slices.Contains(process.SystemFolders, dir) || !exists(dir)
	})
}

// workFolders are those that "." stands for.
func (j *job) workFolders() []string {
	if j.permit == nil {
		return j.projectFolders()
	}
	return slices.DeleteFunc(slices.Clone(j.permit.Folders), func(folder string) bool { return !j.mayOpen(folder) })
}

func (j *job) allowRoots(l *layout) {
	a := writable
	if j.permit != nil {
		a = readOnly
		l.allow(writable, j.workFolders()...)
	}
	for _, root := range j.policy.Roots {
		l.allow(a, j.absolute(root))
	}
}

func (j *job) allowWork(l *layout) {
	list := j.Filesystem.AllowWrite
	if list == nil {
		list = []string{"."}
	}
	for _, written := range list {
		if filepath.Clean(written) == "." {
			l.allow(writable, j.workFolders()...)
			if l.at(resolve(j.workDir)) < writable && exists(j.workDir) {
				l.notes = append(l.notes, fmt.Sprintf("the working folder %s is too wide to be writable; name it in allow_write if it should be", j.workDir))
			}
			continue
		}
		for _, path := range j.expand(l, "allow_write", []string{written}) {
			// A command could have put a link there, to be let through it next time.
			if filepath.IsLocal(written) && written[0] != '~' && !within(resolve(j.workDir), path) {
				l.notes = append(l.notes, fmt.Sprintf("allow_write: %q leads out of the working folder; name %s instead", written, path))
				continue
			}
			l.allow(writable, path)
		}
	}
	for _, dir := range []string{j.workDir, j.Dir} {
		// This must not uncover a folder that is replaced by a private one.
		if a, listed := l.entries[resolve(dir)]; !listed || a > hidden || j.backend == dockerName {
			l.allow(readOnly, dir)
		}
	}
}

func (j *job) denyReads(l *layout) {
	reopened := map[string]access{}
	for _, path := range j.expand(l, "allow_read", j.Filesystem.AllowRead) {
		reopened[path] = l.at(path)
	}
	for _, path := range j.expand(l, "deny_read", j.Filesystem.DenyRead) {
		if exists(path) {
			l.limit(hidden, path)
		}
	}
	for path, had := range reopened {
		if had > hidden {
			l.allow(had, path)
		}
	}
}

func (j *job) denyClosed(l *layout) {
	closed, searched := j.policy.ClosedPaths(j.workDir, j.commandDir())
	for _, rule := range searched {
		l.notes = append(l.notes, fmt.Sprintf("the rule %q hides only what it matches when a command starts, in its own folder and the command's", rule))
	}
	lent := j.lentFiles()
	for _, path := range closed {
		if slices.Contains(lent, path) {
			l.deny(readOnly, path)
		} else {
			l.deny(hidden, path)
		}
	}
	for _, path := range j.sockets() {
		if path = resolve(path); exists(path) {
			l.sockets = append(l.sockets, path)
		}
	}
}

// protectOwnFiles covers the policy's own paths whether they exist or not.
func (j *job) protectOwnFiles(l *layout) {
	protect := func(written string, a access) {
		// Both a link and where it leads are to stay as they are.
		named := filepath.Join(resolve(filepath.Dir(j.absolute(written))), filepath.Base(written))
		for _, path := range []string{named, resolve(named)} {
			parent := filepath.Dir(path)
			for !isDir(parent) && parent != filepath.Dir(parent) {
				parent = filepath.Dir(parent)
			}
			if a == hidden && (parent != filepath.Dir(path) || within(resolve(j.workDir), parent)) {
				continue // Sealing that folder would stop ordinary work.
			}
			if parent != filepath.Dir(path) && within(parent, resolve(j.workDir)) && !j.tooWide(parent) && !j.holdsSettings(parent) {
				continue // A project must take new files, though a guarded folder may one day be among them.
			}
			// The database and the credentials are made and replaced while commands run.
			replaced := a == hidden && parent != j.home() && parent != "/" && !slices.Contains(process.SystemFolders, parent)
			if replaced || l.at(parent) == writable {
				l.sealed = append(l.sealed, parent)
			}
			l.deny(a, path)
		}
	}
	for _, path := range j.policy.Guarded {
		// Landlock could protect a project's team memory only by keeping every new file out of the project.
		team := filepath.Join(".openharness", "memory")
		if project, _, ok := strings.Cut(path, "/"+team); ok && j.backend == landlockName && !j.tooWide(resolve(project)) {
			continue
		}
		protect(path, readOnly)
	}
	for _, path := range j.policy.Closed {
		if path != "" {
			protect(path, hidden)
		}
	}
	slices.Sort(l.sealed)
	l.sealed = slices.Compact(l.sealed)
}
