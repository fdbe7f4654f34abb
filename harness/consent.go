package harness

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/ohmo-dev/ohmo/harness/permission"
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
	// NewSite means that the model composed an address, which could carry what it has read to that site.
	NewSite Caution = "new_site"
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
	// Permitted means that the user gave the request's permit, under which the call then runs.
	Permitted bool

	basis Basis
}

// Basis is what let a call run.
type Basis string

// The bases. A call's consent is on record with its Approver.
const (
	ByConsent Basis = "consent"
	ByGrant   Basis = "grant"
	ByHook    Basis = "hook"
	ByPermit  Basis = "permit"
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

// consent finds or asks for the right to run p. earlier is a consent already given to this call,
// if any, and rest the calls that follow it.
func (r *run) consent(ctx context.Context, p prepared, earlier *Decision, rest []openCall) (Decision, error) {
	basis, req, err := r.findConsent(ctx, p, earlier)
	if basis != "" || err != nil {
		return Decision{Choice: Allowed, basis: basis}, err
	}
	if req.Also, err = r.askedWith(ctx, p, req, rest); err != nil {
		return Decision{}, err
	}
	if offer, _ := req.ForTask(); len(offer.Folders) > 0 {
		programs, ok := r.Hooks.(interface{ RunsPrograms() bool })
		req.NoUndo, req.Hooks = r.beyondUndo(ctx, offer.Folders), ok && programs.RunsPrograms()
	}
	if p.action.Picture != nil {
		req.Picture = p.action.Picture(ctx)
	}
	r.fire(ctx, HookEvent{Name: Notification, Call: req.Call, Text: r.redact(req.Summary)})
	decision, err := r.Approver.Ask(ctx, req)
	if err == nil && decision.Choice == Allowed && decision.Permitted {
		decision.Fingerprint = req.Fingerprint
		return r.consent(ctx, p, &decision, rest)
	}
	return decision, err
}

// findConsent returns what lets p run or, if nothing does, the request to make. It binds a call that
// runs under a permit.
func (r *run) findConsent(ctx context.Context, p prepared, earlier *Decision) (Basis, Request, error) {
	req, basis := p.request(), ByPermit
	agreed := earlier != nil && (earlier.Fingerprint == req.Fingerprint || earlier.Fingerprint == p.fingerprint(changedInBatch))
	switch {
	case agreed && !earlier.Permitted:
		return ByConsent, req, nil
	case agreed:
		basis = ByConsent
	case earlier != nil && p.caution != NewSite && !earlier.Permitted:
		req.Caution = cmp.Or(p.caution, Changed)
	case req.Question != nil:
		return "", req, nil
	case r.history.hasUnknownOutcome(p.subject()):
		req.Caution, req.Needs = MayHaveRun, nil
		return "", req, nil
	case p.caution == NewSite:
		req.Caution, req.Needs = NewSite, nil
	case p.caution != "" || req.Proposal != "":
		req.Caution, req.Needs = p.caution, nil
		return "", req, nil
	case req.Input != nil && req.Input.Permitted:
		return ByPermit, req, nil
	case p.verdict.Effect == permission.Allow:
		return ByRule, req, nil
	case p.call.hooked != nil && p.call.hooked.Permission == HookAllows && !r.Policy.Supervised && len(req.Uses.Revealed) == 0:
		return ByHook, req, nil
	case len(req.Needs) > 0:
		if granted, err := r.Approver.Granted(ctx, req.Needs); err != nil || granted {
			return ByGrant, req, err
		}
	}
	if req.Job != "" {
		req.Needs = nil // A job that a grant let through would have no permit, and so ask at each run.
	}
	if !agreed && req.Caution != "" && req.Caution != Changed && req.Caution != NewSite {
		return "", req, nil
	}
	held, task, err := r.heldPermit(ctx, p.need)
	if held != nil && (req.Caution != Changed || agreed) {
		r.bind(p, *held)
		return basis, req, err
	}
	if req.Listed = r.listCovering(p, req); req.Listed == nil || err != nil {
		req.Permit = r.offerFor(p, task)
		return "", req, err
	}
	if granted, err := r.Approver.Granted(ctx, []permission.Grant{req.Listed.grant()}); err != nil || granted {
		return ByGrant, req, err
	}
	return "", req, nil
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
