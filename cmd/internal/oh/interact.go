package oh

import (
	"context"
	"fmt"
	"os"

	"github.com/ohmo-dev/ohmo/cmd/internal/oh/session"
	"github.com/ohmo-dev/ohmo/cmd/internal/tui"
	"github.com/ohmo-dev/ohmo/cmd/internal/tui/highlight"
)

// interact runs the terminal UI, and opens it on the list of sessions if pick is set.
func interact(ctx context.Context, rt *session.Runtime, options session.Options, pick bool) error {
	conversation := session.StartInteractive(rt, options)
	if pick {
		conversation.Send("/resume")
	}
	err := tui.Run(ctx, conversation, tui.Options{Name: "oh", Markdown: highlight.Render, HistoryFile: rt.HistoryFile()})
	if conversation.Close(); conversation.ID() != "" {
		fmt.Fprintln(os.Stderr, "To go on: oh -r", conversation.ID())
	}
	return err
}
