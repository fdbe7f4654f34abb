package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/gateway/internal/upkeep/backup"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

func backupCommand(run runner) *cobra.Command {
	cmd := &cobra.Command{
		Use: "backup [FILE.zip]", Short: "Back up the database, the workspace and the settings, also while the gateway runs", Args: cobra.MaximumNArgs(1),
		Long: "Back up the database, the workspace and the settings, also while the gateway runs. With no FILE, the\nbackup goes to the workspace's backups folder. It holds your keys and all conversations: keep it private.",
	}
	skipWork := cmd.Flags().Bool("skip-work", false, "leave out the workspace's work folder")
	cmd.RunE = run(func(in *invocation, ctx context.Context) error {
		if in.configErr != nil {
			return in.configErr
		}
		opts := backup.Options{Workspace: in.workspace, Database: in.ownDatabase(), Progress: in.progress(false)}
		if *skipWork {
			opts.Skip = []string{"work"}
		}
		path := append(in.args, filepath.Join(backup.Folder(in.workspace), "ohmo-"+time.Now().Format("20060102-150405")+".zip"))[0]
		ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
		defer stop()
		made, err := backup.Write(ctx, path, opts)
		if err != nil {
			return fmt.Errorf("no backup was made: %w", err)
		}
		in.say("Backed up the database and %d files to %s.", made.Files, path)
		return in.workspace.RecordBackup(path)
	})
	return cmd
}

func restoreCommand(run runner) *cobra.Command {
	cmd := &cobra.Command{Use: "restore FILE.zip", Short: "Restore a backup into a workspace that is new, or whose database is damaged", Args: cobra.ExactArgs(1)}
	database := cmd.Flags().String("database", "", "restore to this PostgreSQL `URL`, or to \"embedded\", and not to the backup's own database_url")
	check := cmd.Flags().Bool("check", false, "only check that the backup is whole")
	databaseOnly := cmd.Flags().Bool("database-only", false, "leave every file as it is, and restore to the database that the workspace names")
	cmd.MarkFlagsMutuallyExclusive("database", "database-only")
	cmd.RunE = run(func(in *invocation, ctx context.Context) error {
		b, err := backup.Open(in.args[0])
		if err != nil {
			return err
		}
		defer b.Close()
		in.say("The backup is whole: a database and %d files, from ohmo %s at %s.", b.Files, md.Visible(b.Version), b.Taken.Local().Format(time.DateTime))
		if *check {
			return nil
		}
		return in.restore(ctx, b, *database, *databaseOnly)
	})
	return cmd
}

func (in *invocation) restore(ctx context.Context, b *backup.Backup, database string, databaseOnly bool) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	to := backup.Destination{
		Workspace: in.workspace, DatabaseOnly: databaseOnly, Progress: in.progress(false),
		Open: func(url, path string) (*store.DB, error) { return openAlone(ctx, in.database(url, path)) },
	}
	switch {
	case database == embedded:
		to.DatabaseURL = new("")
	case isPostgres(database):
		to.DatabaseURL = &database
	case database != "":
		return errors.New(`--database takes a postgres:// URL, or "embedded"`)
	}
	done, err := b.Restore(ctx, to)
	if done.Aside != "" {
		in.say("The files that were in the way are now in %s.", done.Aside)
	}
	if err != nil {
		return err
	}
	if done.DatabaseOnly {
		in.say("Restored the database of %s, and left its other files as they are.", in.workspace.Dir)
	} else {
		in.say("Restored to %s.", in.workspace.Dir)
	}
	switch {
	case done.Settings != "" && done.SavedSettings != "":
		in.say("This machine's settings stay as they are, and the backup's are now this workspace's own. Its sign-ins and local rules were left in %s.", done.SavedSettings)
	case done.Settings != "":
		in.say("The settings and keys are back in %s.", done.Settings)
	case done.SavedSettings != "":
		in.say("Your settings have changed since the backup, and stay as they are. Its own are in %s.", done.SavedSettings)
	case b.Settings == "" && !done.DatabaseOnly:
		in.say("This backup is too old to hold settings: on a new machine, copy ~/.openharness from the old one before you start the gateway.")
	}
	if done.Revocations > 0 {
		in.say("Access that was taken back after the backup stays so: %d changes.", done.Revocations)
	}
	if done.Moved {
		in.say("The backup was made in %s. Its paths now name the same folders here.", md.Visible(b.Workspace))
	}
	in.say("At its next start, the gateway stops what was under way in the backup, and tells those who asked.")
	return nil
}
