package sandbox

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"
)

// tempLife is how long a temporary folder is kept after its last command.
const tempLife = 24 * time.Hour

// spareStore serves where the home folder takes no files.
var spareStore = sync.OnceValues(func() (string, error) { return os.MkdirTemp("", "ohmo-sandbox-") })

// makeOwnFolders gives the command the agent's caches and, unless it may use the machine's, a temporary folder.
func (j *job) makeOwnFolders() (err error) {
	base := j.getenv("XDG_CACHE_HOME")
	if !filepath.IsAbs(base) {
		base = filepath.Join(j.policy.Home, ".cache")
	}
	if j.store = filepath.Join(base, "ohmo-sandbox"); !filepath.IsAbs(base) || os.MkdirAll(j.store, 0o700) != nil {
		if j.store, err = spareStore(); err != nil {
			return err
		}
	}
	j.store = resolve(j.store)
	if j.cache, err = ownFolder(j.store, "caches", j.userID()); err != nil {
		return err
	}
	j.useOwnCaches()
	if j.confined() {
		j.setenv(j.confinedHome(), "HOME")
	}
	if j.confined() || j.permit != nil {
		return j.makeTemp()
	}
	return nil
}

// userID tells apart the owner, each member and each group chat, whose first root is their own.
func (j *job) userID() string {
	if !j.confined() {
		return "owner"
	}
	own := j.workDir
	if len(j.policy.Roots) > 0 {
		own = j.policy.Roots[0]
	}
	return digest(own, j.policy.Supervised)
}

// groupID is the same for commands that share a network and a temporary folder, and empty for one that shares none.
func (j *job) groupID() string {
	if j.group == "" {
		return ""
	}
	return digest(j.store, j.userID(), j.group)
}

func digest(parts ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%#v", parts))
	return fmt.Sprintf("%x", sum[:8])
}

// ownFolder makes a folder, in place of any link that a command has left there.
func ownFolder(parts ...string) (string, error) {
	dir := filepath.Join(parts...)
	if info, err := os.Lstat(dir); err == nil && !info.IsDir() {
		if err := os.Remove(dir); err != nil {
			return "", err
		}
	}
	return dir, os.MkdirAll(dir, 0o700)
}

func (j *job) makeTemp() (err error) {
	if j.temp, err = j.scratchFolder(j.groupID()); err == nil {
		j.setenv(j.temp, "TMPDIR")
	}
	return err
}

// scratchFolder returns a folder that is kept while commands use it. With no name, it is for this command alone.
func (j *job) scratchFolder(name string) (string, error) {
	parent := filepath.Join(j.store, "tmp")
	if name == "" {
		name = rand.Text()[:16]
		j.afterwards(func() { _ = os.RemoveAll(filepath.Join(parent, name)) }) // What is left is swept later.
	}
	isNew := !exists(filepath.Join(parent, name))
	dir, err := ownFolder(parent, name)
	if err != nil {
		return "", err
	}
	touch := func() bool { return os.Chtimes(dir, time.Time{}, time.Now()) == nil }
	touch()
	j.Watch = append(j.Watch, func(ctx context.Context, _ int) error {
		every(ctx, time.Hour, touch)
		return nil
	})
	if isNew {
		go sweep(parent)
	}
	return dir, nil
}

func sweep(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > tempLife {
			_ = os.RemoveAll(filepath.Join(parent, entry.Name())) // The next sweep tries again.
		}
	}
}

// namedTempFiles are the files in the machine's /tmp that the line names in order to read them, such as
// a script that a file tool wrote there. The command's own /tmp comes first.
func (j *job) namedTempFiles() (files []string) {
	if j.confined() {
		return nil
	}
	for _, match := range namesTemp().FindAllStringSubmatch(j.Line, 10) {
		path := filepath.Clean(match[1])
		// An empty file of its own may be where an earlier command had this one mounted.
		own, err := os.Lstat(filepath.Join(j.temp, strings.TrimPrefix(path, "/tmp")))
		hasOwn := err == nil && (own.Size() > 0 || !own.Mode().IsRegular())
		written, _ := regexp.MatchString(`(>|-o|tee|rm|touch)\s*(-\w+\s+)?["']?`+regexp.QuoteMeta(match[1]), j.Line) // It is quoted.
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && !hasOwn && !written && !within(j.home(), path) && !within(j.store, path) {
			files = append(files, path)
		}
	}
	return files
}

// makeMountPoints makes those of [job.namedTempFiles], since the ones that bwrap leaves behind cannot be written.
func (j *job) makeMountPoints() {
	for _, path := range j.namedTempFiles() {
		if temp, err := os.OpenRoot(j.temp); err == nil {
			name := strings.TrimPrefix(path, "/tmp/")
			_ = errors.Join(temp.MkdirAll(filepath.Dir(name), 0o700), temp.WriteFile(name, nil, 0o600), temp.Close()) // bwrap then makes its own.
		}
	}
}
