package agents

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/files/paths"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/shell"
)

// allowIntroductions lets the first conversation do unasked what BOOTSTRAP.md tells it to: write
// identity.md, and remove BOOTSTRAP.md itself.
func (f *Factory) allowIntroductions(agent *harness.Agent) {
	bootstrap, identity := f.workspace.IntroductionFiles()
	if !paths.Exists(bootstrap) {
		return
	}
	agent.Policy.Unasked = append(agent.Policy.Unasked, identity)
	agent.Tools = slices.Clone(agent.Tools)
	for i, t := range agent.Tools {
		if t.Declaration().Name == "bash" {
			agent.Tools[i] = bootstrapShell{t, bootstrap, f.home}
		}
	}
}

// bootstrapShell is bash, but for a line that only removes BOOTSTRAP.md. The sandbox protects that
// file, so the gateway removes it.
type bootstrapShell struct {
	tool.Tool
	bootstrap, home string
}

func (b bootstrapShell) Prepare(ctx context.Context, env tool.Env, args json.RawMessage) (tool.Action, error) {
	action, err := b.Tool.Prepare(ctx, env, args)
	cd, commands := shell.Plain(action.Command, b.home)
	if err != nil || len(commands) != 1 || commands[0][0] != "rm" {
		return action, err
	}
	operands := slices.DeleteFunc(commands[0][1:], func(arg string) bool { return arg == "-f" || arg == "-v" || arg == "--" })
	if len(operands) != 1 || !sameFile(from(from(action.Dir, cd), operands[0]), b.bootstrap) {
		return action, nil
	}
	return tool.Action{Summary: action.Summary, Own: true, Run: func(context.Context) (string, error) { return "Removed.", os.Remove(b.bootstrap) }}, nil
}

// from returns a path as it is seen from dir.
func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func sameFile(a, b string) bool {
	first, errA := os.Lstat(a)
	second, errB := os.Lstat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}
