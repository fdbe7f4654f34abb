package session

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/cmd/internal/tui/backend"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/files/atomicfile"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/work"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// The values of a request's choices.
const (
	allowOnce   = "once"
	allowTask   = "task"
	allowAlways = "always"
	deny        = "deny"
)

// request is a call that waits for the user.
type request struct {
	harness.Request
	from *thread
	item backend.Item
	// settled carries the decision. It is closed without one if the rules must judge the call again.
	settled chan harness.Decision
}

// lastDecision is the user's latest answer to a thread's request. The harness prepares the call
// again before it reads this through Decision, so a file that changed meanwhile is asked about again.
type lastDecision struct {
	call     string
	decision harness.Decision
}

// Decision implements [harness.Approver].
func (t *thread) Decision(_ context.Context, call string) (*harness.Decision, error) {
	t.s.mu.Lock()
	defer t.s.mu.Unlock()
	switch {
	case t.epoch != t.s.epoch:
		return nil, harness.ErrSwitched
	case t.lastDecision.call == call:
		return new(t.lastDecision.decision), nil
	}
	return nil, nil
}

// Granted implements [harness.Approver].
func (t *thread) Granted(_ context.Context, needs []permission.Grant) (bool, error) {
	given, err := t.s.grants()
	t.s.locked(func() {
		for above := t; above != nil; above = cmp.Or(above.task, &task{}).parent {
			given = append(given, above.granted...)
		}
	})
	return !slices.ContainsFunc(needs, func(need permission.Grant) bool { return !slices.Contains(given, need) }), err
}

// Ask implements [harness.Approver].
func (t *thread) Ask(ctx context.Context, req harness.Request) (harness.Decision, error) {
	s := t.s
	// The user already allowed this command, in the call that started the task.
	if o := t.task; o != nil && o.Kind == work.ShellWork && req.Command == o.Text && req.Dir == o.Dir && req.Caution != harness.HookAsked {
		return harness.Decision{Choice: harness.Allowed}, nil
	}
	if s.runtime.Unattended {
		s.note(denialAdvice(req))
		return harness.Decision{Choice: harness.Denied}, nil
	}
	r := &request{Request: req, from: t, settled: make(chan harness.Decision, 1)}
	s.locked(func() {
		r.item = r.toItem(s.nextID("request"), s.runtime.Secrets.Remove)
		s.requests = append(s.requests, r)
		s.view.Event(backend.Event{Item: new(r.item)})
		if t.task == nil && slices.ContainsFunc(t.inbox, func(e []harness.Entry) bool { return len(e) == 1 && e[0].Kind == harness.UserEntry && e[0].From == "" }) {
			s.withdraw(t)
		}
	})
	select {
	case decision, ok := <-r.settled:
		if ok {
			decision.Fingerprint = req.Fingerprint
			s.locked(func() { t.lastDecision = lastDecision{req.Call.ID, decision} })
		}
		return harness.Decision{}, harness.ErrSwitched
	case <-ctx.Done():
		s.locked(func() { s.settle(r, "Withdrawn", nil) })
		return harness.Decision{}, ctx.Err()
	}
}

var cautions = map[harness.Caution]string{
	harness.Changed:     "This has changed since you allowed it.",
	harness.MayHaveRun:  "The same call was interrupted earlier, and may have run.",
	harness.OutsideText: "Text from outside may have led to this call.",
	harness.Unconfined:  "This would run outside the sandbox.",
	harness.HookAsked:   "A hook wants you to decide this.",
}

func secretsNote(req harness.Request) string {
	if len(req.Secrets) == 0 {
		return ""
	}
	return "This reads " + md.Code(strings.Join(req.Secrets, ", ")) + ", which may hold secrets."
}

// denialAdvice tells a script's author how to allow a call.
func denialAdvice(req harness.Request) string {
	text := "Denied, since nobody can be asked: " + md.Code(cmp.Or(req.Command, req.Summary)) + ". "
	if req.Caution == harness.SecretFile && req.Proposal == "" {
		return text + secretsNote(req) + " Only --permission-mode full_auto allows that."
	}
	if req.Caution != "" || req.Proposal != "" {
		return text + strings.TrimSpace(cautions[req.Caution]+" No flag allows it; run oh without -p.")
	}
	return text + "Allow it with --allowed-tools " + req.Call.Name + ", or everything with --permission-mode full_auto."
}

