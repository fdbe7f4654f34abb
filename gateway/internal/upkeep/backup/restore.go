package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/files/envfile"
)

// Destination says where a backup is restored.
type Destination struct {
	Workspace config.Workspace
	// DatabaseURL, if set, replaces the backup's database_url. Empty means the embedded database.
	DatabaseURL *string
	// DatabaseOnly leaves every file as it is, and restores to the database that the workspace names now.
	DatabaseOnly bool
	// Open opens a database that no gateway is using.
	Open     func(url, sqlitePath string) (*store.DB, error)
	Progress store.Progress
}

// Outcome says what a restore did besides bringing the backup back. It holds even if the restore failed.
type Outcome struct {
	// Aside is the folder with what was in the way, if anything was.
	Aside string
	// DatabaseOnly means that no file was restored.
	DatabaseOnly bool
	// Settings is the folder to which settings were restored, if any were.
	Settings string
	// SavedSettings is where the backup's shared settings are, if they did not replace those here.
	SavedSettings string
	// Moved means that paths were changed to name the folders here.
	Moved bool
	// Revocations counts the changes of access since the backup that were made again.
	Revocations int
}

// Restore puts a backup into a workspace whose database is damaged or holds no conversations.
func (b *Backup) Restore(ctx context.Context, to Destination) (done Outcome, err error) {
	scratch, err := scratchFolder(to.Workspace)
	if err != nil {
		return done, err
	}
	defer os.RemoveAll(scratch)
	if err := b.unpack(ctx, scratch); err != nil {
		return done, err
	}
	if err := store.Verify(ctx, store.Options{SQLitePath: filepath.Join(scratch, databaseName)}); err != nil {
		return done, damaged("the backup's database", err)
	}
	source, err := to.Open("", filepath.Join(scratch, databaseName))
	if err != nil {
		return done, fmt.Errorf("the backup's database: %w", err)
	}
	defer source.Close()
	aside := AsideFolder(to.Workspace)
	defer func() {
		if _, missing := os.Stat(aside); missing == nil {
			done.Aside = aside
		}
	}()
	wasDamaged, err := SetDamagedAside(ctx, to.Workspace, aside)
	if err != nil {
		return done, err
	}
	// The files of the workspace that made the backup are newer than those in it.
	_, unconfigured := os.Stat(filepath.Join(to.Workspace.Dir, "gateway.json"))
	done.DatabaseOnly = to.DatabaseOnly || wasDamaged && unconfigured == nil && to.DatabaseURL == nil && b.Workspace == to.Workspace.Dir
	files := to.Workspace
	if !done.DatabaseOnly {
		files = config.Workspace{Dir: filepath.Join(scratch, filesPrefix)}
		// The variables come first, since they say where the other folders are.
		home, _ := os.UserHomeDir()
		if err := newPathMover(b.Manifest, Folders{Workspace: to.Workspace.Dir, Home: home}).moveFile(files.EnvPath()); err != nil {
			return done, err
		}
	}
	target, err := to.openVacant(ctx, files)
	if err != nil {
		return done, err
	}
	defer target.Close()
	here, err := foldersOf(to.Workspace)
	if err != nil {
		return done, err
	}
	mover := newPathMover(b.Manifest, here)
	if done.Moved = mover.movesAny(); done.Moved {
		err = errors.Join(mover.moveFiles(scratch), source.Update(ctx, func(tx *store.Tx) error { return moveStoredPaths(tx, mover) }))
	}
	if err == nil && !done.DatabaseOnly {
		err = b.placeFiles(scratch, here, aside, &done)
	}
	if err != nil {
		return done, err
	}
	// The database comes last, in one transaction, so that a restore which fails can be run again.
	return done, source.RestoreTo(ctx, target, b.Taken, to.Progress, func(tx *store.Tx) (err error) {
		done.Revocations, err = people.Reapply(tx, b.Taken)
		return err
	})
}

// AsideFolder names a new folder for what a restore finds in its way.
func AsideFolder(w config.Workspace) string {
	return filepath.Join(Folder(w), "replaced-"+time.Now().Format(timeInName))
}

// SetDamagedAside moves the workspace's embedded database into the folder aside, if it
// is the one in use and is damaged. It reports whether it was.
func SetDamagedAside(ctx context.Context, w config.Workspace, aside string) (bool, error) {
	config, err := w.Config()
	if err != nil || config.DatabaseURL != "" {
		return false, err
	}
	return store.SetDamagedAside(ctx, NewAutomatic(w, store.Options{SQLitePath: w.DatabasePath()}, 0).Database(), aside)
}

func (b *Backup) placeFiles(scratch string, here Folders, aside string, done *Outcome) error {
	err := b.placeSettings(scratch, here, aside, done)
	if err == nil {
		err = merge(filepath.Join(scratch, filesPrefix), here.Workspace, aside)
	}
	if err == nil {
		err = merge(filepath.Join(scratch, attachmentsPrefix), here.Attachments, filepath.Join(aside, attachmentsPrefix))
	}
	return err
}

// openVacant opens the database that the restored files name. Neither it nor the
// one that the workspace has now may be in use.
func (to Destination) openVacant(ctx context.Context, files config.Workspace) (*store.DB, error) {
	present, err := to.Workspace.Config()
	if err != nil {
		return nil, err
	}
	restored, err := to.configure(files)
	if err != nil {
		return nil, fmt.Errorf("the backup's configuration cannot be used here: %w", err)
	}
	if to.DatabaseURL != nil && *to.DatabaseURL != restored.DatabaseURL {
		return nil, errors.New("OHMO_DATABASE_URL names another database than --database does; unset one")
	}
	if _, missing := os.Stat(to.Workspace.DatabasePath()); present.DatabaseURL != restored.DatabaseURL && (present.DatabaseURL != "" || missing == nil) {
		db, err := to.vacant(ctx, present.DatabaseURL)
		if err != nil {
			return nil, err
		}
		defer db.Close()
	}
	return to.vacant(ctx, restored.DatabaseURL)
}

// configure names the chosen database in the restored files, and returns what a
// gateway will make of them. Their variables become this process's.
func (to Destination) configure(files config.Workspace) (*config.Config, error) {
	const databaseVariable = "OHMO_DATABASE_URL"
	variables, err := envfile.Read(files.EnvPath())
	if err == nil && to.DatabaseURL != nil && variables[databaseVariable] != "" {
		err = envfile.Update(files.EnvPath(), map[string]string{databaseVariable: *to.DatabaseURL})
	}
	if _, missing := os.Stat(files.EnvPath()); err == nil && missing == nil {
		err = envfile.Load(files.EnvPath())
	}
	if err == nil && to.DatabaseURL != nil {
		err = files.Set(map[string]string{"database_url": cmp.Or(*to.DatabaseURL, "null")})
	}
	if err != nil {
		return nil, err
	}
	return files.Config()
}

func (to Destination) vacant(ctx context.Context, url string) (*store.DB, error) {
	db, err := to.Open(url, to.Workspace.DatabasePath())
	if err != nil {
		return nil, err
	}
	if err = db.Read(ctx).CheckVacant(); err == nil {
		return db, nil
	}
	if errors.Is(err, store.ErrInUse) {
		fix := "move " + to.Workspace.Dir + " away, or name a new folder with --workspace"
		if db.Shared() {
			fix = "use a new workspace, and name an empty database with --database"
		}
		err = fmt.Errorf("the %s database is not restored over, since %w; %s", db.Kind(), err, fix)
	}
	return nil, errors.Join(err, db.Close())
}
