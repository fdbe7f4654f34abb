package cli

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ohmo-dev/ohmo/gateway/internal/features/browsing"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/memory"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/secrets"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/files/paths"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// addDataCommands adds `people export` and `people erase`.
func addDataCommands(parent *cobra.Command, run runner) {
	erase := &cobra.Command{Use: "erase WHO", Short: "Erase a person's conversations, memory, schedules and files, for good", Args: cobra.ExactArgs(1)}
	sure := erase.Flags().Bool("yes", false, "confirm it")
	erase.RunE = run(func(in *invocation, ctx context.Context) error {
		if !*sure {
			return errors.New("this cannot be undone; add --yes if you mean it")
		}
		return in.erasePerson(ctx, in.args[0])
	})
	parent.AddCommand(erase, &cobra.Command{
		Use: "export WHO FILE.zip", Short: "Write all that is kept of a person to a new archive", Args: cobra.ExactArgs(2),
		RunE: run(func(in *invocation, ctx context.Context) error { return in.exportPerson(ctx, in.args[0], in.args[1]) }),
	})
}

func forgetCommand(run runner, who *whose) *cobra.Command {
	cmd := &cobra.Command{Use: "forget WORDS|#NOTE", Short: "List all that has some words, and with --yes erase it for good", Args: cobra.MinimumNArgs(1)}
	sure := cmd.Flags().Bool("yes", false, "erase the matches")
	cmd.RunE = run(func(in *invocation, ctx context.Context) error {
		return in.forget(ctx, *who, strings.Join(in.args, " "), *sure)
	})
	return cmd
}

func (in *invocation) forget(ctx context.Context, who whose, what string, sure bool) error {
	var search memory.FileSearch
	err := in.withMemory(ctx, who, func(m memory.Memory) (err error) {
		search, err = m.FileSearch(what)
		return err
	})
	if err != nil {
		return err
	}
	files, err := search.Run(ctx)
	if err != nil {
		return err
	}
	var found *memory.Erasure
	err = in.withMemory(ctx, who, func(m memory.Memory) (err error) {
		if found, err = m.FindErasure(what, files); err != nil || !sure || found.Empty() {
			return err
		}
		return found.Apply()
	})
	if err != nil {
		return err
	}
	in.say("%s", md.Visible(found.Describe(lang.English, func(lines string) string { return "  " + strings.ReplaceAll(lines, "\n", "\n  ") })))
	switch {
	case found.Empty():
		return nil
	case !sure:
		return errors.New("nothing was erased; add --yes to erase all this for good")
	}
	return in.finishErasing(ctx)
}

// finishErasing scrubs the database, and says what is out of reach.
func (in *invocation) finishErasing(ctx context.Context) error {
	opts := in.ownDatabase()
	opts.Guest, opts.Log = true, slog.New(slog.NewTextHandler(in.out, &slog.HandlerOptions{Level: slog.LevelWarn}))
	db, err := store.Open(ctx, opts)
	if err != nil {
		return err
	}
	if err := errors.Join(db.Scrub(ctx), db.Close()); err != nil {
		return fmt.Errorf("it was erased, but may linger in the database's files: %w", err)
	}
	in.say("Erased for good. %s", memory.OutOfReach(lang.English, db.Shared()))
	return nil
}

// withSelves visits a person's memory, and that of each person whose account they have linked.
func (in *invocation) withSelves(ctx context.Context, who string, visit func(memory.Memory) error) error {
	return in.withMemory(ctx, whose{person: who}, func(m memory.Memory) error {
		accounts, err := m.Tx.Accounts(m.Person.ID)
		for _, a := range accounts {
			if a.Former == "" {
				continue
			}
			former, err := m.Tx.Person(a.Former)
			if err == nil {
				err = visit(m.Of(m.Tx, former))
			}
			if err != nil {
				return err
			}
		}
		return cmp.Or(err, visit(m))
	})
}

