package harness

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/toolargs"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// maxOverflows is how often one step shortens the history because the provider finds the request
// too long.
const maxOverflows = 2

// callModel stores the model's next message, or a notice of why there is none,
// or changes something so that the next try may get one.
func (r *run) callModel(ctx context.Context) error {
	if err := r.admit(ctx); err != nil {
		return err
	}
	info := r.model().Info()
	if err := r.fit(ctx, limitsOf(info)); errors.Is(err, errNoRoom) {
		return r.handleNoRoom(ctx, &model.Error{Kind: model.TooLong, Advice: lang.From(ctx).T(
			"This does not fit in the model's window of %d tokens; send /new, give a local model's server a larger context, or set `context_window_tokens` if the model takes more.", info.Window)})
	} else if err != nil {
		return err
	}
	reply, err := r.askWithRetries(ctx, "turn", r.request(ctx, r.history.view()), r.Observer.Text)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err == nil && reply.Declined && (isEmpty(reply) || len(reply.Calls) > 0):
		return r.handleDeclined(ctx)
	case err == nil:
		r.refusals, r.overflows = 0, 0
		reply.Calls = r.convertArguments(ctx, reply.Calls)
		return r.append(ctx, r.hookStop(ctx, r.entriesFor(lang.From(ctx), reply))...)
	case kindOf(err) == model.TooLong && r.model().Info().Window < cmp.Or(info.Window, math.MaxInt) && r.model().Info().Window > 0:
		return nil // The provider has learnt the real window, which the next try fits.
	case kindOf(err) == model.TooLong:
		return r.handleOverflow(ctx, err)
	case kindOf(err) == model.Refused:
		return r.handleRefusal(ctx, err)
	}
	return r.handleFailure(ctx, err)
}

func (r *run) entriesFor(l lang.Lang, reply model.Response) (entries []Entry) {
	info := r.model().Info()
	if len(r.outages) > 0 && r.history.lastProfile() != info.Profile {
		entries = append(entries, Entry{Kind: NoteEntry, Text: r.redact(l.T("%s Until it is back, I am using %s.",
			r.outages[0].Advice, md.Code(info.Profile+": "+info.Name)))})
	}
	entries = append(entries, r.unreadNotes(l, info, reply)...)
	entry := Entry{
		Kind: AssistantEntry, Text: clip.Valid(strings.TrimSpace(reply.Text)), Profile: info.Profile,
		Calls: r.history.withUniqueIDs(reply.Calls), Opaque: reply.Opaque, Usage: reply.Usage,
	}
	switch {
	case len(entry.Calls) == 0 && reply.Cut:
		entry.Ending = CutShort
	case len(entry.Calls) == 0:
		entry.Ending = Answered
	}
	entries = append(entries, entry)
	if reply.Cut {
		// Arguments may parse and still be only the start of what was meant.
		for _, call := range entry.Calls {
			entries = append(entries, result(call, NotRun, "Not run: your message was cut off at the output limit. Work in smaller steps."))
		}
	}
	return entries
}

// convertArguments fits calls to their tools' schemas before they are stored, so that rules, hooks
// and prompts all see what will run.
func (r *run) convertArguments(ctx context.Context, calls []model.Call) []model.Call {
	calls = slices.Clone(calls)
	for i, call := range calls {
		t := toolNamed(r.coreTools(), call.Name)
		if t == nil && r.MoreTools != nil {
			t = toolNamed(r.MoreTools(ctx), call.Name)
		}
		if t != nil {
			calls[i].Args = toolargs.Convert(t.Declaration().Schema, call.Args)
		}
	}
	return calls
}

