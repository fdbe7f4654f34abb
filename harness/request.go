package harness

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/harness/permit"
	"github.com/ohmo-dev/ohmo/harness/tool"
)

// Request is a call that waits for the user. Its JSON form is stored, and stays readable.
type Request struct {
	Call    model.Call `json:"call"`
	Summary string     `json:"summary"`
	// Command and Dir, or Path and Diff, or Question, or Input, or Proposal and Heading, or Job, or Fetches, or ActsOn, are as in [tool.Action].
	Command  string         `json:"command,omitempty"`
	Dir      string         `json:"dir,omitempty"`
	Path     string         `json:"path,omitempty"`
	Diff     string         `json:"diff,omitempty"`
	Question *tool.Question `json:"question,omitempty"`
	Input    *tool.Input    `json:"input,omitempty"`
	Proposal string         `json:"proposal,omitempty"`
	Heading  string         `json:"heading,omitempty"`
	Job      string         `json:"job,omitempty"`
	Fetches  string         `json:"fetches,omitempty"`
	ActsOn   string         `json:"acts_on,omitempty"`
	// RunsIn, if set, is the folder that Command enters before it does anything, in place of Dir.
	RunsIn string `json:"runs_in,omitempty"`
	// Picture is a JPEG of what the call would act on, if there is one.
	Picture []byte `json:"picture,omitempty"`
	// Host, Needs, Secrets and Private are as in [permission.Verdict].
	Secrets []string           `json:"secrets,omitempty"`
	Private []string           `json:"private,omitempty"`
	Host    bool               `json:"host,omitempty"`
	Needs   []permission.Grant `json:"needs,omitempty"`
	// Uses has the hosts, stored secrets and push that the call names, or the permit of a job.
	Uses permit.Permit `json:"uses,omitzero"`
	// Permit, if set, is what allowing the call for the task would give.
	Permit *permit.Permit `json:"permit,omitempty"`
	// Listed, if set, is what allowing the call for the task would give in place of a permit.
	Listed *ToolList `json:"listed,omitempty"`
	// NoUndo lists the folders of the permits on offer in which changes could not be undone.
	NoUndo []string `json:"no_undo,omitempty"`
	// Hooks means that the user's own hooks, which no permit binds, may run what the permit lets change.
	Hooks bool `json:"hooks,omitempty"`
	// NoSandbox marks a command that nothing would confine.
	NoSandbox bool `json:"no_sandbox,omitempty"`
	// Caution, if set, is why the call asks when it otherwise might not.
	Caution Caution `json:"caution,omitempty"`
	// Fingerprint covers all that the user is shown, and the target file's content.
	Fingerprint string `json:"fingerprint"`
	// Also holds later calls of the same reply that would ask too. An Approver that shows them
	// returns the decision for their ids as well, each with its own fingerprint.
	Also []Request `json:"also,omitempty"`
}

// Calls returns the request and those that are asked with it.
func (r Request) Calls() []Request { return append([]Request{r}, r.Also...) }

// Find returns the request among [Request.Calls] for the call with an id.
func (r Request) Find(callID string) (Request, bool) {
	for _, one := range r.Calls() {
		if one.Call.ID == callID {
			return one, true
		}
	}
	return Request{}, false
}

// ForTask returns what allowing all its calls for the task gives: a permit or, if none is on offer,
// grants. It is never both, since a grant would reach beyond what the prompt says of the permit.
func (r Request) ForTask() (p permit.Permit, grants []permission.Grant) {
	for _, one := range r.Calls() {
		if one.Permit != nil {
			p = p.With(*one.Permit)
		} else {
			grants = addGrants(grants, one.Needs)
		}
	}
	if !p.IsZero() {
		return p, nil
	}
	if list := r.ListOnOffer(); list != nil {
		return p, []permission.Grant{list.grant()}
	}
	return p, grants
}

