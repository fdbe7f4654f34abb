package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/envfile"
	"github.com/ohmo-dev/ohmo/internal/workspace"
)

// Destination says where a backup is restored.
type Destination struct {
	Workspace workspace.Workspace
	// DatabaseURL, if set, replaces the backup's database_url. Empty means the embedded database.
	DatabaseURL *string
	// Open opens a database that no gateway is using.
	Open     func(url, sqlitePath string) (*store.DB, error)
	Progress store.Progress
}

// Restore puts a backup into a workspace and a database that hold no conversations.
// Files in its way are moved to the folder aside, which is empty if there were none.
func (b *Backup) Restore(ctx context.Context, to Destination) (aside string, err error) {
	scratch, err := scratchFolder(to.Workspace)
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	if err := b.unpack(ctx, scratch); err != nil {
		return "", err
	}
	source, err := to.Open("", filepath.Join(scratch, databaseName))
	if err != nil {
		return "", fmt.Errorf("the backup's database: %w", err)
	}
	defer source.Close()
	if err := source.Check(ctx); err != nil {
		return "", damaged("the backup's database", err)
	}
	files := workspace.Workspace{Dir: filepath.Join(scratch, filesPrefix)}
	target, err := to.openVacant(ctx, files)
	if err != nil {
		return "", err
	}
	defer target.Close()
	// The database comes last, in one transaction, so that a restore which fails can be run again.
	aside = filepath.Join(Folder(to.Workspace), "replaced-"+time.Now().Format("20060102-150405"))
	if err = merge(files.Dir, to.Workspace.Dir, aside); err == nil {
		err = source.RestoreTo(ctx, target, b.Taken, to.Progress)
	}
	if _, missing := os.Stat(aside); missing != nil {
		aside = ""
	}
	return aside, err
}

// openVacant opens the database that the restored files name. Neither it nor the
// one that the workspace has now may be in use.
func (to Destination) openVacant(ctx context.Context, files workspace.Workspace) (*store.DB, error) {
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
func (to Destination) configure(files workspace.Workspace) (*workspace.Config, error) {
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

// merge moves what is in the folder from into the folder to.
func merge(from, to, aside string) error {
	entries, err := os.ReadDir(from)
	for _, entry := range entries {
		source, target := filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())
		switch present, missing := os.Lstat(target); {
		case missing != nil:
			err = os.Rename(source, target)
		case present.IsDir() && entry.IsDir():
			err = merge(source, target, filepath.Join(aside, entry.Name()))
		default:
			if err = cmp.Or(os.MkdirAll(aside, 0o700), os.Rename(target, filepath.Join(aside, entry.Name()))); err == nil {
				err = os.Rename(source, target)
			}
		}
		if err != nil {
			return err
		}
	}
	return err
}
