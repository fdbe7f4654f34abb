//go:build unix

package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

// The tests of oh's sessions type the same lines.
func TestCommonCommands(t *testing.T) {
	w := onSQLite(t)
	w.settings(`{"permission": {"mode": "full_auto"}}`)
	w.model.Script(func(r modeltest.Request) modeltest.Reply { return modeltest.Say("heard " + r.Last().Text) })
	w.start()
	steps, err := os.ReadFile("../commands/common/testdata/steps.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(steps)) {
		if typed, answer, ok := strings.Cut(strings.TrimSpace(line), " => "); ok {
			w.reply(owner, typed, answer)
		}
	}
}
