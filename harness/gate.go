package harness

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/harness/permit"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/shell"
	"github.com/ohmo-dev/ohmo/internal/text/redact"
)

const (
	maxParallelReads = 8
	noOutput         = "(no output)"
)

// errOnSecretFile replaces every refusal of a call on a secret file, since the reason,
// such as whether an edit's text was found, would confirm a guess at its content.
var errOnSecretFile = errors.New("this call names a file that may hold secrets, so the reason cannot be shown. " +
	"Check the arguments and the permission mode; to edit it, read it first, copy the text exactly, and leave alone any line with " + redact.Mask)

// prepared is a valid call that no rule refuses.
type prepared struct {
	call    openCall
	action  tool.Action
	verdict permission.Verdict
	// caution, if set, makes it ask whatever the rules allow.
	caution Caution
	boundary
	// folders are those that a command may change.
	folders []string
	// attached is filled while the action runs.
	attached *attachments
}

func (p prepared) isPlainRead() bool {
	return p.readsOnly() && !p.action.InOrder && p.action.Question == nil && p.action.Proposal == "" && p.verdict.Effect == permission.Allow && p.caution == ""
}

func (p prepared) readsOnly() bool { return p.action.ReadOnly || p.verdict.ReadOnly }

func (r *run) awaitsHooks(call openCall) bool {
	return call.hooked == nil && r.hooked(HookEvent{Name: PreToolUse, Call: call.Call})
}

// runCalls gives a result to the first of the open calls, or to as many as can run together. A
// call is prepared only when its turn comes, since it may depend on the one before.
func (r *run) runCalls(ctx context.Context, calls []openCall) error {
	if calls[0].pause != nil {
		return r.resumeCall(ctx, calls)
	}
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
	first, err := r.prepare(ctx, calls[0])
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		return r.append(ctx, result(calls[0].Call, NotRun, r.bound("Not run: "+err.Error())))
	}
	if decision == nil && r.awaitsHooks(calls[0]) {
		return r.hookCall(ctx, calls[0].Call)
	}
	if first.isPlainRead() {
		return r.runReads(ctx, first, calls[1:])
	}
	consent, err := r.consent(ctx, first, decision, calls[1:])
	if err != nil {
		return err
	}
	if consent.Choice != Allowed {
		return r.append(ctx, r.declined(consent, calls)...)
	}
	return r.runAlone(ctx, first, cmp.Or(consent.basis, ByConsent))
}

// prepare validates a call and checks it against the permission rules.
func (r *run) prepare(ctx context.Context, call openCall) (p prepared, err error) {
	defer recoverInto(&err)
	t, err := r.lookUp(ctx, call.Name)
	if err != nil {
		return p, err
	}
	args := strings.TrimSpace(call.Args)
	if args == "" {
		args = "{}"
	}
	attached := &attachments{agent: r.Agent, resolver: r.Policy.Resolver(r.Dir)}
	env := tool.Env{
		Model: r.model(), Call: call.ID, Dir: r.Dir, Environ: r.Environ, Resolve: attached.resolve,
		Show: func(image model.Image) error { return attached.show(ctx, image) },
		Send: attached.send, Spent: r.spent, Outside: func() { attached.outside.Store(true) },
		Switch: func(s tool.Switch) { attached.switched = &s }, Permit: func() *permit.Permit { return attached.command.Permit },
		Uses: func() permit.Permit { return p.uses },
	}
	if r.Sandbox != nil {
		env.Confined = r.confined()
		env.Sandbox = func(ctx context.Context, line, dir string, live io.Writer) (string, error) {
			return r.runCommand(ctx, attached, line, dir, live)
		}
	}
	action, err := t.Prepare(ctx, env, json.RawMessage(args))
	if err != nil && len(attached.private) > 0 {
		// The error could tell the group about private files that nobody has agreed to show.
		return p, errors.New("this call names a private path, outside the group's folders, and does not work as given; the details cannot be shown here")
	}
	// A secret file that is yet to be made has nothing to give away.
	secrets := slices.DeleteFunc(slices.Clone(attached.secrets), func(path string) bool {
		_, err := os.Lstat(path)
		return errors.Is(err, fs.ErrNotExist) && (path == action.Path || action.Run == nil)
	})
	defer func() {
		if err != nil && len(secrets) > 0 && (r.Policy.Mode != permission.FullAuto || r.Policy.Supervised) {
			err = errOnSecretFile
		}
	}()
	if err != nil {
		return p, err
	}
	attached.prepared = true
	verdict := r.Policy.WithSecrets(r.Policy.Check(call.Name, r.Dir, action), secrets)
	verdict = r.Policy.WithPrivate(verdict, attached.private)
	attached.private = verdict.Private
	if verdict.Effect == permission.Deny {
		return p, fmt.Errorf("denied: %s", verdict.Reason)
	}
	if strings.Contains(args, redact.Mask) && r.redact(action.Diff) != action.Diff {
		return p, fmt.Errorf("%s stands for a secret in this file, and writing it would destroy the secret; edit only the other lines", redact.Mask)
	}
	if err := r.checkGrowth(action); err != nil {
		return p, err
	}
	p = prepared{call: call, action: action, verdict: verdict, attached: attached}
	switch {
	case action.Unconfined:
		p.caution = Unconfined
	case r.mayFollowOutsideText(p):
		p.caution = OutsideText
	case call.hooked != nil && call.hooked.Permission == HookAsks:
		p.caution = HookAsked
	case len(verdict.Secrets) > 0:
		p.caution = SecretFile
	case len(verdict.Private) > 0:
		p.caution = PrivateFile
	case r.mayCarryDataOut(p):
		p.caution = NewSite
	}
	err = r.planBoundary(ctx, &p)
	return p, err
}

