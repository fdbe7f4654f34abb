package config

import (
	"errors"
	"os"
	"path/filepath"
)

// BackupList is the file that lists where backups were saved, with a NUL after each
// path. It lets the sandbox hide them without searching the disk.
func (w Workspace) BackupList() string { return filepath.Join(w.path("backups"), ".saved-to") }

// RecordBackup adds a path to the [Workspace.BackupList], unless it is in the backups folder, which is closed.
func (w Workspace) RecordBackup(path string) error {
	path, err := filepath.Abs(path)
	if err != nil || filepath.Dir(path) == filepath.Dir(w.BackupList()) {
		return err
	}
	file, err := os.OpenFile(w.BackupList(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(path + "\x00")
	return errors.Join(err, file.Close())
}
