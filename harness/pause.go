package harness

import (
	"context"

	"github.com/ohmo-dev/ohmo/harness/tool"
)

// Relay is an [Approver] whose turns may go on in any of several processes.
type Relay interface {
	// PassOn hears that a call whose question has been answered is not waiting in this process. An error
	// ends Run, so that another process can try. If it returns nil, the call's outcome is unknown.
	PassOn(ctx context.Context, callID string) error
}

// resumeCall puts the question of the first open call to the user, or gives that call their answer.
// The call is never run again.
func (r *run) resumeCall(ctx context.Context, calls []openCall) error {
	call := calls[0]
	req := Request{Call: call.Call, Summary: call.Name, Question: &call.pause.Question, Fingerprint: digest(call.ID, call.pause.Token)}
	if start, ok := r.history.lastStep().find(StartEntry, call.ID); ok {
		req.Summary = start.Text
	}
	// The latest decision on the call may be its consent, or the answer to an earlier question.
	decision, err := r.Approver.Decision(ctx, call.ID)
	if err == nil && (decision == nil || decision.Fingerprint != req.Fingerprint) {
		r.fire(ctx, HookEvent{Name: Notification, Call: req.Call, Text: req.Summary})
		decision = new(Decision)
		*decision, err = r.Approver.Ask(ctx, req)
	}
	if err != nil {
		return err
	}
	answer := tool.Answer{Text: decision.Text, Withdrawn: decision.Choice == Withdrawn, Declined: decision.Choice == Denied || decision.Choice == Allowed}
	outcome := unknownResult(call.Call)
	p, unusable := r.prepare(ctx, call)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if resume := p.action.Resume; unusable == nil && resume != nil {
		p.action.Run = func(ctx context.Context) (string, error) { return resume(ctx, call.pause.Token, answer) }
		outcome = r.execute(ctx, p)
	}
	if outcome.Outcome == Unknown {
		if relay, ok := r.Approver.(Relay); ok {
			if err := relay.PassOn(ctx, call.ID); err != nil {
				return err
			}
		}
		if answer.Text != "" {
			outcome.Text += r.bound("\nIt had put a question to the user, and did not get their message: " + answer.Text)
		}
		err = r.append(ctx, outcome)
	} else {
		err = r.conclude(ctx, p, outcome)
	}
	if err == nil && answer.Withdrawn && outcome.Kind == ResultEntry && len(calls) > 1 {
		err = r.append(ctx, r.declined(*decision, calls[1:])...)
	}
	return err
}
