package builtin

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/harness/internal/process"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/clip"
	"github.com/ohmo-dev/ohmo/internal/lang"
)

//go:embed bash.md
var bashDoc string

type bashArgs struct {
	Command        string `json:"command"`
	Cwd            string `json:"cwd,omitempty" jsonschema:"folder to run in; default the working folder"`
	TimeoutSeconds *int   `json:"timeout_seconds,omitempty" jsonschema:"1 to 600; default 600"`
}

func prepareBash(ctx context.Context, env tool.Env, a bashArgs) (tool.Action, error) {
	if strings.TrimSpace(a.Command) == "" {
		return tool.Action{}, emptyField("command")
	}
	if strings.ContainsRune(a.Command, 0) {
		return tool.Action{}, errors.New("a command cannot contain a NUL character")
	}
	seconds := valueOr(a.TimeoutSeconds, 600)
	if err := checkRange("timeout_seconds", seconds, 600); err != nil {
		return tool.Action{}, err
	}
	dir, err := env.Resolve(cmp.Or(a.Cwd, "."))
	if err != nil {
		return tool.Action{}, err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return tool.Action{}, fmt.Errorf("cannot run in %s: there is no such folder", dir)
	}
	return tool.Action{
		Summary: lang.From(ctx).T("Running %s", clip.Line(a.Command, summaryLength)), Command: a.Command, Dir: dir,
		Run: func(ctx context.Context) (string, error) {
			ctx, cancel := context.WithTimeoutCause(ctx, time.Duration(seconds)*time.Second,
				fmt.Errorf("the command timed out after %d s and was ended", seconds))
			defer cancel()
			output, err := process.RunShell(ctx, a.Command, dir, env.Environ)
			if output == "" && err == nil {
				output = "(no output)"
			}
			return output, err
		},
	}, nil
}
