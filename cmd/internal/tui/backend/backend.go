// Package backend is what the terminal UI needs of a conversation. `oh` has one in
// its own process, and `ohmo` one with the personal agent.
package backend

import (
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
)

// Conversation is the agent behind the screen. Its methods return at once, and may be called from any goroutine.
type Conversation interface {
	// Events has the history first, and is closed when the conversation is over.
	Events() <-chan Event
	// Send takes a message or a slash command. During a turn, a message steers it.
	Send(text string)
	// Choose settles an item that has choices.
	Choose(item string, choice slash.Choice)
	// Interrupt ends the turn under way.
	Interrupt()
	Commands() []Command
}

// Pager is a Conversation whose events begin with only the latest part of the history.
type Pager interface {
	// LoadEarlier asks for the part before that, if there is one. It returns at once.
	LoadEarlier()
}

// Event has one of its fields set.
type Event struct {
	// Item is new, or replaces the one with its ID.
	Item   *Item
	Status *Status
	// Picker asks for one of its choices, whose value is then sent as a message.
	Picker *slash.Picker
	// Earlier goes before all items.
	Earlier *[]Item
	// Clear removes all items.
	Clear bool
}

// Kind is the type of an item.
type Kind int

// The kinds of item.
const (
	User Kind = iota
	// Agent and Notice are Markdown.
	Agent
	Notice
	// Tool has a Title such as "Reading notes.md", and its output as Text.
	Tool
	// Request is Markdown, and may have a Diff. It is open while it has choices.
	// If FreeText is set, a message answers it too.
	Request
	// Gone takes an item away.
	Gone
)

// Item is one thing in the conversation. Its texts may hold control sequences,
// which must be shown as text.
type Item struct {
	ID          string
	Kind        Kind
	Title, Text string
	Diff        string
	// Working items will change again.
	Working, Failed bool
	Choices         []slash.Choice
	FreeText        bool
}

// Status is for the status line. Empty fields are not shown.
type Status struct {
	Busy                   bool
	Model, Mode, Dir, Cost string
	// Tokens of the Window are in use.
	Tokens, Window int
	// Theme and Vim are the user's settings, which commands may change.
	Theme string
	Vim   bool
}

// Command is a slash command, without its slash.
type Command struct{ Name, Usage, Description string }
