//go:build unix

package builtin_test

import (
	"context"
	"io"
	"slices"
	"testing"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/builtin"
)

func TestCommandsGoThroughTheSandboxUnlessMarkedUnconfined(t *testing.T) {
	p := newPlace(t, nil)
	outside := args{"command": "echo bare", "outside_sandbox": true}
	if action, err := p.prepare("bash", outside); err != nil || action.Unconfined {
		t.Errorf("with no sandbox to leave: unconfined is %t, %v", action.Unconfined, err)
	}
	p.env.Sandbox = func(_ context.Context, line, _ string, _ io.Writer) (string, error) { return "confined " + line, nil }
	for _, p.tools = range [][]tool.Tool{builtin.Core(), {builtin.Background(p.path("log"))}} {
		p.want("bash", args{"command": "echo a"}, "confined echo a")
		p.want("bash", outside, "bare\n")
		if action, err := p.prepare("bash", outside); err != nil || !action.Unconfined {
			t.Errorf("leaving the sandbox would not ask: %v", err)
		}
	}
}

// The gate tells other people's text by the paths that a tool resolves.
func TestACommandResolvesTheFilesItNames(t *testing.T) {
	p := newPlace(t, map[string]string{"theirs": "text"})
	var resolved []string
	resolve := p.env.Resolve
	p.env.Resolve = func(path string) (string, error) {
		resolved = append(resolved, path)
		return resolve(path)
	}
	p.want("bash", args{"command": "cat theirs"}, "text")
	if !slices.Contains(resolved, p.path("theirs")) {
		t.Errorf("resolved %v", resolved)
	}
}
