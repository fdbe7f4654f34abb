// Package tool defines what the agent can call.
//
// A call has two steps. Prepare works out what the call would do and changes
// nothing; the gate shows that to the rules and, if need be, to the user; only
// then does the action run.
package tool

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/harness/permit"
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
	// Confined, if set, runs servers in the sandbox.
	Confined *Confined
	// Model is the one that the agent is using.
	Model model.Provider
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
	// Permit returns the permit under which the action runs or, for a [Action.Job], the one that
	// the job is given. It returns nil if there is none.
	Permit func() *permit.Permit
	// Uses returns [Action.Uses] as it was judged, with its secrets' hosts and any push.
	Uses func() permit.Permit
	// Switch changes the conversation's circumstances, if the action succeeds.
	Switch func(Switch)
}

// Confined runs a server, such as a language server, that may change no folder and reach no host.
type Confined struct {
	// Rights is the same for agents that may read the same files, and so may share a server.
	Rights string
	// Serve runs a shell line until it ends or ctx does, and returns what it wrote to its error stream.
	Serve func(ctx context.Context, line, dir string, stdin, stdout *os.File) (string, error)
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
	// InOrder keeps a read from running in parallel, since it depends on the calls around it.
	InOrder bool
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
	// ActsOn is the address of the site on which the action acts for the user, who is asked once for that
	// site. A read needs no such consent, but offers it if it asks because of Fetches.
	ActsOn string
	// Guarded actions ask while the context holds outside text, whatever the rules.
	Guarded bool
	// Unconfined marks a command that is to run outside the sandbox. It always asks.
	Unconfined bool
	// Proposal, if set, is text that the user must agree to each time, such as a plan.
	Proposal string
	// Heading is the question above a Proposal, in plain text: "Send this mail?". It may be empty.
	Heading string
	// Picture, if set, returns a JPEG to show with the prompt. It is called only if the user is asked,
	// and may return nil.
	Picture func(ctx context.Context) []byte

	// Job, if set, describes work that the action sets up for later, in the folder Dir. Agreeing
	// to it gives that work a permit.
	Job string

	// Command is the shell line that the action runs, in the folder Dir.
	Command, Dir string
	// Uses has the hosts and secrets that the call names for its command or job.
	Uses permit.Permit

	// Input, if set, is what the action types into a command that runs in Dir.
	Input *Input

	// Path is the resolved file that the action changes, and Diff the whole
	// change. Hash identifies the file's present content: consent lapses when
	// it changes.
	Path, Diff, Hash string

	// Receipt, if set, is what it takes to undo a change beyond this machine. It is stored as JSON when
	// the action starts, and again with its result, so Run may add to it. The model does not see it.
	Receipt any

	// Question, if set, is put to the user in place of Run, and the answer is
	// the call's result.
	Question *Question

	// Run does the work. On failure the model gets the output and the error.
	// Output is bounded and redacted by the gate.
	Run func(ctx context.Context) (output string, err error)
	// Resume goes on from a [Pause] that Run, or Resume, has returned, and returns as Run does. It must
	// never start the work again: if it no longer knows the token, it returns [ErrLost].
	Resume func(ctx context.Context, token string, answer Answer) (output string, err error)
}

// Pause is the error with which an action that has begun puts a question to the user. The work stays
// with the tool. The answer goes to the Resume of the same call, prepared anew. Its JSON form is stored.
type Pause struct {
	Question Question `json:"question"`
	// Token names the work and this one question.
	Token string `json:"token"`
}

func (*Pause) Error() string { return "the call waits for the user's answer" }

// ErrLost means that the work behind a [Pause] is not in this process, as after a restart.
var ErrLost = errors.New("the call is no longer waiting")

// Answer is what the user made of a [Pause]'s question.
type Answer struct {
	Text string
	// Declined means that they refused to answer, or that nobody can. Withdrawn means that they sent something else.
	Declined, Withdrawn bool
}

// Input is text for a running command. It is as good as a command, so it is denied as one is, and no
// grant covers it. Its JSON form is stored.
type Input struct {
	Text string `json:"text"`
	// Into is the command's line.
	Into string `json:"into"`
	// Permitted means that the command runs under a permit that is still held, and so takes input unasked.
	Permitted bool `json:"-"`
}

// Question is something to ask the user, who may always answer in free text.
type Question struct {
	Text    string   `json:"text"`
	Choices []string `json:"choices,omitempty"`
}

// ModelWritten starts a result whose first line a model wrote. An address in that line counts as one that the agent composed.
const ModelWritten = "The search service's own summary: "
