package harness

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/redact"
)

const (
	maxParallelReads = 8
	noOutput         = "(no output)"
)

// prepared is a valid call that no rule refuses.
type prepared struct {
	call    model.Call
	action  tool.Action
	verdict permission.Verdict
	// attached is filled while the action runs.
	attached *attachments
}

func (p prepared) isPlainRead() bool {
	return p.action.ReadOnly && p.action.Question == nil && p.verdict.Effect == permission.Allow
}

// runCalls settles the first of the open calls, or as many as can run together.
// A call is prepared only when its turn comes, since it may depend on the last.
func (r *run) runCalls(ctx context.Context, calls []openCall) error {
	if calls[0].started {
		return r.append(ctx, unknownResult(calls[0].Call))
	}
	decision, err := r.Approver.Decision(ctx, calls[0].ID)
	if err != nil {
		return err
	}
	if decision != nil && decision.Choice != Allowed {
		return r.append(ctx, r.declined(*decision, calls)...)
	}
	first, err := r.prepare(ctx, calls[0].Call)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		return r.append(ctx, result(calls[0].Call, NotRun, r.bound("Not run: "+err.Error())))
	}
	if first.isPlainRead() {
		return r.runReads(ctx, first, calls[1:])
	}
	consent, err := r.consent(ctx, first, decision)
	if err != nil {
		return err
	}
	if consent.Choice != Allowed {
		return r.append(ctx, r.declined(consent, calls)...)
	}
	return r.runAlone(ctx, first)
}

// prepare validates a call and holds it against the rules.
func (r *run) prepare(ctx context.Context, call model.Call) (p prepared, err error) {
	defer recoverInto(&err)
	t, err := r.lookUp(call.Name)
	if err != nil {
		return p, err
	}
	args := strings.TrimSpace(call.Args)
	if args == "" {
		args = "{}"
	}
	attached := &attachments{agent: r.Agent}
	env := tool.Env{
		Dir: r.Dir, Environ: r.Environ, Resolve: r.Policy.Resolver(r.Dir),
		Show: attached.show, Send: attached.send, Spent: r.spent,
	}
	action, err := t.Prepare(ctx, env, json.RawMessage(args))
	if err != nil {
		return p, err
	}
	verdict := r.Policy.Check(call.Name, r.Dir, action)
	if verdict.Effect == permission.Deny {
		return p, fmt.Errorf("denied: %s", verdict.Reason)
	}
	if strings.Contains(args, redact.Mask) && r.redact(action.Diff) != action.Diff {
		return p, fmt.Errorf("%s stands for a secret in this file, and writing it would destroy the secret; edit only the other lines", redact.Mask)
	}
	return prepared{call, action, verdict, attached}, nil
}

func (r *run) lookUp(name string) (tool.Tool, error) {
	tools := r.Tools
	if r.history.lastStep()[0].Direct {
		tools = slices.Concat(tools, r.UserTools)
	}
	var names []string
	for _, t := range tools {
		if t.Declaration().Name == name {
			return t, nil
		}
		names = append(names, t.Declaration().Name)
	}
	return nil, fmt.Errorf("there is no tool named %q; the tools are %s", name, strings.Join(names, ", "))
}

// runReads runs first in parallel with the plain reads that directly follow it.
func (r *run) runReads(ctx context.Context, first prepared, rest []openCall) error {
	reads := []prepared{first}
	for _, call := range rest {
		p, err := r.prepare(ctx, call.Call)
		if err != nil || !p.isPlainRead() {
			break
		}
		reads = append(reads, p)
	}
	results := make([]Entry, len(reads))
	var group errgroup.Group
	group.SetLimit(maxParallelReads)
	for i, p := range reads {
		r.announce(p)
		group.Go(func() error {
			results[i] = r.execute(ctx, p)
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return r.append(ctx, results...)
}

// runAlone records a call as started before it runs, so it runs at most once.
func (r *run) runAlone(ctx context.Context, p prepared) error {
	if !p.action.ReadOnly {
		start := Entry{Kind: StartEntry, CallID: p.call.ID, Text: r.redact(p.action.Summary), Subject: p.subject()}
		if err := r.append(ctx, start); err != nil {
			return err
		}
	}
	r.announce(p)
	outcome := r.execute(ctx, p)
	if outcome.Outcome == Failed && ctx.Err() != nil {
		// Killed part-way, not failed: the next run finds it unknown.
		return ctx.Err()
	}
	return r.append(context.WithoutCancel(ctx), outcome)
}

func (r *run) announce(p prepared) {
	if r.Observer.Tool != nil {
		r.Observer.Tool(p.call.Name, r.redact(p.action.Summary))
	}
}

func (r *run) execute(ctx context.Context, p prepared) Entry {
	output, err := func() (output string, err error) {
		defer recoverInto(&err)
		return p.action.Run(ctx)
	}()
	switch {
	case err != nil:
		return result(p.call, Failed, r.bound(strings.TrimLeft(strings.TrimRight(output, "\n")+"\nError: "+err.Error(), "\n")))
	case strings.TrimSpace(output) == "":
		output = noOutput
	}
	success := result(p.call, Succeeded, r.bound(output))
	success.Images, success.Files = p.attached.images, p.attached.files
	return success
}

// recoverInto makes a tool's panic cost one call.
func recoverInto(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the tool crashed: %v", cause)
	}
}
