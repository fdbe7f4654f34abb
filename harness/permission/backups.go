package permission

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxBackupCandidates bounds the entries looked at in one folder, since each file has
// to be opened before every command.
const maxBackupCandidates = 1_000

// backups finds the backups that a sandbox must hide from a command run in dir: those
// on record and, for ones that were moved or copied, those near the top of dir and
// those directly in the home folder.
func (p Policy) backups(dir string) []string {
	list, _ := os.ReadFile(p.BackupList) // There may be none.
	candidates := strings.FieldsFunc(string(list), func(r rune) bool { return r == 0 })
	collect := func(root string, enters func(name string) bool) {
		walk(root, maxBackupCandidates, func(path string, entry fs.DirEntry) error {
			if entry.Type().IsRegular() {
				candidates = append(candidates, path)
			} else if !enters(filepath.Base(path)) {
				return fs.SkipDir
			}
			return nil
		})
	}
	collect(dir, func(name string) bool { return name != ".git" && name != "node_modules" })
	collect(p.Home, func(string) bool { return false })
	return slices.DeleteFunc(candidates, func(path string) bool { return !isBackup(path) })
}