// unreadNotes tells the user of what the model was sent and did not get.
func (r *run) unreadNotes(l lang.Lang, info model.Info, reply model.Response) (notes []Entry) {
	truncated := l.T("The model's server read only a part of what I sent, so the model may have forgotten the start. " +
		"Give the server a larger context, or set `context_window_tokens` to the one that it has.")
	if reply.Truncated && !slices.ContainsFunc(r.history, func(e Entry) bool { return e.Kind == NoteEntry && e.Text == truncated }) {
		notes = append(notes, Entry{Kind: NoteEntry, Text: truncated})
	}
	sent, described := false, false
	for _, e := range r.history.turn() {
		sent = sent || e.Kind == UserEntry && hasImages(e)
		described = described || slices.ContainsFunc(e.Calls, func(c model.Call) bool { return c.Name == "image_to_text" })
	}
	if info.Blind && sent && !described && len(reply.Calls) == 0 {
		notes = append(notes, Entry{Kind: NoteEntry, Text: l.T("%s takes no pictures here, so it has not seen yours.", md.Code(info.Name))})
	}
	return notes
}

// handleOverflow shortens the history by a quarter, after the provider has refused a request that
// was estimated to fit.
func (r *run) handleOverflow(ctx context.Context, failure error) error {
	if r.overflows++; r.overflows <= maxOverflows {
		smaller := r.estimator().total(r.history.view()) / 4 * 3
		if err := r.fit(ctx, sizeLimits{smaller, smaller}); !errors.Is(err, errNoRoom) {
			return err
		}
	}
	return r.handleNoRoom(ctx, failure)
}

// handleNoRoom deals with a request that cannot be made to fit. If a summary failed, that failure
// is handled, since it is the real cause. Otherwise any pictures are set aside for another try,
// and with none the failure stands.
func (r *run) handleNoRoom(ctx context.Context, failure error) error {
	switch {
	case r.noSummary != nil:
		return r.handleFailure(ctx, r.noSummary)
	case r.history.view().any(hasImages):
		return r.append(ctx, picturesAside(lang.From(ctx)))
	}
	return r.handleFailure(ctx, failure)
}

// handleFailure turns to the next model, or waits for the first that will be back, or
// ends the turn.
func (r *run) handleFailure(ctx context.Context, err error) error {
	if r.fallBack(err) {
		return nil
	}
	l := lang.From(ctx)
	text := r.explain(l, err)
	if len(r.Fallbacks) > 0 && len(r.outages) > 0 {
		text = l.T("%s The fallback failed too: %s", r.redact(r.outages[0].Advice), text)
	}
	if allDown := len(r.outages) > len(r.Fallbacks); allDown {
		if err := r.offerToWait(ctx, text); err != nil {
			return err
		}
	}
	return r.append(ctx, notice(ModelFailed, text))
}

// offerToWait lets the session put the turn off until a model is back.
func (r *run) offerToWait(ctx context.Context, notice string) error {
	if failure := r.soonest(isTemporary); failure != nil && r.Outage != nil {
		return r.Outage(ctx, Outage{Failure: failure, Notice: notice})
	}
	if failure := r.soonest(func(e *model.Error) bool { return e.RetryAfter > maxWait }); failure != nil && r.Meter != nil {
		return r.Meter.Exhausted(ctx, failure)
	}
	return nil
}

// isTemporary reports whether waiting may help. It does not for an empty reply: that model is up,
// and would answer the same request in the same way.
func isTemporary(e *model.Error) bool { return e.Passing() && !errors.Is(e, errEmptyReply) }

// soonest returns the failure with the shortest wait among those that match, or nil.
func (r *run) soonest(match func(*model.Error) bool) (soonest *model.Error) {
	for _, failure := range r.outages {
		if match(failure) && (soonest == nil || failure.RetryAfter < soonest.RetryAfter) {
			soonest = failure
		}
	}
	return soonest
}

// explain describes a failure to the user, who must also learn what the turn had
// changed by then.
func (r *run) explain(l lang.Lang, err error) string {
	text := l.T("The model could not be asked (%v); send a message to try again.", err)
	if failure, ok := errors.AsType[*model.Error](err); ok {
		text = failure.Advice
	}
	var ran []string
	for _, e := range r.history.turn() {
		if e.Kind == StartEntry {
			ran = append(ran, md.Code(e.Text))
		}
	}
	const most = 5
	if len(ran) > most {
		ran = append(ran[:most], l.T("and %d more", len(ran)-most))
	}
	if len(ran) > 0 {
		text += " " + l.T("Before that, these actions ran: %s.", strings.Join(ran, "; "))
	}
	return r.redact(text)
}
