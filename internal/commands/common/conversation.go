package common

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// Conversation starts and ends the turns of the conversation that a command was typed in.
type Conversation interface {
	// Say gives the agent a message as if the user had typed it.
	Say(text string) error
	// Queue adds a turn that starts with an entry, behind any turn under way.
	Queue(harness.Entry) error
	// Stop ends the turn, and says what it ended unless the turn does. all asks for earlier tasks to end too.
	Stop(all bool) (string, error)
	// Clear ends any turn and starts an empty conversation.
	Clear() error
	// Status returns the lines of /status that go before and after those that both programs show.
	Status() (before, after []string, err error)
}

func conversationCommands(l lang.Lang) []Handler {
	return []Handler{
		slash.Handle(startNew, slash.Command{Name: "new", Aliases: []string{"clear"}, Description: l.T("Start a new conversation")}),
		slash.Handle(stop, slash.Command{Name: "stop", Usage: "[all]", Description: l.T("Stop what I am doing; with all, earlier background tasks too")}),
		slash.Handle(status, slash.Command{Name: "status", Aliases: []string{"stats"}, Description: l.T("Show what I am doing, and with which model"), ReadOnly: true}),
		slash.Handle(run, slash.Command{Name: "run", Usage: "COMMAND", Description: l.T("Run a shell command, without the model")}),
		slash.Handle(goOn, slash.Command{Name: "continue", Description: l.T("Go on with what was cut short")}),
	}
}

func startNew(r Request) (string, error) {
	return r.T("Started a new conversation."), r.Conversation.Clear()
}

func stop(r Request) (string, error) { return r.Conversation.Stop(r.Verb == "all") }

func status(r Request) (string, error) {
	before, after, err := r.Conversation.Status()
	shared := []string{describeModel(r), r.T("Folder: %s", md.Code(r.Place.Dir())), describeMode(r)}
	return strings.Join(slices.Concat(before, shared, after), "\n"), err
}

func run(r Request) (string, error) {
	if r.Args == "" {
		return "", slash.Refusal(r.T("Say what to run, as in `/run git status`."))
	}
	return runShell(r, r.Args)
}

// runShell runs a line as a call of the bash tool, so that the rules and the sandbox apply to it.
func runShell(r Request, line string) (string, error) {
	return "", r.Conversation.Queue(ShellCall(line, ""))
}

func goOn(r Request) (string, error) {
	entries, err := r.History.Entries()
	if err != nil {
		return "", err
	}
	if len(entries) == 0 {
		return "", slash.Refusal(r.T("This conversation is empty."))
	}
	return "", r.Conversation.Say("Go on.")
}

// ShellCall is [ToolCall] for the bash tool. dir is empty for the working folder.
func ShellCall(line, dir string) harness.Entry {
	return ToolCall("bash", struct {
		Command string `json:"command"`
		Dir     string `json:"cwd,omitempty"`
	}{line, dir})
}

// ToolCall returns the entry of a turn that is one tool call of the user's own.
// The arguments must be a struct of plain values.
func ToolCall[T any](tool string, arguments T) harness.Entry {
	args, _ := json.Marshal(arguments) // Plain values always encode.
	return harness.DirectCall(tool, string(args))
}
