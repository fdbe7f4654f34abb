package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/gateway/internal/upkeep/backup"
	"github.com/ohmo-dev/ohmo/gateway/internal/upkeep/replica"
	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
)

// embedded names the workspace's own SQLite file on the command line.
const embedded = "embedded"

func isPostgres(name string) bool {
	return strings.HasPrefix(name, "postgres://") || strings.HasPrefix(name, "postgresql://")
}

func (in *invocation) database(url, sqlitePath string) store.Options {
	in.secrets.Add(jsonfile.Passwords(url)...)
	return store.Options{URL: url, SQLitePath: sqlitePath, Now: time.Now, Log: slog.New(slog.DiscardHandler), Redact: in.secrets.Remove}
}

// ownDatabase is the one that the workspace's configuration names.
func (in *invocation) ownDatabase() store.Options {
	return backup.NewAutomatic(in.workspace, in.database(in.config.DatabaseURL, in.workspace.DatabasePath()), in.config.KeptBackups).Database()
}

// withDatabase runs one transaction, beside the gateway if there is one.
func (in *invocation) withDatabase(ctx context.Context, change func(*store.Tx) error) error {
	if in.configErr != nil {
		return in.configErr
	}
	if _, err := in.workspace.Init(); err != nil {
		return err
	}
	opts := in.ownDatabase()
	opts.Guest = true
	db, err := store.Open(ctx, opts)
	if err != nil {
		return err
	}
	return errors.Join(db.Update(ctx, change), db.Close())
}

// sayFromDatabase is withDatabase for a change that has an answer, which is printed once it is committed.
func (in *invocation) sayFromDatabase(ctx context.Context, change func(*store.Tx) (string, error)) error {
	var answer string
	err := in.withDatabase(ctx, func(tx *store.Tx) (err error) {
		answer, err = change(tx)
		return err
	})
	if err == nil {
		in.say("%s", answer)
	}
	return err
}

// openAlone opens a database that no gateway is using.
func openAlone(ctx context.Context, opts store.Options) (*store.DB, error) {
	db, err := store.Open(ctx, opts)
	if err != nil {
		return nil, err
	}
	served, err := db.Read(ctx).Served(replica.DeadAfter)
	if served {
		err = errors.New("a gateway is using the PostgreSQL database; stop every replica first")
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// progress reports a long table every two seconds and, if asked, each one's count at its end.
func (in *invocation) progress(counts bool) store.Progress {
	last := time.Now()
	return func(table string, done, total int64) {
		if done == total && counts && total > 0 {
			in.say("%-18s %d", table, total)
		} else if done < total && time.Since(last) > 2*time.Second {
			last = time.Now()
			in.say("%-18s %d of %d", table, done, total)
		}
	}
}

func databaseCommand(run runner) *cobra.Command {
	cmd := &cobra.Command{
		Use: "copy --to DATABASE", Short: "Copy everything from one database to an empty one, with the gateway stopped", Args: cobra.NoArgs,
		Long: "Copy everything from one database to an empty one, with the gateway stopped. A DATABASE is a\npostgres:// URL, the path of a SQLite file, or \"embedded\". PGPASSWORD keeps a password off the command line.",
	}
	from := cmd.Flags().String("from", "", "the `database` to read (default the one in use)")
	to := cmd.Flags().String("to", "", "the `database` to fill")
	_ = cmd.MarkFlagRequired("to") // It exists.
	cmd.RunE = run(func(in *invocation, ctx context.Context) error { return in.copyDatabase(ctx, *from, *to) })
	parent := &cobra.Command{Use: "db", Short: "Move between SQLite and PostgreSQL, or replace a damaged database"}
	parent.AddCommand(cmd, run.command("new", "Set a damaged embedded database aside, and begin again with an empty one", (*invocation).newDatabase))
	return parent
}

func (in *invocation) newDatabase(ctx context.Context) error {
	if in.configErr != nil {
		return in.configErr
	}
	aside := backup.AsideFolder(in.workspace)
	if damaged, err := backup.SetDamagedAside(ctx, in.workspace, aside); !damaged {
		return cmp.Or(err, errors.New("nothing was changed, since this replaces only an embedded database that is damaged or missing"))
	}
	if _, err := os.Stat(aside); err == nil {
		in.say("The damaged database is now in %s.", aside)
	}
	db, err := openAlone(ctx, in.database("", in.workspace.DatabasePath()))
	if err != nil {
		return err
	}
	in.say("Made an empty database.")
	return db.Close()
}

func (in *invocation) locateDatabase(name string) (url, sqlitePath string, err error) {
	switch {
	case isPostgres(name):
		return name, "", nil
	case name == embedded:
		return "", in.workspace.DatabasePath(), nil
	case name == "" || strings.Contains(name, "://"):
		return "", "", errors.New(`a database is a postgres:// URL, the path of a SQLite file, or "embedded"`)
	}
	sqlitePath, err = filepath.Abs(name)
	return "", sqlitePath, err
}

func (in *invocation) copyDatabase(ctx context.Context, from, to string) error {
	if in.configErr != nil {
		return in.configErr
	}
	fromURL, fromPath, fromErr := in.locateDatabase(cmp.Or(from, in.config.DatabaseURL, embedded))
	toURL, toPath, toErr := in.locateDatabase(to)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return err
	}
	if fromURL == toURL && fromPath == toPath {
		return errors.New("--to names the database that is being read; name the other with --from")
	}
	if _, err := os.Stat(fromPath); fromURL == "" && err != nil {
		return fmt.Errorf("there is no database to copy: %w", err)
	}
	read := in.database(fromURL, fromPath)
	if fromURL == in.config.DatabaseURL && (fromURL != "" || fromPath == in.workspace.DatabasePath()) {
		read = in.ownDatabase()
	}
	source, err := openAlone(ctx, read)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := openAlone(ctx, in.database(toURL, toPath))
	if err != nil {
		return err
	}
	switch err := errors.Join(source.CopyTo(ctx, target, in.progress(true)), target.Close()); {
	case errors.Is(err, store.ErrInUse):
		return fmt.Errorf("nothing was copied to %s, since %w; move it away, or name an empty database", cmp.Or(toPath, "the PostgreSQL database"), err)
	case err != nil:
		return fmt.Errorf("nothing was copied: %w", err)
	}
	next := "ohmo config set database_url URL"
	if toURL == "" {
		next = "ohmo config set database_url null"
	}
	in.say("Copied, and every table has the same count of rows in both.")
	if toURL != "" || toPath == in.workspace.DatabasePath() {
		in.say("Switch with `%s`. Do not run the old one again: it would repeat the work that was waiting.", next)
	}
	return nil
}
