// Package harness is the agent loop: call the model, run its tools, repeat.
//
// The transcript is the only state. [Agent.Run] reads its tail and does the next
// thing, so starting a turn, resuming it after a crash and going on after an
// approval are the same call.
package harness

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/harness/permit"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// Agent is a model with its tools and the rules that bind them. It holds no
// state of its own.
type Agent struct {
	Model model.Provider
	// Fallbacks take over, in order, from a model that is down or out of quota.
	Fallbacks []model.Provider
	System    string
	Tools     []tool.Tool
	// MoreTools, if set, returns tools that are declared only once tool_search has
	// found them. It may wait briefly for servers that are starting.
	MoreTools func(context.Context) []tool.Tool
	// UserTools are hidden from the model. Only a [DirectCall] reaches them.
	UserTools []tool.Tool
	Policy    permission.Policy
	// Sandbox, if set, confines shell commands.
	Sandbox Sandbox
	// Group is [Command.Group].
	Group string
	// Secret, if set, returns the user's stored secret of that name. Its error goes to the model.
	Secret func(ctx context.Context, name string) (permit.Secret, error)
	// Tracker, if set, records changes for undoing. Without one, each edit's result gets an [Edit].
	Tracker Tracker
	// Hooks may be nil.
	Hooks Hooks
	// Dir is the absolute working folder.
	Dir string
	// OthersFolders hold files from other people, which count as outside text.
	OthersFolders []string
	// Swayed means that the agent's task came from a context with outside text.
	Swayed bool
	// Echoes recognise the lines of a preface that repeat what a model has written.
	// An address in one does not count as the user's.
	Echoes []func(line string) bool
	// Environ is the whole environment of child processes.
	Environ []string
	// OutputDir receives tool output too large for the model. If empty, the
	// excess is dropped.
	OutputDir string
	Sizes     Sizes
	// MaxSteps limits the model calls in one turn. Zero means no limit.
	MaxSteps int
	// Redact, if set, removes secrets from tool output.
	Redact func(string) string
	// CheckGrowth, if set, may refuse a change to a file for the bytes that it adds.
	CheckGrowth func(path string, bytes int64) error
	// Spool, if set, takes each file that a tool sends, and returns the path to
	// store with the result.
	Spool func(path string) (string, error)
}

// Sizes tunes how much the model sees. A zero field means the default.
type Sizes struct {
	// Output of over InlineOutput bytes is cut to OutputPreview bytes of each end.
	InlineOutput, OutputPreview int
	// SparedResult is the size up to which an old result stays when room is made.
	SparedResult int
	// ImageTokens is what a picture is taken to cost.
	ImageTokens int
}

// Session is one conversation as the loop sees it.
type Session struct {
	Transcript Transcript
	Approver   Approver
	Observer   Observer
	// Meter may be nil.
	Meter Meter
	// Outage, if set, hears that the quick tries are used up and that a model should be
	// back later. An error from it ends Run with the turn unfinished, for a later Run
	// to go on with. If it returns nil, the turn ends with a notice.
	Outage func(context.Context, Outage) error
}

// Outage is a failure of every model, which at least one should recover from.
type Outage struct {
	// Failure is that model's.
	Failure *model.Error
	// Notice tells the user of the failure, and of what the turn had changed by then.
	Notice string
}

// Meter keeps the accounts of model calls. Its errors end Run, which returns them.
type Meter interface {
	// Admit is asked before each step that calls a model.
	Admit(ctx context.Context) error
	// Spent has every call that may cost something. Tools call it concurrently.
	Spent(model.Spend)
	// Exhausted is told that no model will answer until failure.RetryAfter has passed. If it returns
	// nil, the turn ends with a notice.
	Exhausted(ctx context.Context, failure *model.Error) error
}

// Transcript stores a conversation. Its errors end Run, which returns them.
type Transcript interface {
	// Entries returns the conversation so far, oldest first.
	Entries(ctx context.Context) ([]Entry, error)
	// Append stores all of entries, durably, or none.
	Append(ctx context.Context, entries ...Entry) error
	// Steer is called before each model call. It appends the user messages that
	// should join the turn now, and returns them.
	Steer(ctx context.Context) ([]Entry, error)
}

// Observer hears of progress that the transcript does not hold. Any field may be
// nil, and none may block.
type Observer struct {
	// Text has the whole of the message being written. It starts over after a retry.
	Text func(soFar string)
	// Tool announces an action that is about to run.
	Tool func(name, summary string)
	// FirstToken has the time that each request took to begin its answer.
	FirstToken func(wait time.Duration)
	// ModelError has every failed request, retried or not.
	ModelError func(err error)
}

// ErrSwitched ends Run once a result that changes the folder or the mode is
// stored. The caller makes an Agent to match, and runs that.
var ErrSwitched = errors.New("the conversation's folder or mode has changed")

// Run carries the transcript's last turn to its end. It returns nil once an
// entry with an [Ending] is stored, which is also how the model's failures are
// reported. After any error, calling Run again goes on from where it stopped.
func (a *Agent) Run(ctx context.Context, s Session) error {
	entries, err := s.Transcript.Entries(ctx)
	if err != nil {
		return fmt.Errorf("read the transcript: %w", err)
	}
	r := &run{Agent: a, Session: s, history: entries}
	for len(r.history.turn()) > 0 {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := r.next(ctx); err != nil {
			return err
		}
	}
	return nil
}

// run is one call of Run, with its copy of the transcript.
type run struct {
	*Agent
	Session
	history history
	// declared is the tools of the step under way.
	declared []model.Tool
	// outages holds the failure of each model that this run has given up for a fallback.
	outages []*model.Error
	// noSummary is the error with which the model in use failed to summarise, if it did.
	noSummary error
	// refusals and overflows count the remedies tried since the last reply.
	refusals, overflows int
}

func (r *run) next(ctx context.Context) error {
	if calls := r.history.openCalls(); len(calls) > 0 {
		return r.runCalls(ctx, calls)
	}
	if result, ok := r.history.directResult(); ok {
		return r.append(ctx, closeDirect(lang.From(ctx), result))
	}
	r.declare(ctx)
	if last := r.history[len(r.history)-1]; last.Kind == CompactEntry {
		return r.compactOnRequest(ctx, last.Text)
	}
	joined, err := r.Transcript.Steer(ctx)
	if err != nil {
		return err
	}
	r.history = append(r.history, joined...)
	if r.promptsAwaitHooks() {
		return r.hookPrompts(ctx)
	}
	if stop, ok := r.limitReached(lang.From(ctx)); ok {
		return r.append(ctx, stop)
	}
	return r.callModel(ctx)
}

func (r *run) append(ctx context.Context, entries ...Entry) error {
	if err := r.Transcript.Append(ctx, entries...); err != nil {
		return err
	}
	r.history = append(r.history, entries...)
	if slices.ContainsFunc(entries, func(e Entry) bool { return e.Switch != nil && (e.Switch.Dir != "" || e.Switch.Plan != nil) }) {
		return ErrSwitched
	}
	return nil
}
