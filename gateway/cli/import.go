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

	"github.com/ohmo-dev/ohmo/gateway/internal/features/pythonimport"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

var errPreview = errors.New("only a preview")

func importCommand(run runner) *cobra.Command {
	cmd := &cobra.Command{Use: "import", Short: "Take in the Python version's conversations, notes and schedules", Args: cobra.NoArgs}
	preview := cmd.Flags().Bool("dry-run", false, "say what would be imported, and change nothing")
	cmd.RunE = run(func(in *invocation, ctx context.Context) error { return in.importOld(ctx, *preview) })
	return cmd
}

func (in *invocation) importOld(ctx context.Context, preview bool) error {
	if in.configErr != nil {
		return in.configErr
	}
	var report []string
	move := func(tx *store.Tx) (err error) {
		memories := in.features().Memory
		report, err = (&pythonimport.Importer{Tx: tx, Memory: memories, Preview: preview}).Import()
		if preview {
			return cmp.Or(err, errPreview)
		}
		return err
	}
	var err error
	if _, missing := os.Stat(in.workspace.DatabasePath()); preview && missing != nil && in.config.DatabaseURL == "" {
		err = inScratchDatabase(ctx, move)
	} else {
		err = in.withDatabase(ctx, move)
	}
	if err != nil && !errors.Is(err, errPreview) {
		return err
	}
	if preview {
		report = append(report, "This was a preview: nothing has been changed.")
	}
	in.say("%s", md.Visible(strings.Join(report, "\n")))
	return nil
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
