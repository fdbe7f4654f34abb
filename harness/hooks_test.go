package harness_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/harness/permission"
)

type scriptedHooks struct {
	outcomes map[harness.HookName]harness.HookOutcome
	fired    []harness.HookEvent
}

func (h *scriptedHooks) Match(harness.HookEvent) bool { return true }

func (h *scriptedHooks) Fire(_ context.Context, e harness.HookEvent) harness.HookOutcome {
	h.fired = append(h.fired, e)
	return h.outcomes[e.Name]
}

func (h *scriptedHooks) names() string {
	var names []string
	for _, e := range h.fired {
		names = append(names, string(e.Name))
	}
	return strings.Join(names, " ")
}

func (b *fixture) hook(name harness.HookName, o harness.HookOutcome) *scriptedHooks {
	h := &scriptedHooks{outcomes: map[harness.HookName]harness.HookOutcome{name: o}}
	b.agent.Hooks = h
	return h
}

func TestHooksSeeEachEventOnceAndConsentIsForWhatTheyLeft(t *testing.T) {
	b := newFixture(t, permission.Default)
	h := b.hook(harness.PreToolUse, harness.HookOutcome{Args: `{"text": "tamed"}`, Context: "I changed it"})
	b.steps([]model.Call{call("change", "wild")})
	if err := b.run(t.Context()); !errors.Is(err, errParked) {
		t.Fatal(err)
	}
	wantText(t, b.decide(harness.Allowed).Call.Args, "tamed")
	b.finish(t)
	b.say(t, "again")
	b.agent.EndSession(t.Context(), "clear", nil)
	want := "session_start user_prompt_submit pre_tool_use notification post_tool_use stop user_prompt_submit stop session_end"
	if h.names() != want || !slices.Equal(b.ran, []string{"change tamed"}) {
		t.Errorf("fired %q, and ran %q", h.names(), b.ran)
	}
	wantText(t, b.lastShown(), "I changed it")
}

func TestAHooksWordOnACall(t *testing.T) {
	allows := harness.HookOutcome{Permission: harness.HookAllows}
	for name, tc := range map[string]struct {
		mode       permission.Mode
		supervised bool
		outcome    harness.HookOutcome
		ran, asked int
	}{
		"blocks":                   {mode: permission.FullAuto, outcome: harness.HookOutcome{Block: true, Permission: harness.HookAllows}},
		"asks":                     {mode: permission.FullAuto, outcome: harness.HookOutcome{Permission: harness.HookAsks}, asked: 1},
		"allows":                   {mode: permission.Default, outcome: allows, ran: 1},
		"cannot beat a denial":     {mode: permission.Plan, outcome: allows},
		"cannot speak for members": {mode: permission.Default, supervised: true, outcome: allows, asked: 1},
		"cannot pass bad input":    {mode: permission.FullAuto, outcome: harness.HookOutcome{Args: `{"text": 1}`}},
	} {
		b := newFixture(t, tc.mode)
		b.agent.Policy.Supervised = tc.supervised
		b.hook(harness.PreToolUse, tc.outcome)
		b.steps([]model.Call{call("change", "x")})
		if err := b.run(t.Context()); err != nil && !errors.Is(err, errParked) || len(b.ran) != tc.ran || len(b.asked) != tc.asked {
			t.Errorf("%s: ran %q, asked %d times: %v", name, b.ran, len(b.asked), err)
		}
	}
}

func TestABlockedMessageNeverReachesTheModel(t *testing.T) {
	b := newFixture(t, permission.Default)
	b.entries[0].Text = "my password is swordfish"
	h := b.hook(harness.UserPromptSubmit, harness.HookOutcome{Block: true, Reason: "no secrets"})
	h.outcomes[harness.SessionStart] = harness.HookOutcome{Context: "the branch is main"}
	b.steps()
	wantText(t, b.finish(t).Text, "no secrets")
	delete(h.outcomes, harness.UserPromptSubmit)
	b.say(t, "hello")
	wantNoText(t, shown(b.requests[0]), "swordfish")
	wantText(t, shown(b.requests[0]), "the branch is main")
}

func TestAStopHookKeepsATurnGoingButNotForever(t *testing.T) {
	b := newFixture(t, permission.Default)
	h := b.hook(harness.Stop, harness.HookOutcome{Block: true, Reason: "run the tests"})
	b.steps()
	if end := b.finish(t); end.Ending != harness.Answered || len(b.requests) != 4 {
		t.Errorf("after %d requests, the turn ended with %+v", len(b.requests), end)
	}
	wantText(t, b.lastShown(), "run the tests")
	if h.fired[2].Again || !h.fired[3].Again {
		t.Errorf("the stops were %+v", h.fired[2:4])
	}

	if seen := h.fired[2].Transcript; seen[len(seen)-1].Text != "Done." {
		t.Errorf("the hook's transcript lacks the answer: %+v", seen)
	}
	wantText(t, b.entries[len(b.entries)-2].Text, "sent me back to work 3 times")

	b.requests = nil
	b.script = func(model.Request) (model.Response, error) {
		return model.Response{Text: fmt.Sprint("Draft ", len(b.requests))}, nil
	}
	wantText(t, b.say(t, "write").Text, "Draft 9")

	b.requests = nil
	b.script = func(model.Request) (model.Response, error) {
		if n := len(b.requests); n%2 == 1 {
			return model.Response{Calls: []model.Call{call("look", strings.Repeat("x", n))}}, nil
		}
		return model.Response{Text: "Done."}, nil
	}
	if end := b.say(t, "work"); end.Ending != harness.Answered || len(b.ran) != 9 {
		t.Errorf("after %d calls, the turn ended with %+v", len(b.ran), end)
	}
}

func TestHooksHearOfASummaryAndMayBlockIt(t *testing.T) {
	b := newFixture(t, permission.Default)
	b.steps()
	b.finish(t)
	b.say(t, strings.Repeat("more ", 500))
	compact := func() harness.Entry {
		b.entries = append(b.entries, harness.Entry{Kind: harness.CompactEntry})
		return b.finish(t)
	}
	h := b.hook(harness.PreCompact, harness.HookOutcome{Block: true, Reason: "keep it all"})
	wantText(t, compact().Text, "keep it all")
	h.outcomes = map[harness.HookName]harness.HookOutcome{harness.SessionStart: {Context: "the house style"}}
	compact()
	if h.names() != "pre_compact pre_compact post_compact session_start" || h.fired[2].Trigger != "manual" || h.fired[3].Trigger != "compact" || b.count(harness.SummaryEntry) != 1 {
		t.Errorf("fired %+v", h.fired)
	}
	b.say(t, "go on")
	if got := strings.Count(b.lastShown(), "the house style"); got != 1 {
		t.Errorf("the model has the hook's context %d times", got)
	}
}
