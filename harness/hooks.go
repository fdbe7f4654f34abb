package harness

import (
	"context"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// Hooks is the user's own code, which hears of events and may object.
type Hooks interface {
	// Match reports whether Fire would run anything for e. It is quick.
	Match(e HookEvent) bool
	Fire(ctx context.Context, e HookEvent) HookOutcome
}

// HookName is the kind of an event.
type HookName string

// The events.
const (
	SessionStart     HookName = "session_start"
	SessionEnd       HookName = "session_end"
	UserPromptSubmit HookName = "user_prompt_submit"
	PreToolUse       HookName = "pre_tool_use"
	PostToolUse      HookName = "post_tool_use"
	Notification     HookName = "notification"
	Stop             HookName = "stop"
	SubagentStop     HookName = "subagent_stop"
	PreCompact       HookName = "pre_compact"
	PostCompact      HookName = "post_compact"
)

// HookEvent is something that is about to happen, or has. Each event sets the
// fields that apply to it.
type HookEvent struct {
	Name HookName
	// Text is the user's prompt, a notification's reason, a call's output, the
	// answer that ends a turn, or a summary.
	Text string
	Call model.Call
	// Failed goes with a call's output.
	Failed bool
	// Again means that a hook has already kept this turn from ending.
	Again bool
	// Trigger is why a session ends, "compact" if one starts over after a summary or, as
	// "auto" or "manual", why a summary is made. The sizes are those around it.
	Trigger       string
	Before, After HistorySize
	// Transcript is the conversation so far, and must not be changed. Model names the agent's
	// model. Ask puts a request to it, on the agent's account. All three are set for Fire only.
	Transcript []Entry
	Model      string
	Ask        func(context.Context, model.Request) (string, error)
}

// HistorySize is how much the model sees.
type HistorySize struct{ Messages, Tokens int }

// HookOutcome is what an event's hooks said, taken together.
type HookOutcome struct {
	// Block refuses the prompt, call or summary, or keeps the turn from ending.
	Block  bool
	Reason string
	// Args, if set, replaces a call's arguments.
	Args       string
	Permission HookPermission
	// Context is for the model, and Note for the user.
	Context, Note string
}

// HookPermission is a hook's decision on whether a call asks the user. No hook overrides a denial.
type HookPermission string

// The decisions that a hook can make.
const (
	HookAllows HookPermission = "allow"
	HookAsks   HookPermission = "ask"
)

// maxHookedStops is how often hooks may keep one turn from ending.
const maxHookedStops = 8

func (r *run) hooked(e HookEvent) bool { return r.Hooks != nil && r.Hooks.Match(e) }

// fire runs an event's hooks. unstored are the entries that they should see after the transcript.
func (r *run) fire(ctx context.Context, e HookEvent, unstored ...Entry) (o HookOutcome) {
	if r.hooked(e) {
		e.Transcript = slices.Concat(r.history, unstored)
		e.Model, e.Ask = r.model().Info().Name, func(ctx context.Context, req model.Request) (string, error) {
			reply, err := r.askWithRetries(ctx, "hook", req, nil)
			return reply.Text, err
		}
		o = r.Hooks.Fire(ctx, e)
		o.Reason, o.Context, o.Note = r.bound(o.Reason), r.bound(o.Context), r.bound(o.Note)
	}
	return o
}

// EndSession tells the hooks that the conversation is over, for a reason such as
// "clear". The meter, which may be nil, hears only of what is spent.
func (a *Agent) EndSession(ctx context.Context, reason string, meter Meter) {
	(&run{Agent: a, Session: Session{Meter: meter}}).fire(ctx, HookEvent{Name: SessionEnd, Trigger: reason})
}

func (o HookOutcome) notes() []Entry {
	if o.Note == "" {
		return nil
	}
	return []Entry{{Kind: NoteEntry, Text: md.Lines(o.Note)}}
}

// hookCall stores what hooks make of a call, so that they see it only once.
func (r *run) hookCall(ctx context.Context, call model.Call) error {
	o := r.fire(ctx, HookEvent{Name: PreToolUse, Call: call})
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if o.Block {
		return r.append(ctx, append(o.notes(), result(call, NotRun, "Not run: blocked by a hook: "+o.Reason))...)
	}
	return r.append(ctx, append(o.notes(), Entry{Kind: HookEntry, CallID: call.ID, Args: o.Args, Permission: o.Permission, Text: o.Context})...)
}

// hookResult adds what hooks have to say to a call's result.
func (r *run) hookResult(ctx context.Context, p prepared, result Entry) []Entry {
	o := r.fire(ctx, HookEvent{Name: PostToolUse, Call: p.call.Call, Text: result.Text, Failed: result.Outcome != Succeeded}, result)
	added := []string{o.Context}
	if o.Block && o.Reason != o.Context {
		added = append(added, o.Reason)
	}
	if p.call.hooked != nil {
		added = append(added, p.call.hooked.Text)
	}
	for _, text := range added {
		if text != "" {
			result.Text += "\n[From a hook:] " + text
		}
	}
	return append(o.notes(), result)
}

// promptEvents returns the events of the messages that hooks have not seen, and
// the position of each message.
func (r *run) promptEvents() (events []HookEvent, positions []int) {
	waiting := r.history.unanswered()
	for i, e := range waiting {
		if e.Kind == HookEntry && e.CallID == "" {
			events, positions = nil, nil
		} else if at := len(r.history) - len(waiting) + i; e.Kind == UserEntry && e.From == "" {
			if !slices.ContainsFunc(r.history[:at], func(e Entry) bool { return e.Kind == SummaryEntry || e.Kind == UserEntry }) {
				events, positions = append(events, HookEvent{Name: SessionStart}), append(positions, at)
			}
			events, positions = append(events, HookEvent{Name: UserPromptSubmit, Text: e.Text}), append(positions, at)
		}
	}
	return events, positions
}

func (r *run) promptsAwaitHooks() bool {
	if r.Hooks == nil {
		return false
	}
	events, _ := r.promptEvents()
	return slices.ContainsFunc(events, r.hooked)
}

// hookPrompts ends the turn if a message is blocked, and keeps that from the model.
func (r *run) hookPrompts(ctx context.Context) error {
	events, positions := r.promptEvents()
	var notes []Entry
	var added []string
	seen := func() []Entry {
		return append(notes, Entry{Kind: HookEntry, Text: strings.TrimSpace(strings.Join(added, "\n"))})
	}
	for i, e := range events {
		o := r.fire(ctx, e)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if notes = append(notes, o.notes()...); o.Block && e.Name == UserPromptSubmit {
			blocked := notice(Interrupted, lang.From(ctx).T("A hook blocked this message: %s", md.Lines(o.Reason)))
			return r.append(ctx, slices.Concat(r.blanking(positions[i:]...), seen(), []Entry{blocked})...)
		}
		added = append(added, o.Context)
	}
	return r.append(ctx, seen()...)
}

// hookStop lets hooks keep an answer from ending the turn.
func (r *run) hookStop(ctx context.Context, entries []Entry) []Entry {
	answer := entries[len(entries)-1]
	if answer.Ending != Answered || r.Hooks == nil {
		return entries
	}
	held := 0
	for _, e := range r.history.turn() {
		if e.Kind == AssistantEntry && len(e.Calls) == 0 {
			held++
		}
	}
	o := r.fire(ctx, HookEvent{Name: Stop, Text: answer.Text, Again: held > 0}, answer)
	switch {
	case !o.Block:
	// A model that only repeats itself has given its answer.
	case held < maxHookedStops && !isLooping(stepDigests(slices.Concat(r.history.turn(), entries))):
		entries[len(entries)-1].Ending = ""
		entries = append(entries, Entry{Kind: HookEntry, Text: "Do not stop yet. " + o.Reason})
	default:
		o.Note = strings.TrimSpace(o.Note + "\n" + lang.From(ctx).T("A hook has sent me back to work %d times, and I stop here. Send a message if I should go on.", held))
	}
	return append(o.notes(), entries...)
}

func (r *run) compactEvent(name HookName, v view) HookEvent {
	e := HookEvent{Name: name, Trigger: "auto", Before: HistorySize{len(v.positions()), r.estimator().total(v)}}
	if r.history[len(r.history)-1].Kind == CompactEntry {
		e.Trigger = "manual"
	}
	return e
}

func (r *run) beforeSummary(ctx context.Context, v view) error {
	if o := r.fire(ctx, r.compactEvent(PreCompact, v)); o.Block {
		return &model.Error{Kind: model.Refused, Advice: lang.From(ctx).T("A hook blocked the summary: %s", md.Lines(o.Reason))}
	}
	return nil
}

// afterSummary returns the summary, and what hooks give the model again in place of what they gave at the start.
func (r *run) afterSummary(ctx context.Context, before view, summary Entry) []Entry {
	e, after := r.compactEvent(PostCompact, before), r.history.view(summary)
	e.Text, e.After = summary.Text, HistorySize{len(after.positions()), r.estimator().total(after)}
	r.fire(ctx, e, summary)
	o := r.fire(ctx, HookEvent{Name: SessionStart, Trigger: "compact"}, summary)
	entries := append([]Entry{summary}, o.notes()...)
	if o.Context != "" {
		entries = append(entries, Entry{Kind: HookEntry, Text: o.Context})
	}
	return entries
}
