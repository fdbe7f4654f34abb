package kit

import (
	"github.com/ohmo-dev/ohmo/harness"
)

// Command is a slash command that starts a turn: a skill, a plugin's command or
// an MCP server's prompt.
type Command struct {
	// Name has no slash, and Hint shows the arguments.
	Name, Description, Hint string
	// Expand returns the turn's first entries: the user's, and perhaps a
	// [harness.Prelude]. It waits for nothing. Its error is for the user.
	Expand func(args string) ([]harness.Entry, error)
}
