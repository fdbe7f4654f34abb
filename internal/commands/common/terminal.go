package common

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/commands/slash"
)

// TerminalRequest is a command about the terminal UI, which oh and bare ohmo both have.
type TerminalRequest struct {
	slash.Input
	// Theme and Vim are the settings in force.
	Theme  string
	Vim    bool
	Themes []string
	// Save stores a key of settings.json, and applies it to the screen.
	Save func(key, value string) error
	Exit func()
}

// TerminalCommands lists the commands that need no conversation.
func TerminalCommands() []slash.Handler[TerminalRequest] {
	return []slash.Handler[TerminalRequest]{
		slash.Handle(exit, slash.Command{Name: "exit", Aliases: []string{"quit"}, Description: "Leave; the conversation is kept", TerminalOnly: true}),
		slash.Handle(chooseTheme, slash.Command{Name: "theme", Usage: "[NAME]", Description: "Choose the colours", TerminalOnly: true}),
		slash.Handle(setVim, slash.Command{Name: "vim", Usage: "[on|off]", Description: "Turn vim keys on or off", TerminalOnly: true}),
	}
}

func exit(r TerminalRequest) (string, error) {
	r.Exit()
	return "", nil
}

func chooseTheme(r TerminalRequest) (string, error) {
	current, themes := cmp.Or(r.Theme, "default"), "The themes are "+strings.Join(r.Themes, ", ")+"."
	switch {
	case r.Pick("Choose a theme", current, slash.Choices(r.Themes...)):
		return "", nil
	case slash.OnlyShows(r.Args):
		return themes + " In use: " + current + ".", nil
	case !slices.Contains(r.Themes, r.Verb):
		return "", slash.Refusal(themes)
	}
	return "The theme is now " + r.Verb + ".", r.Save("theme", r.Verb)
}

func setVim(r TerminalRequest) (string, error) {
	on, ok := map[string]bool{"": !r.Vim, "toggle": !r.Vim, "on": true, "off": false, "show": r.Vim}[r.Verb]
	if !ok {
		return "", r.Misuse()
	}
	return map[bool]string{true: "Vim mode is on.", false: "Vim mode is off."}[on], r.Save("vim_mode", strconv.FormatBool(on))
}
