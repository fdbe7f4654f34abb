// Package tui is the terminal UI of `oh` and `ohmo`. It draws a [backend.Conversation]
// and passes the user's input to it; all decisions are the conversation's.
package tui

import (
	"context"
	"os"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/ohmo-dev/ohmo/cmd/internal/tui/backend"
)

// Options configures the UI. Every field is optional.
type Options struct {
	// Name is the program's, for the greeting.
	Name string
	// Markdown renders the agent's text, in place of the plain renderer, which has no highlighting.
	Markdown func(text string, width int, p Palette) string
	// HistoryFile keeps what the user has sent, for the Up key in later runs.
	HistoryFile string
}

// Run holds the terminal until the user leaves, the conversation is over or ctx ends.
func Run(ctx context.Context, p backend.Conversation, o Options) error {
	var options []tea.ProgramOption
	// NO_COLOR counts with any value, but Bubble Tea honours only "1" and "true".
	if os.Getenv("NO_COLOR") != "" {
		options = append(options, tea.WithColorProfile(colorprofile.ASCII))
	}
	program := tea.NewProgram(newModel(p, o), options...)
	defer context.AfterFunc(ctx, program.Quit)()
	_, err := program.Run()
	return err
}
