package harness_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/harness/tool"
)

func TestArgumentsAreConvertedBeforeTheUserIsAsked(t *testing.T) {
	b := newFixture(t, permission.Default)
	b.steps([]model.Call{{Name: "change", Args: `{"text": 7}`}})
	if err := b.run(t.Context()); !errors.Is(err, errParked) {
		t.Fatal(err)
	}
	wantText(t, b.decide(harness.Allowed).Call.Args, `{"text":"7"}`)
	b.finish(t)
	wantText(t, strings.Join(b.ran, ""), "change 7")
}

func TestArgumentsAreConvertedForToolsThatAreFoundLater(t *testing.T) {
	b := newFixture(t, permission.Default)
	later := b.agent.Tools
	b.agent.Tools, b.agent.MoreTools = nil, func(context.Context) []tool.Tool { return later }
	b.steps([]model.Call{{Name: "look", Args: `{"text": 7}`}})
	b.finish(t)
	wantText(t, strings.Join(b.ran, ""), "look 7")
}

func TestADeclinedMessageIsNotAskedAgain(t *testing.T) {
	b := newFixture(t, permission.Default)
	b.script = func(req model.Request) (model.Response, error) {
		if strings.Contains(shown(req), "forbidden") {
			return model.Response{Cut: true, Declined: true}, nil
		}
		return model.Response{Text: "Noted."}, nil
	}
	b.finish(t)
	wantText(t, b.say(t, "forbidden").Text, "declined to answer")
	if wantText(t, b.say(t, "hello").Text, "Noted."); len(b.requests) != 3 {
		t.Errorf("three turns took %d requests", len(b.requests))
	}
}

func TestAReplyThatIsAllReasoningIsNotPaidForAgain(t *testing.T) {
	b := newFixture(t, permission.Default)
	b.script = func(model.Request) (model.Response, error) { return model.Response{Cut: true}, nil }
	if wantText(t, b.finish(t).Text, "/effort"); len(b.requests) != 1 {
		t.Errorf("it took %d requests", len(b.requests))
	}
}

func TestATruncatedPromptIsToldOfOnce(t *testing.T) {
	b := newFixture(t, permission.Default)
	b.script = func(model.Request) (model.Response, error) {
		return model.Response{Text: "Noted.", Truncated: true}, nil
	}
	b.finish(t)
	b.say(t, "again")
	if wantText(t, b.entries[1].Text, "read only a part"); b.count(harness.NoteEntry) != 1 {
		t.Errorf("got %+v", b.entries)
	}
}

func TestAWindowThatIsLearntCostsNoHistoryThatFits(t *testing.T) {
	b := newFixture(t, permission.Default)
	b.info = model.Info{Window: 128_000, MaxOutput: 16_000}
	b.script = func(model.Request) (model.Response, error) {
		if b.info.Window > 8000 {
			b.info = model.Info{Window: 8000, MaxOutput: 2000}
			return model.Response{}, &model.Error{Kind: model.TooLong}
		}
		return model.Response{Text: "Noted."}, nil
	}
	wantText(t, b.finish(t).Text, "Noted.")
}
