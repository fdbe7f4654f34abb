package session

import (
	"cmp"
	"context"
	"os"
	"slices"

	"github.com/ohmo-dev/ohmo/cmd/internal/tui/backend"
	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/harness/permit"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/harness/permittext"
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
	// picture is the file that holds its picture while it is open.
	picture string
	// settled carries the decision. It is closed without one if the rules must judge the call again.
	settled chan harness.Decision
}

// answer is the user's answer to a thread's request. The harness prepares each call
// again before it reads this through Decision, so a file that changed meanwhile is asked about again.
type answer struct {
	request  harness.Request
	decision harness.Decision
}

// Decision implements [harness.Approver].
func (t *thread) Decision(_ context.Context, call string) (*harness.Decision, error) {
	t.s.mu.Lock()
	defer t.s.mu.Unlock()
	if t.epoch != t.s.epoch {
		return nil, harness.ErrSwitched
	}
	for _, last := range slices.Backward(t.decisions) {
		if req, shown := last.request.Find(call); shown {
			decision := last.decision
			decision.Fingerprint, decision.Permitted = req.Fingerprint, decision.Permitted && req.Permit != nil
			return &decision, nil
		}
	}
	return nil, nil
}

// Granted implements [harness.Approver].
func (t *thread) Granted(_ context.Context, needs []permission.Grant) (bool, error) {
	lasting, err := t.s.lasting()
	given := lasting.Grants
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
	if o := t.task; o != nil && o.Kind == work.ShellWork && !o.Permitted && req.Command == o.Text && req.Dir == o.Dir && req.Within(o.Shown) && req.Caution != harness.HookAsked {
		return harness.Decision{Choice: harness.Allowed}, nil
	}
	if s.runtime.Unattended {
		s.note(denialAdvice(req))
		return harness.Decision{Choice: harness.Denied}, nil
	}
	r := &request{Request: req, from: t, picture: s.runtime.savePicture(req.Picture), settled: make(chan harness.Decision, 1)}
	if r.picture != "" {
		defer os.Remove(r.picture)
	}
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
			s.locked(func() { t.decisions = append(t.decisions, answer{req, decision}) })
		}
		return harness.Decision{}, harness.ErrSwitched
	case <-ctx.Done():
		s.locked(func() { s.settle(r, "Withdrawn", nil) })
		return harness.Decision{}, ctx.Err()
	}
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

// rejudge withdraws the open requests that a task's permit has come to cover. mu is held.
func (s *Session) rejudge(held *permit.Permit) {
	for _, r := range slices.Clone(s.requests) {
		if r.from.permit == held && r.Permit != nil && held.Covers(*r.Permit) {
			s.settle(r, "Allowed for this task", nil)
		}
	}
}

// answer takes text as the answer to the agent's open question, or a bare "yes" as Allow once for
// the only open request. It reports whether it did.
func (s *Session) answer(text string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.requests, func(r *request) bool { return r.Question != nil })
	if i >= 0 {
		s.settle(s.requests[i], s.runtime.Secrets.Remove(text), &harness.Decision{Choice: harness.Replied, Text: text})
	} else if len(s.requests) == 1 && permittext.IsYes(text) {
		s.settle(s.requests[0], "Allow once", &harness.Decision{Choice: harness.Allowed})
		return true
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
			given, grants := r.ForTask()
			r.from.granted, *r.from.permit, decision.Permitted = append(r.from.granted, grants...), r.from.permit.With(given), true
		case allowAlways:
			if err := s.changeLasting(func(file *grantsFile) { file.add(r.ForAlways()) }); err != nil {
				s.view.Note("Allowed only once: " + md.Text(err.Error()))
			}
		case deny:
			decision.Choice = harness.Denied
		default:
			decision = harness.Decision{Choice: harness.Replied, Text: choice.Value[1:]}
		}
		s.settle(r, r.item.Choices[i].Label, &decision)
		if decision.Permitted {
			s.rejudge(r.from.permit)
		}
		return
	}
}