// runReads runs first in parallel with the plain reads that directly follow it.
func (r *run) runReads(ctx context.Context, first prepared, rest []openCall) error {
	reads := []prepared{first}
	for _, call := range rest {
		p, err := r.prepare(ctx, call)
		if err != nil || !p.isPlainRead() || r.awaitsHooks(call) || call.started {
			break
		}
		reads = append(reads, p)
	}
	results := make([][]Entry, len(reads))
	var group errgroup.Group
	group.SetLimit(maxParallelReads)
	for i, p := range reads {
		r.announce(p)
		group.Go(func() error {
			results[i] = r.hookResult(ctx, p, r.execute(ctx, p))
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return r.append(ctx, slices.Concat(results...)...)
}

// runAlone records a call as started before it runs, so it runs at most once.
func (r *run) runAlone(ctx context.Context, p prepared, basis Basis) error {
	if !p.readsOnly() {
		start := Entry{Kind: StartEntry, CallID: p.call.ID, Text: r.redact(p.action.Summary), Subject: p.subject(), Basis: basis, Receipt: p.receipt()}
		if err := r.append(ctx, start); err != nil {
			return err
		}
	}
	if p.action.Job != "" {
		p.attached.command.Permit = p.givenToJob(basis)
	}
	r.announce(p)
	recordChanges := r.trackChanges(ctx, p)
	outcome := r.execute(ctx, p)
	recordChanges(&outcome)
	return r.conclude(ctx, p, outcome)
}

// conclude stores what has come of running a call: its result, or its question.
func (r *run) conclude(ctx context.Context, p prepared, outcome Entry) error {
	if outcome.Kind == QuestionEntry {
		return r.append(context.WithoutCancel(ctx), outcome)
	}
	if outcome.Outcome == Failed && ctx.Err() != nil {
		// The call was killed part-way. With no result stored, the next run reports its outcome as
		// unknown.
		return ctx.Err()
	}
	return r.append(context.WithoutCancel(ctx), r.hookResult(ctx, p, outcome)...)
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
	if pause, ok := errors.AsType[*tool.Pause](err); ok && p.action.Resume != nil && !p.isPlainRead() {
		pause.Question.Text = r.redact(pause.Question.Text)
		return Entry{Kind: QuestionEntry, CallID: p.call.ID, Pause: pause}
	}
	if errors.Is(err, tool.ErrLost) {
		return unknownResult(p.call.Call)
	}
	end := result(p.call.Call, Succeeded, "")
	end.Summary, end.Receipt = r.redact(p.action.Summary), p.receipt()
	if err != nil {
		end.Outcome, output = Failed, strings.TrimLeft(strings.TrimRight(output, "\n")+"\nError: "+err.Error(), "\n")
	} else {
		end.Images, end.Files, end.Switch = p.attached.images, p.attached.files, p.attached.switched
	}
	if strings.TrimSpace(output) == "" {
		output = noOutput
	}
	end.Text, end.Outside = r.bound(output), p.action.Outside || p.attached.outside.Load()
	end.FromFiles, end.Hosts = r.readsFiles(p), slices.Concat(p.attached.reached, siteOf(cmp.Or(p.action.Fetches, p.action.ActsOn)))
	if push := p.attached.command.Push; push != nil && p.action.Job == "" {
		end.Hosts = append(end.Hosts, push.URL)
	}
	return end
}

// readsFiles reports whether the result of a call that has run may hold what is in the user's files.
func (r *run) readsFiles(p prepared) bool {
	if p.action.Command == "" {
		return p.action.ReadOnly && p.attached.resolved.Load() || p.call.Name == "task_output" || p.action.Input != nil
	}
	reading, plain := shell.Reads(p.action.Command, r.Policy.Home)
	return !plain || reading.ShowsContent
}

// recoverInto turns a tool's panic into an error, so that only that call fails.
func recoverInto(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the tool crashed: %v", cause)
	}
}
