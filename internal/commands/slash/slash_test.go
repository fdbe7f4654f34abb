package slash

import (
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

func TestEachCommandOfThePythonVersionWorksOrHasAdvice(t *testing.T) {
	places := []struct {
		where    Where
		commands []Command
	}{{Terminal, InTerminal()}, {Chat, InChat(lang.English)}}
	for name := range strings.FieldsSeq(PythonCommands) {
		for _, place := range places {
			_, works := Find(place.commands, name)
			use, absent := Instead(place.where, name)
			if works == absent {
				t.Errorf("/%s works: %t, and has advice: %t", name, works, absent)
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
