// Package tool defines what the agent can call.
//
// A call has two steps. Prepare works out what the call would do and changes
// nothing; the gate shows that to the rules and, if need be, to the user; only
// then does the action run.
package tool

import (
	"context"
	"encoding/json"
	"io"

	"github.com/ohmo-dev/ohmo/harness/model"
)

// Tool is something the model can call. It is safe for concurrent use.
type Tool interface {
	Declaration() model.Tool

	// Prepare validates args and describes the call, with no side effects. It
	// may be called many times for one call. Its error goes to the model.
	Prepare(ctx context.Context, env Env, args json.RawMessage) (Action, error)
}

// Env is where a call happens.
type Env struct {
	// Dir is the absolute working folder.
	Dir string
	// Environ is the environment for child processes, less any secrets.
	Environ []string
	// Resolve turns a path as the model wrote it (relative to Dir, or with "~")
	// into an absolute one with no links, and fails if the rules close it. The
	// path need not exist. Tools open nothing that has not passed through it.
	// A secret file that is resolved in Prepare makes the call ask; any other
	// fails in Run, with permission.ErrSecret.
	Resolve func(path string) (string, error)

	// Sandbox, if set, runs a shell line in a folder under the sandbox's limits. It
	// copies the output to live as it comes.
	Sandbox func(ctx context.Context, line, dir string, live io.Writer) (output string, err error)
	// Call is the call's id, which is the same if the action is repeated.
	Call string

	// The rest are for use while the action runs.

	// Show adds a picture to what the model gets back, scaled down if need be.
	Show func(model.Image) error
	// Send gives the user a resolved file, if the action succeeds.
	Send func(path string) error
	// Outside marks the result as [Action.Outside] does.
	Outside func()
	// Spent records a call of a model.
	Spent func(model.Spend)
	// Switch changes the conversation's circumstances, if the action succeeds.
	Switch func(Switch)
}

// Switch is a change to a conversation. Empty fields stay as they are. Its JSON
// form is stored.
type Switch struct {
	// Plan turns plan mode on or off.
	Plan *bool `json:"plan,omitempty"`
	// Dir is the new working folder.
	Dir string `json:"dir,omitempty"`
	// Tools are names from Agent.MoreTools, to be declared from now on.
	Tools []string `json:"tools,omitempty"`
}

// Action is one prepared call.
type Action struct {
	// Summary is a few words for a progress line: "Reading notes.md".
	Summary string
	// ReadOnly actions need no consent, run in parallel and may be repeated.
	ReadOnly bool
	// Own marks a change to nothing but the user's own records, such as their
	// notes. It needs no consent.
	Own bool
	// Host marks a read that runs a program on this machine, so that a supervised
	// user needs consent for it.
	Host bool
	// Outside marks a result that strangers may have written, such as a web page.
	Outside bool
	// Fetches is the address that the action contacts, as the model wrote it.
	Fetches string
	// Guarded actions ask while the context holds outside text, whatever the rules.
	Guarded bool
	// Unconfined marks a command that is to run outside the sandbox. It always asks.
	Unconfined bool
	// Proposal, if set, is text that the user must agree to each time, such as a plan.
	Proposal string

	// Command is the shell line that the action runs, in the folder Dir.
	Command, Dir string

	// Path is the resolved file that the action changes, and Diff the whole
	// change. Hash identifies the file's present content: consent lapses when
	// it changes.
	Path, Diff, Hash string

	// Question, if set, is put to the user in place of Run, and the answer is
	// the call's result.
	Question *Question

	// Run does the work. On failure the model gets the output and the error.
	// Output is bounded and redacted by the gate.
	Run func(ctx context.Context) (output string, err error)
}

// Question is something to ask the user, who may always answer in free text.
type Question struct {
	Text    string   `json:"text"`
	Choices []string `json:"choices,omitempty"`
}
