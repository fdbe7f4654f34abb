// Package retention removes what has been kept for long enough.
package retention

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/files/paths"
)

// maxLogBytes is the size past which the log is set aside.
const maxLogBytes = 10 << 20

// An attachment's folder is named for its day, so other files beside it are left alone.
const attachmentFolders = "*/[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]-*"

// Prune applies the rules once. Only the database's failures are returned: a
// file that cannot be removed would not go at a second try either.
func Prune(ctx context.Context, db *store.DB, w config.Workspace, keep config.Retention, log *slog.Logger) error {
	if err := pruneFiles(w, keep, db.Now()); err != nil {
		log.Warn("could not remove old files", "error", err)
	}
	var finished time.Time
	if keep.Jobs > 0 {
		finished = db.Now().Add(-keep.Jobs)
	}
	return db.Prune(ctx, finished)
}

func pruneFiles(w config.Workspace, keep config.Retention, now time.Time) error {
	root, err := os.OpenRoot(w.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	err = SetLogAside(w.LogPath(), now)
	for pattern, age := range map[string]time.Duration{
		"{,personas/*/}attachments/" + attachmentFolders: keep.Attachments,
		"groups/attachments/*/{,*/}" + attachmentFolders: keep.Attachments,
		"people/*/attachments/" + attachmentFolders:      keep.Attachments,
		"people/*/work/attachments/" + attachmentFolders: keep.Attachments,
		"{,personas/*/}artifacts/[0-9]*":                 keep.Artifacts,
		"groups/artifacts/[0-9]*":                        keep.Artifacts,
		"outbox/[A-Z2-7]*":                               keep.Jobs, // The files of failed deliveries, which go at the same age.
		"logs/gateway.log.*":                             keep.Logs,
	} {
		if age == 0 {
			continue
		}
		// Members can make links in their folders, so none is followed.
		matches, globErr := doublestar.Glob(root.FS(), pattern, doublestar.WithNoFollow())
		for _, name := range matches {
			if !throughLink(root, name) && !receivedSince(name, now.Add(-age)) {
				err = errors.Join(err, removeOlder(root, name, now.Add(-age)))
			}
		}
		err = errors.Join(err, globErr)
	}
	return err
}

// receivedSince goes by the name of an attachment's folder, since what is unpacked there keeps its old dates.
func receivedSince(folder string, since time.Time) bool {
	name := path.Base(folder)
	day, err := time.Parse(time.DateOnly, name[:min(len(name), len(time.DateOnly))])
	return err == nil && day.After(since)
}

func throughLink(root *os.Root, name string) bool {
	for ; name != "."; name = path.Dir(name) {
		if info, err := root.Lstat(name); err != nil || info.Mode()&fs.ModeSymlink != 0 {
			return true
		}
	}
	return false
}

// removeOlder removes the files at or under top that were last changed before a
// time, and the folders that this leaves empty.
func removeOlder(root *os.Root, top string, before time.Time) error {
	return fs.WalkDir(root.FS(), top, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return paths.IgnoreMissing(err)
		}
		if info, err := entry.Info(); err != nil || !info.ModTime().Before(before) {
			return paths.IgnoreMissing(err)
		}
		err = root.Remove(name)
		for dir := path.Dir(name); len(dir) >= len(top) && root.Remove(dir) == nil; {
			dir = path.Dir(dir)
		}
		return paths.IgnoreMissing(err)
	})
}

// SetLogAside copies a long log and empties it, since its writer keeps it open.
func SetLogAside(name string, now time.Time) error {
	if info, err := os.Stat(name); err != nil || info.Size() <= maxLogBytes {
		return paths.IgnoreMissing(err)
	}
	log, err := os.OpenFile(name, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer log.Close()
	aside, err := os.OpenFile(name+"."+now.UTC().Format("20060102-150405"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if _, err = io.Copy(aside, log); err == nil {
		err = log.Truncate(0)
	}
	return errors.Join(err, aside.Close())
}

// Job names the periodic run of [Prune].
type Job struct{}

// Kind implements [jobs.Job].
func (Job) Kind() string { return "prune" }
