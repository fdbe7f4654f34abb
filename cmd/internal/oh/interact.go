package oh

import (
	"context"
	"fmt"
	"os"

	"github.com/ohmo-dev/ohmo/cmd/internal/glam"
	"github.com/ohmo-dev/ohmo/cmd/internal/session"
	"github.com/ohmo-dev/ohmo/cmd/internal/tui"
)

// interact runs the terminal UI, and opens it on the list of sessions if pick is set.
func interact(ctx context.Context, rig *session.Rig, options session.Options, pick bool) error {
	partner := session.Talk(rig, options)
	if pick {
		partner.Send("/resume")
	}
	err := tui.Run(ctx, partner, tui.Options{Name: "oh", Markdown: glam.Render, HistoryFile: rig.HistoryFile()})
	if partner.Close(); partner.ID() != "" {
		fmt.Fprintln(os.Stderr, "To go on: oh -r", partner.ID())
	}
	return err
}
