package builtin

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/process"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/shell"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/winshell"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/work"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

//go:embed bash.md
var bashDoc string

func shellDoc() string {
	if winshell.Host().PowerShell {
		return "Run a PowerShell command (not bash) and return its output. It has no input or terminal, and whatever it leaves in the background " +
			"is ended when it returns. Every command needs approval, so use the file tools to read, search and edit."
	}
	return bashDoc
}

type bashArgs struct {
	Command        string `json:"command"`
	Cwd            string `json:"cwd,omitempty"`
	TimeoutSeconds *int   `json:"timeout_seconds,omitempty" jsonschema:"1 to 600; default 600"`
	OutsideSandbox bool   `json:"outside_sandbox,omitempty" jsonschema:"only after the sandbox blocked it; asks the owner"`
	work.Access
}

// backgroundSeconds is how long a command may run in the background.
const backgroundSeconds = 24 * 60 * 60

// Background returns bash for commands that may run for a day. It writes their
// output to the file log as it comes.
func Background(log string) tool.Tool {
	return tool.New("bash", shellDoc(), func(ctx context.Context, env tool.Env, a bashArgs) (tool.Action, error) {
		return prepareShell(ctx, env, a, backgroundSeconds, &logFile{path: log})
	})
}

// logFile keeps the latest output, and starts over when it has grown large. Its
// failures must not stop the command.
type logFile struct {
	path string
	size int
}

func (l *logFile) Write(p []byte) (int, error) {
	mode := os.O_APPEND
	if l.size += len(p); l.size > 4<<20 {
		mode, l.size = os.O_TRUNC, len(p)
	}
	_ = os.MkdirAll(filepath.Dir(l.path), 0o700)
	if file, err := os.OpenFile(l.path, os.O_WRONLY|os.O_CREATE|mode, 0o600); err == nil {
		_, _ = file.Write(p)
		file.Close()
	}
	return len(p), nil
}

// maxCommandBytes is just under what Linux takes as one argument.
const maxCommandBytes = 128_000

func prepareBash(ctx context.Context, env tool.Env, a bashArgs) (tool.Action, error) {
	return prepareShell(ctx, env, a, 600, io.Discard)
}

func prepareShell(ctx context.Context, env tool.Env, a bashArgs, maxSeconds int, live io.Writer) (tool.Action, error) {
	if strings.TrimSpace(a.Command) == "" {
		return tool.Action{}, emptyField("command")
	}
	if strings.ContainsRune(a.Command, 0) {
		return tool.Action{}, errors.New("a command cannot contain a NUL character")
	}
	if len(a.Command) > maxCommandBytes {
		return tool.Action{}, fmt.Errorf("a command may have at most %d bytes; put the long text in a file with write_file", maxCommandBytes)
	}
	seconds := valueOr(a.TimeoutSeconds, maxSeconds)
	if err := checkRange("timeout_seconds", seconds, maxSeconds); err != nil {
		return tool.Action{}, err
	}
	uses, err := a.Uses()
	if err != nil {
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
		Summary: lang.From(ctx).T("Running %s", clip.Line(a.Command, summaryLength)), Command: a.Command, Dir: dir, Uses: uses,
		Unconfined: a.OutsideSandbox && env.Sandbox != nil,
		Run: func(ctx context.Context) (string, error) {
			ctx, cancel := context.WithTimeoutCause(ctx, time.Duration(seconds)*time.Second,
				fmt.Errorf("the command timed out after %d s and was ended", seconds))
			defer cancel()
			output, err := runShell(ctx, env, a, dir, live)
			if output == "" && err == nil {
				output = "(no output)"
			}
			return output, err
		},
	}, nil
}

func runShell(ctx context.Context, env tool.Env, a bashArgs, dir string, live io.Writer) (string, error) {
	// Resolving another person's file marks the result as outside text.
	for _, path := range shell.Scan(a.Command, dir, process.Getenv(env.Environ, "HOME")).Paths {
		_, _ = env.Resolve(path)
	}
	if env.Sandbox != nil && !a.OutsideSandbox {
		return env.Sandbox(ctx, a.Command, dir, live)
	}
	return process.Shell{Line: a.Command, Dir: dir, Environ: env.Environ, Live: live}.Run(ctx)
}
