package harness_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/harness/tool"
)

func TestWhateverTheCrashesAChangeRunsOnlyWithConsentAndAtMostOnce(t *testing.T) {
	b := newFixture(t, permission.Default)
	start := b.entries
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		steps := make([][]model.Call, 1+random.IntN(3))
		calls := 0
		for i := range steps {
			for range 1 + random.IntN(4) {
				calls++
				steps[i] = append(steps[i], call([]string{"look", "change"}[random.IntN(2)], fmt.Sprint(calls)))
			}
		}
		b.entries, b.ran = slices.Clone(start), nil
		b.steps(steps...)
		b.crash = func() bool { return random.IntN(4) == 0 }
		var allowed []string
		for err := errCrash; err != nil; err = b.run(t.Context()) {
			if errors.Is(err, errParked) {
				choice := []harness.Choice{harness.Allowed, harness.Allowed, harness.Denied, harness.Withdrawn}[random.IntN(4)]
				if req := b.decide(choice); choice == harness.Allowed {
					allowed = append(allowed, "change "+strings.Trim(req.Call.Args, `{}"tex: `))
				}
			}
		}
		for _, ran := range b.ran {
			if i := slices.Index(allowed, ran); i >= 0 {
				allowed = slices.Delete(allowed, i, i+1)
			} else if strings.HasPrefix(ran, "change") {
				t.Fatalf("seed %d: %q ran twice, or without consent: %q", seed, ran, b.ran)
			}
		}
		if got := len(b.results()); got != calls || b.entries[len(b.entries)-1].Ending != harness.Answered {
			t.Fatalf("seed %d: %d results for %d calls: %+v", seed, got, calls, b.entries)
		}
	}
}

func TestEveryCallIsAnswered(t *testing.T) {
	for want, c := range map[string]model.Call{
		`no tool named "teleport"`: {Name: "teleport", Args: `{}`},
		"text":                     {Name: "look", Args: `{"text": [7]}`},
		"JSON":                     {Name: "look", Args: `{"text": "cut`},
		"the tool crashed: boom":   call("look", "panic"),
		"plan":                     call("change", "x"),
	} {
		b := newFixture(t, permission.Plan)
		b.steps([]model.Call{c})
		if end := b.finish(t); end.Ending != harness.Answered {
			t.Errorf("the turn ended with %+v", end)
		}
		wantText(t, strings.ToLower(b.results()[0].Text), strings.ToLower(want))
	}
}

func TestReadsRunTogetherAndChangesInOrder(t *testing.T) {
	b := newFixture(t, permission.FullAuto)
	var bothStarted sync.WaitGroup
	bothStarted.Add(2)
	b.agent.Tools = append(b.agent.Tools, tool.New("meet", "Waits for its twin.", func(context.Context, tool.Env, textArgs) (tool.Action, error) {
		return tool.Action{ReadOnly: true, Run: func(context.Context) (string, error) {
			bothStarted.Done()
			bothStarted.Wait()
			return "met", nil
		}}, nil
	}))
	b.steps([]model.Call{call("meet", ""), call("meet", ""), call("change", "1"), call("look", "2"), call("change", "3")})
	b.finish(t)
	if want := []string{"change 1", "look 2", "change 3"}; !slices.Equal(b.ran, want) {
		t.Errorf("ran %q, want %q", b.ran, want)
	}
}

func TestADenialHoldsEvenIfTheModeHasSinceChanged(t *testing.T) {
	b := newFixture(t, permission.Default)
	b.steps([]model.Call{call("change", "x")})
	if err := b.run(t.Context()); !errors.Is(err, errParked) {
		t.Fatalf("got %v, want a request", err)
	}
	b.decide(harness.Denied)
	b.agent.Policy.Mode = permission.FullAuto
	if b.finish(t); len(b.ran) > 0 {
		t.Errorf("ran %q", b.ran)
	}
}

func TestATurnEndsAtItsLimitOrWhenItGoesInCircles(t *testing.T) {
	for _, tc := range []struct {
		cycle, requests int
		want            string
	}{{1, 4, "repeated the same look call"}, {2, 8, "repeated"}, {3, 12, "repeated"}, {99, 20, "after 20 steps"}} {
		b := newFixture(t, permission.Default)
		b.agent.MaxSteps = 20
		b.script = func(model.Request) (model.Response, error) {
			return model.Response{Calls: []model.Call{call("look", fmt.Sprint(len(b.requests)%tc.cycle))}}, nil
		}
		wantText(t, b.finish(t).Text, tc.want)
		if len(b.requests) != tc.requests {
			t.Errorf("a cycle of %d took %d requests, want %d", tc.cycle, len(b.requests), tc.requests)
		}
	}
}

func TestRetriesFollowTheProvidersWord(t *testing.T) {
	for name, tc := range map[string]struct {
		failure     model.Error
		requests    int
		least, most time.Duration
	}{
		"an outage":      {model.Error{Kind: model.Unavailable}, 4, 3500 * time.Millisecond, 7 * time.Second},
		"a short wait":   {model.Error{Kind: model.RateLimited, RetryAfter: 20 * time.Second}, 4, time.Minute, time.Minute},
		"a long wait":    {model.Error{Kind: model.RateLimited, RetryAfter: time.Hour}, 1, 0, 0},
		"a rejected key": {model.Error{Kind: model.Unauthorized}, 1, 0, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			b := newFixture(t, permission.Default)
			tc.failure.Advice = "Do this."
			b.script = func(model.Request) (model.Response, error) { return model.Response{}, &tc.failure }
			began := time.Now()
			end := b.finish(t)
			if waited := time.Since(began); len(b.requests) != tc.requests || waited < tc.least || waited > tc.most {
				t.Errorf("%s: %d requests in %v", name, len(b.requests), waited)
			}
			if end.Ending != harness.ModelFailed || end.Text != "Do this." {
				t.Errorf("%s: the turn ended with %+v", name, end)
			}
		})
	}
}

func TestACutNeverExposesPartOfASecret(t *testing.T) {
	const secret = "sk-0123456789abcdef"
	b := newFixture(t, permission.Default)
	b.agent.Redact = func(s string) string { return strings.ReplaceAll(s, secret, "[redacted]") }
	b.steps([]model.Call{call("look", strings.Repeat(secret, 2000))})
	b.finish(t)
	result := b.results()[0].Text
	wantText(t, result, "bytes left out")
	if strings.Contains(result, "sk-") || strings.Contains(result, "def") {
		t.Errorf("the result holds part of the secret: %s", result)
	}
}

func TestAMaskIsNeverWrittenOverTheSecretItHides(t *testing.T) {
	b := newFixture(t, permission.FullAuto)
	b.agent.Redact = func(s string) string { return strings.ReplaceAll(s, "sk-secret", "[redacted]") }
	b.agent.Tools = []tool.Tool{tool.New("write", "Writes.", func(_ context.Context, _ tool.Env, a textArgs) (tool.Action, error) {
		return tool.Action{Diff: "-KEY=sk-secret\n+" + a.Text, Run: func(context.Context) (string, error) { return "written", nil }}, nil
	})}
	b.steps([]model.Call{call("write", "KEY=[redacted]")})
	b.finish(t)
	wantText(t, b.results()[0].Text, "would destroy the secret")
}
