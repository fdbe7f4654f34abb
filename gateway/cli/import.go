package cli

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ohmo-dev/ohmo/gateway/internal/features/openclawimport"
	"github.com/ohmo-dev/ohmo/gateway/internal/features/pythonimport"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/openclaw"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

var errPreview = errors.New("only a preview")

func importCommand(run runner) *cobra.Command {
	cmd := &cobra.Command{Use: "import [FOLDER]", Short: "Take in what the Python version or OpenClaw has kept", Args: cobra.MaximumNArgs(1)}
	preview := cmd.Flags().Bool("dry-run", false, "say what would be imported, and change nothing")
	from := cmd.Flags().String("from", "python", "the `program`: python, or openclaw, whose FOLDER is ~/.openclaw by default")
	cmd.RunE = run(func(in *invocation, ctx context.Context) (err error) {
		var report []string
		switch {
		case in.configErr != nil:
			return in.configErr
		case strings.EqualFold(*from, "openclaw"):
			report, err = in.importOpenClaw(ctx, *preview)
		case strings.EqualFold(*from, "python") && len(in.args) == 0:
			err = in.importRecords(ctx, *preview, func(tx *store.Tx) (err error) {
				report, err = (&pythonimport.Importer{Tx: tx, Memory: in.features().Memory, Preview: *preview}).Import()
				return err
			})
		default:
			return errors.New("--from takes python or openclaw, and only openclaw takes a folder")
		}
		if err != nil {
			return err
		}
		if *preview {
			report = append(report, "This was a preview: nothing has been changed.")
		}
		in.say("%s", md.Visible(strings.Join(report, "\n")))
		return nil
	})
	return cmd
}

func (in *invocation) importOpenClaw(ctx context.Context, preview bool) ([]string, error) {
	home, err := openclaw.Open(strings.Join(in.args, ""))
	if err == nil {
		// With no owner yet, the first of the senders that come over would become it, who may be anyone.
		err = in.importRecords(ctx, preview, func(tx *store.Tx) error {
			_, err := in.people(tx).Owner(tx)
			return err
		})
	}
	if err != nil {
		return nil, err
	}
	importer := &openclawimport.Importer{From: home, Workspace: in.workspace, Preview: preview}
	if err := importer.Files(); err != nil {
		return nil, err
	}
	if in.config, err = in.workspace.Config(); err == nil {
		err = in.importRecords(ctx, preview, func(tx *store.Tx) error { return importer.Records(tx, in.features().Memory) })
	}
	return importer.Report(), err
}

// importRecords runs move in a transaction, which a preview rolls back.
func (in *invocation) importRecords(ctx context.Context, preview bool, move func(*store.Tx) error) (err error) {
	if !preview {
		return in.withDatabase(ctx, move)
	}
	try := func(tx *store.Tx) error { return cmp.Or(move(tx), errPreview) }
	if _, missing := os.Stat(in.workspace.DatabasePath()); missing != nil && in.config.DatabaseURL == "" {
		err = inScratchDatabase(ctx, try)
	} else {
		err = in.withDatabase(ctx, try)
	}
	if errors.Is(err, errPreview) {
		return nil
	}
	return err
}

func inScratchDatabase(ctx context.Context, change func(*store.Tx) error) error {
	dir, err := os.MkdirTemp("", "ohmo-preview-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	db, err := store.Open(ctx, store.Options{SQLitePath: filepath.Join(dir, "ohmo.db"), Now: time.Now, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	return errors.Join(db.Update(ctx, change), db.Close())
}
