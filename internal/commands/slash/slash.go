// Package slash is what every slash command is made of: its description, its handler and
// its parsed arguments. The commands themselves are in package common and in each program.
package slash

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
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

// Command describes a slash command. Its name and aliases have no slash.
type Command struct {
	Name, Usage, Description string
	Aliases                  []string
	Who                      Who
	// Viewers, if set, takes the place of Who for the arguments of [OnlyShows].
	Viewers *Who
	// Private commands show the owner's set-up, and so are refused in a group.
	Private bool
	// ReadOnly commands change nothing, whatever their arguments.
	ReadOnly bool
	// TerminalOnly commands cannot be reached from a chat app.
	TerminalOnly bool
}

// Needs returns who may use the command with these arguments.
func (c Command) Needs(args string) Who {
	if c.Viewers != nil && OnlyShows(args) {
		return *c.Viewers
	}
	return c.Who
}

// OnlyShows reports whether a command's arguments ask to see something and change nothing.
func OnlyShows(args string) bool {
	return slices.Contains([]string{"", "show", "list"}, strings.ToLower(args))
}

// Handler is a command with its code. R is what the program gives that code.
type Handler[R any] struct {
	Command
	Run Func[R]
}

// Func runs a command and returns its answer in Markdown, which may be empty.
// An error that is the user's to fix is a [Refusal].
type Func[R any] = func(R) (string, error)

// Handle pairs a command with its code.
func Handle[R any](run Func[R], c Command) Handler[R] { return Handler[R]{c, run} }

// Adapt fits handlers to a program whose own handlers take another type.
func Adapt[From, To any](handlers []Handler[From], adapt func(Func[From]) Func[To]) (adapted []Handler[To]) {
	for _, h := range handlers {
		adapted = append(adapted, Handle(adapt(h.Run), h.Command))
	}
	return adapted
}

// Describe returns the commands without their code.
func Describe[R any](handlers []Handler[R]) (commands []Command) {
	for _, h := range handlers {
		commands = append(commands, h.Command)
	}
	return commands
}

// Lookup is [Find] for handlers.
func Lookup[R any](handlers []Handler[R], name string) (Handler[R], bool) {
	c, ok := Find(Describe(handlers), name)
	if !ok {
		return Handler[R]{}, false
	}
	return handlers[slices.IndexFunc(handlers, func(h Handler[R]) bool { return h.Name == c.Name })], true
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
