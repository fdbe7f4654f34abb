package agents

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
)

// ErrOverQuota means that a member's folders have no room for a file.
var ErrOverQuota = errors.New("the disk quota is used up")

// Quota is how much disk a member may fill. The zero Quota is no limit.
type Quota struct {
	Bytes   int64
	folders []string
}

// QuotaOf covers a member's own folder and, in a group, what the workspace keeps for that group.
func (f *Factory) QuotaOf(actor store.Person, place Place) Quota {
	if actor.Owner {
		return Quota{}
	}
	q := Quota{Bytes: f.config.MemberQuota, folders: []string{f.workspace.Member(actor.ID).Dir}}
	for _, dir := range []string{place.Work, place.Attachments} {
		if isInside(dir, filepath.Join(f.workspace.Dir, "groups")) && !q.covers(dir) {
			q.folders = append(q.folders, dir)
		}
	}
	return q
}

func (q Quota) covers(path string) bool {
	return slices.ContainsFunc(q.folders, func(dir string) bool { return isInside(path, dir) })
}

// isInside takes dir both as written and with its links resolved, as tools' paths are.
func isInside(path, dir string) bool {
	const separator = string(filepath.Separator)
	resolved, err := filepath.EvalSymlinks(dir)
	return strings.HasPrefix(path+separator, dir+separator) || err == nil && strings.HasPrefix(path+separator, resolved+separator)
}

// Check returns [ErrOverQuota] if the folders' files and more bytes exceed the quota.
// It measures them each time, so it also counts what commands wrote, and never drifts.
func (q Quota) Check(more int64) error {
	if q.Bytes == 0 {
		return nil
	}
	used := more
	for _, dir := range q.folders {
		// The separator follows a folder that is itself a link. What cannot be read counts nothing.
		_ = filepath.WalkDir(dir+string(filepath.Separator), func(_ string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				if info, err := entry.Info(); err == nil {
					used += info.Size()
				}
			}
			return nil
		})
	}
	if used > q.Bytes {
		return ErrOverQuota
	}
	return nil
}

// checkChange lets a file shrink even when the quota is used up.
func (q Quota) checkChange(path string, growth int64) error {
	if growth <= 0 || !q.covers(path) || q.Check(growth) == nil {
		return nil
	}
	return fmt.Errorf("%w: this user's files may take %d MB. Tell them to have some deleted, or to ask the owner to raise member_quota_mb", ErrOverQuota, q.Bytes>>20)
}
