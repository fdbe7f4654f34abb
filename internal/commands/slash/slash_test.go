package slash

import (
	"testing"
)

func TestAPathIsNoCommand(t *testing.T) {
	if name, _, ok := Parse("/etc/hosts is broken"); ok {
		t.Errorf("took it for /%s", name)
	}
	if name, args, _ := Parse(" /kit:go a\nb "); name != "kit:go" || args != "a\nb" {
		t.Errorf("got %q and %q", name, args)
	}
}
