// Package common holds the slash commands that oh and the gateway both have. Each is
// written once, against the small interfaces in [Request], which both programs implement.
package common

import (
	"slices"

	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// Request is a command, with the program that it was typed in. The interfaces' methods
// return a [slash.Refusal] for what the user can fix.
type Request struct {
	slash.Input
	Program Program
	// Owner reports whether the user may change the set-up. In oh they always may.
	Owner bool

	Conversation Conversation
	History      History
	Place        Place
	Models       Models
	Settings     Settings
	Grants       Grants
	Extensions   Extensions
}

// Program describes oh or ohmo.
type Program struct {
	// Name is the executable's, and Product the name that /version gives.
	Name, Product string
	// Sign is what starts a command where the user types.
	Sign     string
	Commands []slash.Command
}

// Handler is a command of both programs.
type Handler = slash.Handler[Request]

// Commands lists them in the order of /help, with descriptions in l.
func Commands(l lang.Lang) []Handler {
	return slices.Concat(
		conversationCommands(l),
		modelCommands(l),
		historyCommands(l),
		placeCommands(l),
		gitCommands(l),
		extensionCommands(l),
		grantCommands(l),
		configCommands(l),
		helpCommands(l),
	)
}
