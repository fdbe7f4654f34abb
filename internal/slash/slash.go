// Package slash lists the slash commands of chat and of oh: what each is called,
// who may use it and where. The programs bind their own code to the names.
package slash

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/lang"
)

// Who may use a command in chat. In oh, the user may use all.
type Who int

// The users of a command.
const (
	// Anyone who is admitted. The command may still keep some of its forms to the owner.
	Anyone Who = iota
	Owner
	// Admin is the owner, and in a chat app a change needs allow_remote_admin_commands too.
	Admin
)

// Where is the set of places that have a command.
type Where int

// The places.
const (
	Chat Where = 1 << iota
	Terminal
	Both = Chat | Terminal
)

// Command describes a slash command. Its name and aliases have no slash.
type Command struct {
	Name, Usage, Description string
	Aliases                  []string
	Who                      Who
	Where                    Where
	// ReadOnly commands change nothing, whatever their arguments.
	ReadOnly bool
	// inTerminal holds the usage and the description in oh, if they differ.
	inTerminal [2]string
}

// InChat lists the commands of chat, in the order of its menu.
func InChat(l lang.Lang) []Command {
	return slices.DeleteFunc(all(l), func(c Command) bool { return c.Where&Chat == 0 })
}

// InTerminal lists the commands of oh.
func InTerminal() []Command {
	commands := slices.DeleteFunc(all(lang.English), func(c Command) bool { return c.Where&Terminal == 0 })
	for i, c := range commands {
		if c.inTerminal[1] != "" {
			commands[i].Usage, commands[i].Description = c.inTerminal[0], c.inTerminal[1]
		}
	}
	return commands
}

// Find returns a command by its name or an alias, in any case.
func Find(commands []Command, name string) (Command, bool) {
	name = strings.ToLower(name)
	for _, c := range commands {
		if c.Name == name || slices.Contains(c.Aliases, name) {
			return c, true
		}
	}
	return Command{}, false
}

var form = regexp.MustCompile(`(?s)^/([\pL\pN_][\pL\pN_:-]*)(?:\s+(.*))?$`)

// Parse splits a text that has the form of a command, which a path has not.
func Parse(text string) (name, args string, ok bool) {
	if parts := form.FindStringSubmatch(strings.TrimSpace(text)); parts != nil {
		return parts[1], parts[2], true
	}
	return "", "", false
}

// Instead says what to use in place of a command that the Python version had
// and oh has not. It is empty for any other name.
func Instead(name string) string {
	return map[string]string{
		"fast": "use /effort low", "passes": "use /effort", "voice": "send a voice message to ohmo in a chat app",
		"output-style": "use /theme, or --append-system-prompt", "keybindings": "the keys are shown under the input",
		"onboarding": "use /help and `oh setup`", "feedback": "nothing is collected; use the project's issue tracker",
		"privacy-settings": "nothing is collected; /session path shows where sessions are kept", "rate-limit-options": "set fallback_profiles with /config",
		"release-notes": "use /version, and read the project's README", "upgrade": "install the new binaries as you did these",
		"bridge": "use /agents and /tasks", "autopilot": "run `ohmo autopilot`", "ship": "run `ohmo autopilot`",
	}[strings.ToLower(name)]
}
