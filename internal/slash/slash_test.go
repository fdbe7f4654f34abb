package slash

import (
	"os"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/lang"
)

func TestEachCommandOfThePythonVersionWorksOrHasAdvice(t *testing.T) {
	places := []struct {
		where    Where
		commands []Command
		manual   string
	}{{Terminal, InTerminal(), "oh.md"}, {Chat, InChat(lang.English), "chatting.md"}}
	for name := range strings.FieldsSeq(`help exit quit clear version status context summary compact cost usage stats dream memory hooks resume
		session export share copy tag rewind files init feedback onboarding skills fast vim voice effort passes turns continue stop theme
		output-style keybindings doctor branch issue pr_comments privacy-settings rate-limit-options release-notes upgrade agents subagents
		bridge login logout config mcp plugin reload-plugins permissions plan provider model diff commit tasks autopilot ship`) {
		for _, place := range places {
			manual, err := os.ReadFile("../../docs/" + place.manual)
			_, works := Find(place.commands, name)
			use, absent := Instead(place.where, name)
			if works == absent || absent && !strings.Contains(string(manual), "`/"+name+"`") {
				t.Errorf("/%s works: %t, has advice: %t, and must else be in %s (%v)", name, works, absent, place.manual, err)
			}
			if other, _, isCommand := Parse(use); isCommand {
				if _, works := Find(place.commands, other); !works {
					t.Errorf("the advice for /%s is %q, which does not work there", name, use)
				}
			}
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
