package harness_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/harness/permission"
)

// refusing answers as next does, unless the request shows a word.
func refusing(word *string, next func(model.Request) (model.Response, error)) func(model.Request) (model.Response, error) {
	return func(req model.Request) (model.Response, error) {
		if strings.Contains(shown(req), *word) {
			return model.Response{}, &model.Error{Kind: model.Refused, Advice: "Refused."}
		}
		return next(req)
	}
}

func TestOnlyTheItemThatIsRefusedIsSetAside(t *testing.T) {
	for _, word := range []string{"message 0", "message 7", "message 11"} {
		b, refused := newFixture(t, permission.Default), "nothing yet"
		b.script = refusing(&refused, always("Noted."))
		for i := range 12 {
			b.say(t, fmt.Sprint("message ", i, "."))
		}
		refused = word + "."
		wantText(t, b.say(t, "hello").Text, "Noted.")
		wantText(t, b.entries[len(b.entries)-2].Text, "keeps refusing")
		if n := strings.Count(b.lastShown(), "message "); n != 11 {
			t.Errorf("%s: %d messages are left", word, n)
		}
		before := len(b.requests)
		if b.say(t, "again"); len(b.requests) != before+1 {
			t.Errorf("%s: the next turn took %d requests", word, len(b.requests)-before)
		}
	}
}

func TestARefusedMessageEndsItsTurnAndTheNextWorks(t *testing.T) {
	b := newFixture(t, permission.Default)
	b.script = refusing(new("poison"), always("Noted."))
	b.finish(t)
	wantText(t, b.say(t, "poison").Text, "refuses this message")
	wantText(t, b.say(t, "hello").Text, "Noted.")
}

func TestRefusedReasoningIsDropped(t *testing.T) {
	b := newFixture(t, permission.Default)
	b.script = func(req model.Request) (model.Response, error) {
		if slices.ContainsFunc(req.Messages, func(m model.Message) bool { return m.Opaque != nil }) {
			return model.Response{}, &model.Error{Kind: model.Refused}
		}
		return model.Response{Text: "Thought.", Opaque: &model.Opaque{Data: []byte("1")}}, nil
	}
	b.finish(t)
	wantText(t, b.say(t, "hello").Text, "Thought.")
	wantText(t, b.lastShown(), "Thought.")
}

func TestARefusalOfEverythingCostsNoHistory(t *testing.T) {
	b := newFixture(t, permission.Default)
	b.script = refusing(new(""), nil)
	wantText(t, b.finish(t).Text, "Refused.")
	if b.count(harness.SetAsideEntry) > 0 || len(b.requests) != 3 {
		t.Errorf("%d requests left %+v", len(b.requests), b.entries)
	}
}

func TestAFallbackTakesOverWithOneNoticeAndGivesWayAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, spare := newFixture(t, permission.Default), newFixture(t, permission.Default)
		b.info.Profile, spare.info.Profile, b.agent.Fallbacks = "main", "spare", []model.Provider{spare}
		b.script = func(model.Request) (model.Response, error) {
			return model.Response{}, &model.Error{Kind: model.Unavailable, Advice: "It is down."}
		}
		spare.steps([]model.Call{call("look", "a")})
		b.finish(t)
		b.say(t, "again")
		wantText(t, b.entries[1].Text, "It is down. Until it is back, I am using `spare")
		if b.count(harness.NoteEntry) != 1 || len(b.requests) != 3 {
			t.Errorf("%d notes, and %d requests of the first model", b.count(harness.NoteEntry), len(b.requests))
		}
		wantNoText(t, spare.lastShown(), "It is down")
		spare.script = b.script
		wantText(t, b.say(t, "and now?").Text, "The fallback failed too")
		b.script = always("Back.")
		wantText(t, b.say(t, "and now?").Text, "Back.")
	})
}
