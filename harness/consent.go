package harness

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/harness/tool"
)

// Approver speaks for the user.
type Approver interface {
	// Decision returns the latest decision on a call of the current turn, or nil.
	Decision(ctx context.Context, callID string) (*Decision, error)
	// Granted reports whether the user has given every one of these grants.
	Granted(ctx context.Context, needs []permission.Grant) (bool, error)
	// Ask puts a request to the user. An Approver that cannot wait stores the
	// request and returns an error of its own, which ends Run. The next Run
	// learns the answer from Decision.
	Ask(ctx context.Context, req Request) (Decision, error)
}

// Request is a call that waits for the user. Its JSON form is stored, and stays readable.
type Request struct {
	Call    model.Call `json:"call"`
	Summary string     `json:"summary"`
	// Command and Dir, or Path and Diff, or Question, or Proposal, are as in [tool.Action].
	Command  string         `json:"command,omitempty"`
	Dir      string         `json:"dir,omitempty"`
	Path     string         `json:"path,omitempty"`
	Diff     string         `json:"diff,omitempty"`
	Question *tool.Question `json:"question,omitempty"`
	Proposal string         `json:"proposal,omitempty"`
	// Host, Needs, Secrets and Private are as in [permission.Verdict].
	Secrets []string           `json:"secrets,omitempty"`
	Private []string           `json:"private,omitempty"`
	Host    bool               `json:"host,omitempty"`
	Needs   []permission.Grant `json:"needs,omitempty"`
	// Caution, if set, is why the call asks when it otherwise might not.
	Caution Caution `json:"caution,omitempty"`
	// Fingerprint covers all that the user is shown, and the target file's content.
	Fingerprint string `json:"fingerprint"`
}

// Caution is a special reason to ask.
type Caution string

// The special reasons to ask.
const (
	// Changed means that the call is no longer what the user allowed.
	Changed Caution = "changed"
	// MayHaveRun means that the same call was started before, with an unknown outcome.
	MayHaveRun Caution = "may_have_run"
	// OutsideText means that text from strangers may have led the model to the call.
	OutsideText Caution = "outside_text"
	// Unconfined is a command that is to run outside the sandbox.
	Unconfined Caution = "unconfined"
	HookAsked  Caution = "hook"
	// SecretFile means that the call would read a file such as ".env".
	SecretFile Caution = "secret_file"
	// PrivateFile means that the call would use a path that the conversation's other readers may not see.
	PrivateFile Caution = "private_file"
)

// Decision is the user's answer to a request.
type Decision struct {
	Choice Choice
	// Text is the reply to a question.
	Text string
	// Fingerprint is that of the request which was decided.
	Fingerprint string

	basis Basis
}

// Basis is what let a call run.
type Basis string

// The bases. A call's consent is on record with its Approver.
const (
	ByConsent Basis = "consent"
	ByGrant   Basis = "grant"
	ByHook    Basis = "hook"
	// ByRule is the mode, allowed_tools, or a call that needs no consent.
	ByRule Basis = "rule"
)

// Choice is the kind of a decision.
type Choice string

// The kinds of decision.
const (
	Allowed Choice = "allowed"
	Denied  Choice = "denied"
	// Replied answers a question.
	Replied Choice = "replied"
	// Withdrawn means that the user sent a message in place of a decision.
	Withdrawn Choice = "withdrawn"
)

const (
	deniedByUser = "Not run: denied by the user. Do not try to get the same effect another way."
	overtaken    = "Not run: the user sent a new message first. Read it, and make this call again only if it is still wanted."
)

// consent finds or asks for the right to run p. earlier is a consent already
// given to this call, if any.
func (r *run) consent(ctx context.Context, p prepared, earlier *Decision) (Decision, error) {
	allowed := func(basis Basis) Decision { return Decision{Choice: Allowed, basis: basis} }
	req := p.request()
	switch {
	case earlier != nil && earlier.Fingerprint == req.Fingerprint:
		return allowed(ByConsent), nil
	case earlier != nil:
		req.Caution = cmp.Or(p.caution, Changed)
	case req.Question != nil:
	case r.history.hasUnknownOutcome(p.subject()):
		req.Caution, req.Needs = MayHaveRun, nil
	case p.caution != "" || req.Proposal != "":
		req.Caution, req.Needs = p.caution, nil
	case p.verdict.Effect == permission.Allow:
		return allowed(ByRule), nil
	case p.call.hooked != nil && p.call.hooked.Permission == HookAllows && !r.Policy.Supervised:
		return allowed(ByHook), nil
	case len(req.Needs) > 0:
		if granted, err := r.Approver.Granted(ctx, req.Needs); err != nil || granted {
			return allowed(ByGrant), err
		}
	}
	r.fire(ctx, HookEvent{Name: Notification, Call: req.Call, Text: r.redact(req.Summary)})
	return r.Approver.Ask(ctx, req)
}

// declined returns the results that follow from a decision, other than Allowed,
// on the first of calls.
func (r *run) declined(d Decision, calls []openCall) []Entry {
	switch d.Choice {
	case Replied:
		return []Entry{result(calls[0].Call, Succeeded, r.bound("The user answered: "+d.Text))}
	case Withdrawn:
		// The model planned the other calls before the user's message too, so none of them runs.
		var results []Entry
		for _, call := range calls {
			results = append(results, result(call.Call, NotRun, overtaken))
		}
		return results
	}
	return []Entry{result(calls[0].Call, NotRun, deniedByUser)}
}

func (p prepared) request() Request {
	a := p.action
	return Request{
		Call: p.call.Call, Proposal: a.Proposal, Summary: a.Summary, Command: a.Command, Dir: a.Dir, Path: a.Path, Diff: a.Diff,
		Question: a.Question, Host: p.verdict.Host, Needs: p.verdict.Needs, Secrets: p.verdict.Secrets, Private: p.verdict.Private,
		Fingerprint: digest(slices.Concat([]string{p.call.Name, p.call.Args, a.Command, a.Dir, a.Path, a.Hash, a.Proposal}, p.verdict.Secrets, p.verdict.Private)...),
	}
}

// subject identifies what a call acts on, so that a repeat is recognised even if a detail such as
// its timeout differs.
func (p prepared) subject() string {
	if a := p.action; a.Command != "" || a.Path != "" {
		return digest(a.Command, a.Dir, a.Path)
	}
	return digest(p.call.Name, p.call.Args)
}

func digest(fields ...string) string {
	sum := sha256.New()
	for _, field := range fields {
		_, _ = fmt.Fprintf(sum, "%d:%s", len(field), field)
	}
	return hex.EncodeToString(sum.Sum(nil)[:16])
}
