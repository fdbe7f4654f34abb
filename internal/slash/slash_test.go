package slash

import (
	"strings"
	"testing"
)

func TestEachCommandOfThePythonVersionWorksOrHasAdvice(t *testing.T) {
	for name := range strings.FieldsSeq(`help exit quit clear version status context summary compact cost usage stats dream memory hooks resume
		session export share copy tag rewind files init feedback onboarding skills fast vim voice effort passes turns continue stop theme
		output-style keybindings doctor branch issue pr_comments privacy-settings rate-limit-options release-notes upgrade agents subagents
		bridge login logout config mcp plugin reload-plugins permissions plan provider model diff commit tasks autopilot ship`) {
		if _, works := Find(InTerminal(), name); works == (Instead(name) != "") {
			t.Errorf("/%s works: %t, and its advice is %q", name, works, Instead(name))
		}
	}
}

func TestAPathIsNoCommand(t *testing.T) {
	if name, _, ok := Parse("/etc/hosts is broken"); ok {
		t.Errorf("took it for /%s", name)
	}
	if name, args, _ := Parse(" /kit:go a\nb "); name != "kit:go" || args != "a\nb" {
		t.Errorf("got %q and %q", name, args)
	}
}
