package harness_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/harness/permission"
)

func TestWhenACommandsListIsOffered(t *testing.T) {
	for name, tc := range map[string]struct {
		change  func(*fixture)
		offered bool
	}{
		"to the owner":            {func(*fixture) {}, true},
		"not to a member":         {func(b *fixture) { b.agent.Policy.Supervised = true }, false},
		"not for another tool":    {func(b *fixture) { b.entries[0].Listed.Tools = []string{"look"} }, false},
		"not if too long to read": {func(b *fixture) { b.entries[0].Listed.Tools = strings.Fields(strings.Repeat("change ", 200)) }, false},
		"not if a hook asks":      {func(b *fixture) { b.hook(harness.PreToolUse, harness.HookOutcome{Permission: harness.HookAsks}) }, false},
	} {
		b := newFixture(t, permission.Default)
		b.entries[0].Listed = &harness.ToolList{Command: "tidy", Tools: []string{"change"}}
		b.steps([]model.Call{call("change", "x")})
		tc.change(b)
		if err := b.run(t.Context()); !errors.Is(err, errParked) || len(b.ran) > 0 || (b.asked[0].ListOnOffer() != nil) != tc.offered {
			t.Errorf("%s: ran %q and asked %+v: %v", name, b.ran, b.asked, err)
		}
	}
}
