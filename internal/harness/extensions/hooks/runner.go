package hooks

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/claudecode"
)

// Subagent is the one whose conversation it is.
type Subagent struct{ ID, Type, Description, Team string }

// Runner is [harness.Hooks] for one conversation.
type Runner struct {
	Hooks        []Hook
	Dir, Session string
	// RunIn is where commands start: Dir, unless its files cannot be trusted.
	RunIn    string
	Environ  []string
	Subagent *Subagent
	Log      *slog.Logger
	// Background starts the hooks that nothing waits for.
	Background func(func(context.Context))
}

func (r *Runner) own(e harness.HookEvent) harness.HookEvent {
	if e.Name == harness.Stop && r.Subagent != nil {
		e.Name = harness.SubagentStop
	}
	return e
}

// Match implements [harness.Hooks].
func (r *Runner) Match(e harness.HookEvent) bool {
	return slices.ContainsFunc(r.Hooks, func(h Hook) bool { return r.applies(&h, r.own(e)) })
}

// RunsPrograms reports whether a hook runs a command in the working folder.
func (r *Runner) RunsPrograms() bool {
	return r.RunIn == r.Dir && slices.ContainsFunc(r.Hooks, func(h Hook) bool { return h.Type == "command" })
}

// Fire runs every hook that applies, in order. Each sees a call as the last left it.
func (r *Runner) Fire(ctx context.Context, e harness.HookEvent) (all harness.HookOutcome) {
	e = r.own(e)
	for i := range r.Hooks {
		h := &r.Hooks[i]
		if !r.applies(h, e) {
			continue
		}
		if h.Async && h.Type == "command" {
			event := e
			r.Background(func(ctx context.Context) { r.run(ctx, h, event) })
			continue
		}
		o := r.run(ctx, h, e)
		if o.Block {
			all.Block, all.Reason = true, joinLines(all.Reason, cmp.Or(o.Reason, "no reason was given"))
		}
		if o.Args != "" {
			all.Args, e.Call.Args = o.Args, o.Args
		}
		if all.Permission != harness.HookAsks {
			all.Permission = cmp.Or(o.Permission, all.Permission)
		}
		all.Context, all.Note = joinLines(all.Context, o.Context), joinLines(all.Note, o.Note)
	}
	return all
}

func joinLines(a, b string) string { return strings.TrimSpace(a + "\n" + b) }

// objection is a hook's deliberate refusal, as opposed to its failing to run.
type objection string

func (o objection) Error() string { return string(o) }

func (r *Runner) run(ctx context.Context, h *Hook, e harness.HookEvent) harness.HookOutcome {
	ctx, cancel := context.WithTimeoutCause(ctx, h.timeout, fmt.Errorf("the hook took more than %v", h.timeout))
	defer cancel()
	var output string
	var err error
	switch p := r.payload(h, e); h.Type {
	case "command":
		output, err = r.command(ctx, h, e, p)
	case "http":
		output, err = post(ctx, h, p)
	default:
		err = consult(ctx, h, e, p)
	}
	if err == nil {
		return h.decision(e, output)
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	_, objects := err.(objection) //nolint:errorlint // It is never wrapped.
	if h.claude && objects || h.failureBlocks() {
		return harness.HookOutcome{Block: true, Reason: err.Error()}
	}
	r.Log.Warn("a hook failed", "file", h.File, "hook", h.String(), "error", err)
	return harness.HookOutcome{}
}

func (h *Hook) failureBlocks() bool {
	guards := h.event == harness.PreToolUse || h.event == harness.PreCompact
	if h.BlockOnFailure != nil {
		return *h.BlockOnFailure && (guards || h.event == harness.UserPromptSubmit)
	}
	return guards && !h.claude && (h.Type == "prompt" || h.Type == "agent")
}

// answer is what a hook may print, or send back.
type answer struct {
	Continue      *bool  `json:"continue"`
	StopReason    string `json:"stopReason"`
	Decision      string `json:"decision"`
	Reason        string `json:"reason"`
	SystemMessage string `json:"systemMessage"`
	Specific      struct {
		Permission string           `json:"permissionDecision"`
		Reason     string           `json:"permissionDecisionReason"`
		Input      claudecode.Input `json:"updatedInput"`
		Context    string           `json:"additionalContext"`
	} `json:"hookSpecificOutput"`
}

// readAnswer reports false for plain output. Of several JSON objects, the first counts.
func readAnswer(output string) (a answer, ok bool) {
	var objects []json.RawMessage
	for decoder := json.NewDecoder(strings.NewReader(output)); ; {
		var object json.RawMessage
		if err := decoder.Decode(&object); errors.Is(err, io.EOF) && len(objects) > 0 {
			break
		} else if err != nil || object[0] != '{' {
			return a, false
		}
		objects = append(objects, object)
	}
	_ = json.Unmarshal(objects[0], &a) // One field of the wrong type must not undo a denial in another.
	return a, true
}

// reason falls back on the words for the user, which are all that some hooks give.
func (a answer) reason() string {
	return cmp.Or(a.Specific.Reason, a.Reason, a.StopReason, a.Specific.Context, a.SystemMessage)
}

// reasonIn returns why a hook objects, given its output.
func reasonIn(output string) string {
	if a, ok := readAnswer(output); ok {
		return cmp.Or(a.reason(), output)
	}
	return output
}

// decision reads the output of a hook that has succeeded.
func (h *Hook) decision(e harness.HookEvent, output string) (o harness.HookOutcome) {
	a, ok := readAnswer(output)
	if !ok {
		if h.claude && (e.Name == harness.SessionStart || e.Name == harness.UserPromptSubmit) {
			o.Context = strings.TrimSpace(output)
		}
		return o
	}
	stopping := e.Name == harness.Stop || e.Name == harness.SubagentStop
	// At a stop, the model can read added context only by going on.
	o = harness.HookOutcome{Block: stopping && a.Specific.Context != "", Reason: a.reason(), Context: a.Specific.Context, Note: a.SystemMessage}
	switch strings.ToLower(cmp.Or(a.Specific.Permission, a.Decision)) {
	case "block", "deny":
		o.Block = true
	case "allow", "approve":
		o.Permission = harness.HookAllows
	case "ask":
		o.Permission = harness.HookAsks
	}
	if a.Continue != nil && !*a.Continue {
		o.Block = !stopping
	}
	if a.Specific.Input != nil && e.Name == harness.PreToolUse {
		o.Args = encode(claudecode.Update(e.Call.Name, inputOf(e.Call.Args), a.Specific.Input))
	}
	return o
}
