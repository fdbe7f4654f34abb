package backup

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"mvdan.cc/sh/v3/syntax"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/config"
)

// The name of an automatic backup is one of these, then its time in UTC.
const (
	dailyPrefix   = "daily-"
	upgradePrefix = "before-upgrade-"
	timeInName    = "20060102-150405"
)

// Automatic makes the backups that nobody asks for, and implements [store.Protection].
// They are on the same disk as the workspace, so they leave out its large folders.
type Automatic struct {
	workspace config.Workspace
	database  store.Options
	keep      int
}

// NewAutomatic keeps so many backups of each kind. With 0, it makes none.
func NewAutomatic(w config.Workspace, database store.Options, keep int) *Automatic {
	a := &Automatic{w, database, keep}
	a.database.Protection = a
	return a
}

// Database returns the options that open the database under a's protection.
func (a *Automatic) Database() store.Options { return a.database }

// BeforeMigration implements [store.Protection].
func (a *Automatic) BeforeMigration(ctx context.Context) error {
	if a.keep == 0 {
		return nil
	}
	if err := a.write(ctx, upgradePrefix, ""); err != nil {
		if errors.Is(err, store.ErrDamaged) {
			return err
		}
		return fmt.Errorf("the database was not upgraded, since it could not be backed up first: %w; make room in %s, or set backups.keep to 0", err, Folder(a.workspace))
	}
	return nil
}

// Daily makes a backup if the last daily one is a day old, and db has been used
// since. It reports whether it did.
func (a *Automatic) Daily(ctx context.Context, db *store.DB) (bool, error) {
	if a.keep == 0 || db.Damage() != nil {
		return false, nil
	}
	if err := db.Read(ctx).CheckVacant(); !errors.Is(err, store.ErrInUse) {
		return false, err
	}
	if err := os.MkdirAll(Folder(a.workspace), 0o700); err != nil {
		return false, err
	}
	// Replicas share the folder, and one of them is enough.
	lock := flock.New(filepath.Join(Folder(a.workspace), ".lock"), flock.SetPermissions(0o600))
	defer lock.Close()
	if locked, err := lock.TryLock(); !locked {
		return false, err
	}
	activity, err := db.Read(ctx).Activity()
	if err != nil {
		return false, err
	}
	if made := a.list(dailyPrefix); len(made) > 0 {
		last := made[len(made)-1]
		if a.database.Now().Sub(last.Taken).Abs() < 24*time.Hour || last.Activity == activity {
			return false, nil
		}
	}
	err = a.write(ctx, dailyPrefix, activity)
	return err == nil, err
}

// write removes old backups only once the new one is whole.
func (a *Automatic) write(ctx context.Context, prefix, activity string) error {
	a.removeLeftovers()
	path := filepath.Join(Folder(a.workspace), prefix+a.database.Now().UTC().Format(timeInName)+".zip")
	if _, err := os.Lstat(path); err == nil {
		return nil // A start within the same second has made it.
	}
	_, err := Write(ctx, path, Options{Workspace: a.workspace, Database: a.database, Progress: func(string, int64, int64) {}, small: true, activity: activity})
	if err != nil {
		return err
	}
	older := slices.DeleteFunc(a.list(prefix), func(s saved) bool { return s.path == path })
	for _, old := range older[:max(0, len(older)+1-a.keep)] {
		err = errors.Join(err, os.Remove(old.path))
	}
	return err
}

// removeLeftovers removes the copies that a killed backup or restore left a day or more ago.
func (a *Automatic) removeLeftovers() {
	entries, _ := os.ReadDir(Folder(a.workspace)) // Without the folder there are none.
	for _, e := range entries {
		info, err := e.Info()
		if err == nil && time.Since(info.ModTime()) > 24*time.Hour && (strings.HasPrefix(e.Name(), scratchPrefix) || strings.HasPrefix(e.Name(), partialPrefix)) {
			_ = os.RemoveAll(filepath.Join(Folder(a.workspace), e.Name())) // It only takes up room.
		}
	}
}

type saved struct {
	Manifest
	path string
}

// list returns the readable backups whose names are prefix and a time, oldest first.
// With no prefix, it returns all in the folder.
func (a *Automatic) list(prefix string) (found []saved) {
	entries, _ := os.ReadDir(Folder(a.workspace)) // Without the folder there are none.
	for _, e := range entries {
		if _, err := time.Parse(prefix+timeInName+".zip", e.Name()); prefix != "" && err != nil || filepath.Ext(e.Name()) != ".zip" {
			continue
		}
		path := filepath.Join(Folder(a.workspace), e.Name())
		archive, err := zip.OpenReader(path)
		if err != nil {
			continue
		}
		if manifest, err := readManifest(archive); errors.Join(err, archive.Close()) == nil {
			found = append(found, saved{manifest, path})
		}
	}
	slices.SortStableFunc(found, func(x, y saved) int { return x.Taken.Compare(y.Taken) })
	return found
}

// RestoreAdvice implements [store.Protection].
func (a *Automatic) RestoreAdvice() string {
	program, file, which := "ohmo", "FILE.zip", "a backup of yours; "+Folder(a.workspace)+" has none"
	if home, _ := os.UserHomeDir(); a.workspace.Dir != filepath.Join(home, ".ohmo") {
		program += " --workspace " + quoted(a.workspace.Dir)
	}
	if all := a.list(""); len(all) > 0 {
		latest := all[len(all)-1]
		file, which = quoted(latest.path), "the latest backup, of "+latest.Taken.Local().Format("2006-01-02 15:04")
	}
	if a.database.URL != "" {
		return fmt.Sprintf("Stop every replica, set database_url to an empty database, and run `%s restore %s --database-only` with %s", program, file, which)
	}
	return fmt.Sprintf("Stop the gateway, and run `%s restore %s` with %s. Or begin again with `%[1]s db new`", program, file, which)
}

func quoted(path string) string {
	text, _ := syntax.Quote(path, syntax.LangBash) // Only a NUL fails, and no path has one.
	return text
}