func (r *request) toItem(id string, redact func(string) string) backend.Item {
	item := backend.Item{ID: id, Kind: backend.Request, Title: redact(r.Summary), Diff: redact(r.Diff)}
	var parts []string
	if o := r.from.task; o != nil {
		parts = append(parts, "The task "+md.Code(o.ID)+" ("+md.Text(o.Description)+") asks.")
	}
	switch {
	case r.Question != nil:
		item.Text, item.FreeText = redact(md.Lines(r.Question.Text)), true
		for _, choice := range r.Question.Choices {
			item.Choices = append(item.Choices, slash.Choice{Label: choice, Value: "=" + choice})
		}
		item.Choices = append(item.Choices, slash.Choice{Label: "Do not answer", Value: deny})
		return item
	case r.Command != "":
		parts = append(parts, md.Block("sh", md.Visible(r.Command)), "In "+md.Code(r.Dir))
	case r.Proposal != "":
		parts = append(parts, md.Lines(r.Proposal))
	case r.Path != "":
		parts = append(parts, md.Code(r.Path))
	default:
		parts = append(parts, md.Code(r.Call.Name), md.Block("json", md.Visible(r.Call.Args)))
	}
	item.Text = redact(strings.TrimSpace(strings.Join(append(parts, strings.TrimSpace(cautions[r.Caution]+" "+secretsNote(r.Request))), "\n\n")))
	item.Choices = []slash.Choice{{Label: "Allow once", Value: allowOnce}}
	if len(r.Needs) > 0 {
		var labels []string
		for _, need := range r.Needs {
			labels = append(labels, need.Label())
		}
		item.Choices = append(item.Choices, slash.Choice{Label: "Allow for this task", Value: allowTask},
			slash.Choice{Label: "Always allow " + redact(strings.Join(labels, ", ")), Value: allowAlways})
	}
	item.Choices = append(item.Choices, slash.Choice{Label: "Deny", Value: deny})
	return item
}

// settle closes a request if it is still open. mu is held.
func (s *Session) settle(r *request, outcome string, decision *harness.Decision) {
	i := slices.Index(s.requests, r)
	if i < 0 {
		return
	}
	s.requests = slices.Delete(s.requests, i, i+1)
	if decision != nil {
		r.settled <- *decision
	}
	close(r.settled)
	item := r.item
	item.Choices, item.FreeText, item.Text = nil, false, item.Text+"\n\n**"+md.Text(outcome)+"**"
	s.view.Event(backend.Event{Item: &item})
}

// withdraw cancels a thread's open request, so that a new message is read first. mu is held.
func (s *Session) withdraw(t *thread) {
	if i := slices.IndexFunc(s.requests, func(r *request) bool { return r.from == t }); i >= 0 {
		s.settle(s.requests[i], "Withdrawn", &harness.Decision{Choice: harness.Withdrawn})
	}
}

// invalidateAgents makes every turn rebuild its agent, and judge its open request by the new rules. mu is held.
func (s *Session) invalidateAgents() {
	s.epoch++
	for _, r := range slices.Clone(s.requests) {
		s.settle(r, "Withdrawn, since the settings changed", nil)
	}
}

// answerQuestion takes text as the answer to the agent's open question, and reports whether there was one.
func (s *Session) answerQuestion(text string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.requests, func(r *request) bool { return r.Question != nil })
	if i >= 0 {
		s.settle(s.requests[i], s.runtime.Secrets.Remove(text), &harness.Decision{Choice: harness.Replied, Text: text})
	}
	return i >= 0
}

// Choose settles a request with one of the choices that it offers.
func (s *Session) Choose(item string, choice slash.Choice) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.requests {
		i := slices.IndexFunc(r.item.Choices, func(c slash.Choice) bool { return c.Value == choice.Value })
		if r.item.ID != item || i < 0 {
			continue
		}
		decision := harness.Decision{Choice: harness.Allowed}
		switch choice.Value {
		case allowOnce:
		case allowTask:
			r.from.granted = append(r.from.granted, r.Needs...)
		case allowAlways:
			if err := s.changeGrants(func(all []permission.Grant) []permission.Grant {
				return append(slices.DeleteFunc(all, func(g permission.Grant) bool { return slices.Contains(r.Needs, g) }), r.Needs...)
			}); err != nil {
				s.view.Note("Allowed only once: " + md.Text(err.Error()))
			}
		case deny:
			decision.Choice = harness.Denied
		default:
			decision = harness.Decision{Choice: harness.Replied, Text: choice.Value[1:]}
		}
		s.settle(r, r.item.Choices[i].Label, &decision)
		return
	}
}

type grantsFile struct {
	Grants []permission.Grant `json:"grants"`
}

func (s *Session) grants() ([]permission.Grant, error) {
	loaded, err := s.runtime.Settings()
	if err != nil {
		return nil, err
	}
	var file grantsFile
	data, err := os.ReadFile(loaded.GrantsFile())
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	if err = cmp.Or(err, json.Unmarshal(data, &file)); err != nil {
		return nil, fmt.Errorf("%s cannot be read (%w); mend or delete it", loaded.GrantsFile(), err)
	}
	return file.Grants, nil
}

func (s *Session) changeGrants(change func([]permission.Grant) []permission.Grant) error {
	loaded, err := s.runtime.Settings()
	all, readErr := s.grants()
	if err := cmp.Or(err, readErr); err != nil {
		return err
	}
	data, err := json.MarshalIndent(grantsFile{change(all)}, "", "  ")
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(loaded.GrantsFile()), 0o700)); err != nil {
		return err
	}
	return atomicfile.Write(loaded.GrantsFile(), data, 0o600)
}
