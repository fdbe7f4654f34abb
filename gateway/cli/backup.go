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

	"github.com/ohmo-dev/ohmo/gateway/internal/backup"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/md"
)

func backupCommand(run runner) *cobra.Command {
	cmd := &cobra.Command{
		Use: "backup [FILE.zip]", Short: "Back up the database and the workspace, also while the gateway runs", Args: cobra.MaximumNArgs(1),
		Long: "Back up the database and the workspace, also while the gateway runs. With no FILE, the backup goes\nto the workspace's backups folder. It holds your tokens and all conversations: keep it private.",
	}
	skipWork := cmd.Flags().Bool("skip-work", false, "leave out the workspace's work folder")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return run(cmd, func(in *invocation, ctx context.Context) error {
			if in.configErr != nil {
				return in.configErr
			}
			opts := backup.Options{Workspace: in.workspace, Database: in.database(in.config.DatabaseURL, in.workspace.DatabasePath()), Progress: in.progress(false)}
			if *skipWork {
				opts.Skip = []string{"work"}
			}
			path := append(args, filepath.Join(backup.Folder(in.workspace), "ohmo-"+time.Now().Format("20060102-150405")+".zip"))[0]
			ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
			defer stop()
			made, err := backup.Write(ctx, path, opts)
			if err != nil {
				return fmt.Errorf("no backup was made: %w", err)
			}
			in.say("Backed up the database and %d files to %s.", made.Files, path)
			return nil
		})
	}
	return cmd
}

func restoreCommand(run runner) *cobra.Command {
	cmd := &cobra.Command{Use: "restore FILE.zip", Short: "Restore a backup into a workspace that holds no conversations", Args: cobra.ExactArgs(1)}
	database := cmd.Flags().String("database", "", "restore to this PostgreSQL `URL`, or to \"embedded\", and not to the backup's own database_url")
	check := cmd.Flags().Bool("check", false, "only check that the backup is whole")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return run(cmd, func(in *invocation, ctx context.Context) error {
			b, err := backup.Open(args[0])
			if err != nil {
				return err
			}
			defer b.Close()
			in.say("The backup is whole: a database and %d files, from ohmo %s at %s.", b.Files, md.Visible(b.Version), b.Taken.Local().Format(time.DateTime))
			if *check {
				return nil
			}
			return in.restore(ctx, b, *database)
		})
	}
	return cmd
}

func (in *invocation) restore(ctx context.Context, b *backup.Backup, database string) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	to := backup.Destination{
		Workspace: in.workspace, Progress: in.progress(false),
		Open: func(url, path string) (*store.DB, error) { return in.openAlone(ctx, url, path) },
	}
	switch {
	case database == embedded:
		to.DatabaseURL = new("")
	case isPostgres(database):
		to.DatabaseURL = &database
	case database != "":
		return errors.New(`--database takes a postgres:// URL, or "embedded"`)
	}
	aside, err := b.Restore(ctx, to)
	if aside != "" {
		in.say("The files that were in the way are now in %s.", aside)
	}
	if err != nil {
		return err
	}
	in.say("Restored to %s. At its next start, the gateway stops what was under way in the backup, and tells those who asked.", in.workspace.Dir)
	if b.Workspace != in.workspace.Dir {
		in.say("The backup was made in %s. Grants, schedules and old pictures that name a path there still do.", md.Visible(b.Workspace))
	}
	return nil
}
