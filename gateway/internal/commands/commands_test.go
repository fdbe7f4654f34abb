package commands

import (
	"testing"

	"github.com/ohmo-dev/ohmo/internal/commands/slash"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

func TestTheRegistryAndTheHandlersAgree(t *testing.T) {
	unused := handlers()
	for _, c := range slash.InChat(lang.English) {
		if unused[c.Name] == nil {
			t.Errorf("/%s has no handler", c.Name)
		}
		delete(unused, c.Name)
	}
	for name := range unused {
		t.Errorf("/%s is not in the registry", name)
	}
}
