package manual

import (
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/cmd/internal/oh/session"
	"github.com/ohmo-dev/ohmo/gateway/cli"
	"github.com/ohmo-dev/ohmo/internal/commands/slash"
)

func chatCommands() []slash.Command { return cli.New(nil).Slash() }

func TestNoProgramHasTwoCommandsOfOneName(t *testing.T) {
	for _, commands := range [][]slash.Command{session.Commands(), chatCommands()} {
		seen := map[string]bool{}
		for _, c := range commands {
			if seen[c.Name] {
				t.Errorf("/%s is listed twice", c.Name)
			}
			seen[c.Name] = true
		}
	}
}

func TestEachCommandOfThePythonVersionWorksOrHasAdvice(t *testing.T) {
	places := []struct {
		where    slash.Where
		commands []slash.Command
	}{{slash.Terminal, session.Commands()}, {slash.Chat, chatCommands()}}
	for name := range strings.FieldsSeq(slash.PythonCommands) {
		for _, place := range places {
			_, works := slash.Find(place.commands, name)
			use, absent := slash.Instead(place.where, name)
			if works == absent {
				t.Errorf("/%s works: %t, and has advice: %t", name, works, absent)
			}
			if other, _, isCommand := slash.Parse(use); isCommand {
				if _, works := slash.Find(place.commands, other); !works {
					t.Errorf("the advice for /%s is %q, which does not work there", name, use)
				}
			}
		}
	}
}