// filesOf lists a person's files and folders, within the workspace.
func (in *invocation) filesOf(m memory.Memory) (paths []string, err error) {
	conversations, err := m.Tx.ConversationsOf("", m.Person.ID)
	paths = []string{"people/" + m.Person.ID}
	if m.Person.Owner {
		paths = append(paths, "user.md", "memory", "attachments")
		for _, persona := range in.workspace.PersonaNames() {
			for _, name := range []string{"user.md", "memory", "attachments", "artifacts"} {
				paths = append(paths, "personas/"+persona+"/"+name)
			}
		}
	}
	inGroups, globErr := fs.Glob(os.DirFS(in.workspace.Dir), "groups/attachments/*/"+m.Person.ID)
	paths, err = append(paths, inGroups...), cmp.Or(err, globErr)
	for _, id := range conversations {
		for _, dir := range []string{"artifacts", "groups/artifacts", "groups/attachments"} {
			paths = append(paths, fmt.Sprint(dir, "/", id))
		}
	}
	return paths, err
}

func (in *invocation) erasePerson(ctx context.Context, who string) error {
	var paths, profiles []string
	err := in.withSelves(ctx, who, func(m memory.Memory) error {
		profiles = append(profiles, browsing.ProfileOf(m.Person))
		theirs, err := in.filesOf(m)
		paths = append(append(paths, theirs...), "snapshots/"+m.Person.ID)
		if err = cmp.Or(err, m.Erase()); err != nil {
			return err
		}
		return in.features().Vault.Erase(secrets.HolderOf(m.Person))
	})
	if err != nil {
		return err
	}
	for _, profile := range profiles {
		err = errors.Join(err, in.features().Browser.Erase(ctx, profile))
	}
	for _, path := range paths {
		err = errors.Join(err, os.RemoveAll(filepath.Join(in.workspace.Dir, path)))
	}
	if slices.Contains(paths, "attachments") {
		err = errors.Join(err, os.RemoveAll(in.workspace.MediaDir()))
	}
	if err == nil {
		err = in.finishErasing(ctx)
	}
	if err == nil {
		in.say("If allow_from lists them, they can start afresh.")
	}
	return err
}

func (in *invocation) exportPerson(ctx context.Context, who, target string) (err error) {
	records := map[string][]byte{}
	var paths []string
	err = in.withSelves(ctx, who, func(m memory.Memory) error {
		files, exportErr := m.Export()
		for name, content := range files {
			records[m.Person.ID+"/"+name] = content
		}
		theirs, err := in.filesOf(m)
		paths = append(paths, theirs...)
		return errors.Join(exportErr, err)
	})
	if err != nil {
		return err
	}
	file, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	archive := zip.NewWriter(file)
	err = memory.AddFiles(archive, records)
	for _, path := range paths {
		err = errors.Join(err, addTree(archive, folder(in.workspace.Dir), path))
	}
	if media := in.workspace.MediaDir(); slices.Contains(paths, "attachments") && media != filepath.Join(in.workspace.Dir, "attachments") {
		err = errors.Join(err, addTree(archive, folder(filepath.Dir(media)), filepath.Base(media)))
	}
	if err = errors.Join(err, archive.Close(), file.Close()); err == nil {
		in.say("Wrote %s.", target)
	}
	return err
}

// addTree leaves out links, which could lead to other people's files.
func addTree(archive *zip.Writer, files fs.FS, root string) error {
	return fs.WalkDir(files, root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return paths.IgnoreMissing(err)
		}
		from, err := files.Open(path)
		if err != nil {
			return err
		}
		defer from.Close()
		to, err := archive.Create("files/" + path)
		if err == nil {
			_, err = io.Copy(to, from)
		}
		return err
	})
}

// folder is os.DirFS, but takes names that are not UTF-8.
type folder string

func (f folder) Open(name string) (fs.File, error) { return os.Open(filepath.Join(string(f), name)) }