// ListOnOffer returns the command's list that allowing the calls for the task gives, or nil.
func (r Request) ListOnOffer() (list *ToolList) {
	for _, one := range r.Calls() {
		if one.Permit != nil {
			return nil
		}
		list = cmp.Or(list, one.Listed)
	}
	return list
}

// Within reports whether the request uses nothing but what was shown of the same command earlier.
func (r Request) Within(shown permit.Permit) bool {
	return shown.Covers(r.Uses) && len(shown.Pushes) == len(r.Uses.Pushes)
}

// ForAlways returns what always allowing its calls gives: a permit for sites, and grants.
func (r Request) ForAlways() (p permit.Permit, grants []permission.Grant) {
	for _, one := range r.Calls() {
		if grants = addGrants(grants, one.Needs); one.Permit != nil {
			p = p.With(permit.Permit{Sites: one.Permit.Sites, Acts: one.Permit.Acts})
		}
	}
	return p, grants
}

func addGrants(grants, more []permission.Grant) []permission.Grant {
	for _, g := range more {
		if !slices.Contains(grants, g) {
			grants = append(grants, g)
		}
	}
	return grants
}

func (p prepared) request() Request {
	a := p.action
	return Request{
		Call: p.call.Call, Proposal: a.Proposal, Heading: a.Heading, Summary: a.Summary, Command: a.Command, Dir: a.Dir, Path: a.Path, Diff: a.Diff, Job: a.Job, Fetches: a.Fetches,
		ActsOn: a.ActsOn, Question: a.Question, Input: a.Input, Host: p.verdict.Host, Needs: p.verdict.Needs, Secrets: p.verdict.Secrets, Private: p.verdict.Private,
		RunsIn: p.runsIn, Uses: p.uses, NoSandbox: p.noSandbox, Fingerprint: p.fingerprint(a.Hash),
	}
}

// changedInBatch stands for the content of a file that an earlier call of the same prompt changes.
const changedInBatch = "changed by an earlier call"

func (p prepared) fingerprint(content string) string {
	a := p.action
	fields := slices.Concat([]string{p.call.Name, p.call.Args, a.Command, a.Dir, a.Path, content, a.Proposal}, p.verdict.Secrets, p.verdict.Private)
	if !p.uses.IsZero() {
		fields = append(fields, fmt.Sprintf("%q", p.uses))
	}
	if a.ActsOn != "" {
		fields = append(fields, a.ActsOn)
	}
	return digest(fields...)
}

// maxBatch bounds the calls of one prompt.
const maxBatch = 20

// askedWith returns the requests of the calls after first that can share its prompt. A call that
// cannot be prepared until an earlier one has run is left to ask by itself.
func (r *run) askedWith(ctx context.Context, first prepared, asked Request, rest []openCall) (also []Request, _ error) {
	paths := []string{asked.Path}
	for _, call := range rest {
		if !asked.sharesPrompts() || len(also)+1 == maxBatch || r.awaitsHooks(call) {
			break
		}
		p, err := r.prepare(ctx, call)
		if err != nil {
			continue
		}
		basis, req, err := r.findConsent(ctx, p, nil)
		if err != nil {
			return nil, err
		}
		if basis != "" {
			continue
		}
		samePush := slices.Equal(req.Uses.Pushes, asked.Uses.Pushes) && (len(req.Uses.Pushes) > 0 || !p.verdict.Pushes && !first.verdict.Pushes)
		if !req.sharesPrompts() || !samePush || r.Policy.Supervised && req.Host != asked.Host {
			break
		}
		if req.Path != "" && slices.Contains(paths, req.Path) {
			req.Fingerprint = p.fingerprint(changedInBatch)
		}
		also, paths = append(also, req), append(paths, req.Path)
	}
	return also, nil
}

// sharesPrompts leaves out the requests that need the user's whole attention, or go to another chat.
func (r Request) sharesPrompts() bool {
	return r.Question == nil && r.Proposal == "" && len(r.Private) == 0 && r.Caution != Unconfined && r.Caution != MayHaveRun
}
