package harness_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/harness/tool"
)

func filler(bytes int) string { return strings.Repeat("word ", bytes/5) }

func isSummary(req model.Request) bool { return len(req.Tools) == 0 }

// smallBench has a window of 8,000 tokens. Its model checks each request, and
// takes window tokens of four bytes.
func smallBench(t *testing.T, window int, summary, answer func(model.Request) (model.Response, error)) *fixture {
	b := newFixture(t, permission.FullAuto)
	b.info, b.entries = model.Info{Window: 8_000, MaxOutput: 1_000}, nil
	b.script = func(req model.Request) (model.Response, error) {
		if err := checkPairs(req); err != nil {
			t.Error(err)
		}
		switch size := len(req.System+shown(req)) / 4; {
		case size > 7_000:
			t.Errorf("a request has %d tokens", size)
		case size > window:
			return model.Response{}, &model.Error{Kind: model.TooLong, Advice: "Too long."}
		}
		if isSummary(req) {
			return summary(req)
		}
		return answer(req)
	}
	return b
}

func checkPairs(req model.Request) error {
	var open []model.Call
	for _, m := range append(slices.Clone(req.Messages), model.Message{}) {
		switch {
		case m.Role == model.ToolResult && len(open) > 0 && open[0].ID == m.CallID:
			open = open[1:]
		case m.Role == model.ToolResult || len(open) > 0:
			return errors.New("calls and results are not paired")
		default:
			open = m.Calls
		}
	}
	return nil
}

func always(text string) func(model.Request) (model.Response, error) {
	return func(model.Request) (model.Response, error) { return model.Response{Text: text}, nil }
}

// looking answers "look" with so many steps, each of calls for results of a size.
func looking(steps, calls, bytes int) func(model.Request) (model.Response, error) {
	step := 0
	return func(req model.Request) (res model.Response, _ error) {
		if last := req.Messages[len(req.Messages)-1]; last.Role == model.User && !strings.HasPrefix(last.Text, "look") || step == steps {
			step = 0
			return model.Response{Text: "Done."}, nil
		}
		step++
		for i := range calls {
			res.Calls = append(res.Calls, call("look", fmt.Sprint("result ", step, i, " ", filler(bytes))))
		}
		return res, nil
	}
}

func sixteenLooks(t *testing.T, sizes harness.Sizes) *fixture {
	b := smallBench(t, 8_000, always("A summary."), looking(1, 1, 0))
	b.agent.Sizes = sizes
	b.agent.Tools[0] = tool.New("look", "Echo.", func(context.Context, tool.Env, textArgs) (tool.Action, error) {
		return tool.Action{ReadOnly: true, Run: func(context.Context) (string, error) { return filler(1_200), nil }}, nil
	})
	for i := range 16 {
		b.say(t, fmt.Sprint("look ", i))
	}
	return b
}

func TestOldResultsAreClearedBeforeAnySummary(t *testing.T) {
	b := sixteenLooks(t, harness.Sizes{})
	wantText(t, b.lastShown(), "look 0\n")
	wantText(t, b.lastShown(), "was cleared")
	if b.count(harness.SummaryEntry) > 0 || len(b.results()[0].Text) != 1_200 {
		t.Error("there is a summary, or a stored result has changed")
	}
}

func TestAFailedSummaryLosesNothing(t *testing.T) {
	for name, failure := range map[string]func(model.Request) (model.Response, error){
		"blank": always(" "),
		"error": func(model.Request) (model.Response, error) {
			return model.Response{}, &model.Error{Kind: model.Unavailable}
		},
		"cut off": func(model.Request) (model.Response, error) { return model.Response{Text: "The user", Cut: true}, nil },
	} {
		synctest.Test(t, func(t *testing.T) {
			summary := always("They have a cat.")
			b := smallBench(t, 8_000, func(req model.Request) (model.Response, error) { return summary(req) }, always("Noted."))
			for b.count(harness.SummaryEntry) == 0 {
				b.say(t, filler(1_000))
			}
			summary = failure
			b.say(t, "the spare key is in the blue tin")
			for before := len(b.requests); !slices.ContainsFunc(b.requests[before:], isSummary); {
				if end := b.say(t, filler(1_000)); end.Ending != harness.Answered {
					t.Fatalf("%s: the turn ended with %+v", name, end)
				}
			}
			wantText(t, b.lastShown(), "They have a cat.")
			wantText(t, b.lastShown(), "blue tin")
			for b.say(t, filler(1_000)).Ending == harness.Answered {
				wantText(t, b.lastShown(), "blue tin")
			}
			summary = func(req model.Request) (model.Response, error) {
				return model.Response{Text: strings.Join(regexp.MustCompile("a cat|blue tin").FindAllString(shown(req), -1), ", ")}, nil
			}
			b.say(t, "where is it?")
			wantText(t, b.lastShown(), "a cat, blue tin")
		})
	}
}

func TestTheCurrentTaskSurvivesSummariesWordForWord(t *testing.T) {
	const task = "look up invoice  #4471, and only that"
	b := smallBench(t, 8_000, always("They planned a trip."), looking(25, 1, 1_500))
	b.say(t, "plan a trip to Porto "+filler(4_000))
	if end := b.say(t, task); end.Ending != harness.Answered || b.count(harness.SummaryEntry) < 2 {
		t.Fatalf("the turn ended with %+v after %d summaries", end, b.count(harness.SummaryEntry))
	}
	for _, req := range slices.DeleteFunc(b.requests[1:], isSummary) {
		wantText(t, shown(req), task)
	}
	wantNoText(t, b.lastShown(), "Porto")
}

