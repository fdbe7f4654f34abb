// Package slash lists the slash commands of chat and of the terminal: what each is called,
// who may use it and where. The programs bind their own code to the names.
package slash

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// Who may use a command in chat. In oh, the user may use all.
type Who int

// The users of a command.
const (
	// Anyone who is admitted.
	Anyone Who = iota
	Owner
	// Admin is the owner, and in a chat app it needs allow_remote_admin_commands too.
	Admin
)

// Where is the set of places that have a command.
type Where int

// The places.
const (
	Chat Where = 1 << iota
	// Terminal is oh.
	Terminal
	// Screen is bare ohmo, which has those of Chat too, and serves these without the gateway.
	Screen
	Both = Chat | Terminal
)

// Command describes a slash command. Its name and aliases have no slash.
type Command struct {
	Name, Usage, Description string
	Aliases                  []string
	Who                      Who
	Where                    Where
	// Viewers, if set, takes the place of Who for the arguments of [OnlyLooks].
	Viewers *Who
	// Private commands show the owner's set-up, and so are refused in a group.
	Private bool
	// ReadOnly commands change nothing, whatever their arguments.
	ReadOnly bool
	// inTerminal holds the usage and the description in oh, if they differ.
	inTerminal [2]string
}

// Needs returns who may use the command with these arguments.
func (c Command) Needs(args string) Who {
	if c.Viewers != nil && OnlyLooks(args) {
		return *c.Viewers
	}
	return c.Who
}

// OnlyLooks reports whether a command's arguments ask to be shown something, and no more.
func OnlyLooks(args string) bool {
	return slices.Contains([]string{"", "show", "list"}, strings.ToLower(args))
}

// OnScreen lists the commands that bare ohmo adds to those of chat.
func OnScreen() []Command {
	return slices.DeleteFunc(ofTerminalAlone(), func(c Command) bool { return c.Where&Screen == 0 })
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

// Find returns a command by its name or else by an alias, in any case.
func Find(commands []Command, name string) (Command, bool) {
	name = strings.ToLower(name)
	i := slices.IndexFunc(commands, func(c Command) bool { return c.Name == name })
	if i < 0 {
		i = slices.IndexFunc(commands, func(c Command) bool { return slices.Contains(c.Aliases, name) })
	}
	if i < 0 {
		return Command{}, false
	}
	return commands[i], true
}

var form = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)^/([\pL\pN_][\pL\pN_:-]*)(?:\s+(.*))?$`) })

// Parse splits a text that has the form of a command, which a path has not.
func Parse(text string) (name, args string, ok bool) {
	if parts := form().FindStringSubmatch(strings.TrimSpace(text)); parts != nil {
		return parts[1], parts[2], true
	}
	return "", "", false
}

// CutWord splits a command's arguments after their first word.
func CutWord(text string) (word, rest string) {
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		return text[:end], strings.TrimSpace(text[end:])
	}
	return text, ""
}

// Sign is what starts a typed command on a channel. Slack keeps text that starts with "/" for itself.
func Sign(channel string) string {
	if channel == "slack" {
		return "!"
	}
	return "/"
}