func TestResultsThatOverflowAreClippedAndTheSummaryGoesInPieces(t *testing.T) {
	// The provider has less room than the catalogue says.
	b := smallBench(t, 3_000, always("A summary."), looking(1, 5, 60_000))
	for range 12 {
		b.entries = append(b.entries, harness.Entry{Kind: harness.UserEntry, Text: filler(2_000)},
			harness.Entry{Kind: harness.AssistantEntry, Text: "Noted.", Ending: harness.Answered})
	}
	if end := b.say(t, "look"); end.Ending != harness.Answered {
		t.Fatalf("the turn ended with %+v", end)
	}
	wantText(t, b.lastShown(), "result 1 4")
	if !slices.ContainsFunc(b.requests, func(r model.Request) bool { return strings.Contains(shown(r), "<earlier-summary>") }) {
		t.Error("the summary did not go in pieces")
	}
	wantText(t, b.say(t, "hello").Text, "Done.")
}

func TestAMessageLargerThanTheWindowIsClippedAndTheUserTold(t *testing.T) {
	b := smallBench(t, 8_000, always("A summary."), always("Noted."))
	wantText(t, b.say(t, "START "+filler(100_000)+"END").Text, "Noted.")
	wantText(t, b.entries[1].Text, "too long for the model")
	wantText(t, b.lastShown(), "START")
	wantText(t, b.lastShown(), "END")
	wantText(t, b.say(t, "hello").Text, "Noted.")
}

func TestADoubtOutlivesASummary(t *testing.T) {
	b := smallBench(t, 8_000, always("A summary."), func(model.Request) (model.Response, error) {
		return model.Response{Calls: []model.Call{call("change", "pay")}}, nil
	})
	b.crash = func() bool { return b.count(harness.StartEntry) > 0 }
	b.entries = []harness.Entry{{Kind: harness.UserEntry, Text: "pay"}}
	_ = b.run(t.Context())
	b.crash = func() bool { return false }
	b.entries = append(append(b.entries, harness.Interrupt(b.entries, nil, "Stopped.")...), harness.Entry{Kind: harness.CompactEntry})
	b.finish(t)
	b.entries = append(harness.Context(b.entries), harness.Entry{Kind: harness.UserEntry, Text: "pay"})
	if err := b.run(t.Context()); !errors.Is(err, errParked) || b.asked[0].Caution != harness.MayHaveRun || b.count(harness.StartEntry) > 0 {
		t.Errorf("the repeat did not ask: %v", err)
	}
}

func TestWhateverTheSizesCrashesAndRewindsEveryRequestIsValid(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	b := smallBench(t, 8_000, always("A summary."), func(model.Request) (res model.Response, _ error) {
		for range random.IntN(3) * random.IntN(3) {
			res.Calls = append(res.Calls, call([]string{"look", "change"}[random.IntN(2)], fmt.Sprint(random.Int(), filler(1<<random.IntN(15)))))
		}
		res.Text = filler(5 << random.IntN(9))
		return res, nil
	})
	b.crash = func() bool { return random.IntN(20) == 0 }
	summaries := 0
	for range 300 {
		switch random.IntN(20) {
		case 0:
			b.entries, _ = harness.Rewind(b.entries, 1+random.IntN(3))
		case 1:
			b.entries = append(b.entries, harness.Entry{Kind: harness.CompactEntry})
		}
		if len(b.entries) == 0 || b.entries[len(b.entries)-1].Kind != harness.CompactEntry {
			b.entries = append(b.entries, harness.Entry{Kind: harness.UserEntry, Text: filler(5 << random.IntN(14))})
		}
		for err := b.run(t.Context()); err != nil; err = b.run(t.Context()) {
			if !errors.Is(err, errCrash) {
				t.Fatal(err)
			}
		}
		if end := b.entries[len(b.entries)-1]; end.Ending == harness.ModelFailed {
			t.Fatalf("a turn ended with %+v", end)
		}
		summaries, b.requests = summaries+len(slices.DeleteFunc(b.requests, func(r model.Request) bool { return !isSummary(r) })), nil
		if len(b.entries) > 200 {
			b.entries = harness.Context(b.entries)
		}
	}
	if summaries < 20 {
		t.Errorf("only %d summaries were tried", summaries)
	}
}

func TestSizesSpareResults(t *testing.T) {
	b := sixteenLooks(t, harness.Sizes{SparedResult: 1_200})
	if slices.ContainsFunc(b.requests, func(req model.Request) bool { return strings.Contains(shown(req), "was cleared") }) || b.count(harness.SummaryEntry) == 0 {
		t.Error("a result was cleared, or there is no summary")
	}
}

func TestSizesPricePictures(t *testing.T) {
	b := newFixture(t, permission.Default)
	b.agent.Sizes.ImageTokens = 9_000
	if size := b.agent.Measure(t.Context(), []harness.Entry{{Kind: harness.UserEntry, Images: []string{"a.png"}}}); size.Messages/100 != 90 {
		t.Errorf("a picture counts as %d tokens", size.Messages)
	}
}
