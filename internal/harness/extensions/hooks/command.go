package hooks

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/process"
)

const (
	payloadVariable = "OPENHARNESS_HOOK_PAYLOAD"
	// maxVariableBytes is under what Linux takes for one variable.
	maxVariableBytes = 120_000
	objectionStatus  = 2
)

// command runs a hook's shell line. If that first prints {"async": true}, it goes on in the background, and has no output.
func (r *Runner) command(ctx context.Context, h *Hook, e harness.HookEvent, p payload) (string, error) {
	type ending struct {
		output string
		err    error
	}
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	unbind := context.AfterFunc(ctx, stop)
	defer unbind()
	stdout, ended := &watchedOutput{Head: process.Head{Limit: maxOutputBytes}, async: make(chan time.Duration, 1)}, make(chan ending, 1)
	go func() {
		defer stop()
		output, err := r.execute(running, h, e, p, stdout)
		ended <- ending{output, err}
	}()
	select {
	case end := <-ended:
		if len(stdout.async) > 0 {
			return "", nil
		}
		return end.output, end.err
	case limit := <-stdout.async:
		r.Background(func(ctx context.Context) {
			ctx, cancel := context.WithTimeout(ctx, min(cmp.Or(limit, h.timeout), maxTimeout))
			defer cancel()
			context.AfterFunc(ctx, stop)
			if end := <-ended; end.err != nil {
				r.Log.Warn("a hook failed", "file", h.File, "hook", h.String(), "error", cmp.Or(ctx.Err(), end.err))
			}
		})
		return "", nil
	}
}

func (r *Runner) execute(ctx context.Context, h *Hook, e harness.HookEvent, p payload, stdout *watchedOutput) (string, error) {
	if h.claude {
		// A guard must run even if the disk is full.
		if path, err := r.writeTranscript(e.Transcript); err != nil {
			r.Log.Warn("a hook gets no transcript", "hook", h.String(), "error", err)
		} else {
			p.TranscriptPath = path
			defer os.Remove(path)
		}
	}
	whole := encode(p)
	variable := whole
	if len(whole) > maxVariableBytes {
		// A guard that reads the variable would pass what it has not seen.
		if !h.claude && h.failureBlocks() {
			return "", errors.New("this is too large for the hook to check; work in smaller pieces")
		}
		variable = encode(payload{Event: p.Event, HookEventName: p.HookEventName, ToolName: p.ToolName, Error: "too large; read standard input"})
	}
	environ := append(slices.Clip(r.Environ), "BASH_ENV=", "PWD="+r.RunIn, "OPENHARNESS_HOOK_EVENT="+string(p.Event),
		payloadVariable+"="+variable, "ARGUMENTS="+variable, "CLAUDE_PROJECT_DIR="+cmp.Or(h.Project, r.RunIn), "CLAUDE_PLUGIN_ROOT="+h.Plugin)
	cmd, err := process.Bash(ctx, h.line, r.RunIn, environ)
	if err != nil {
		return "", err
	}
	stderr := process.Head{Limit: maxOutputBytes}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(whole+"\n"), stdout, &stderr
	err = cmd.Run()
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay): // What it left running may hold its output open.
		return stdout.String(), nil
	case !exited:
		return "", err
	case h.claude && exit.ExitCode() == objectionStatus:
		return "", objection(cmp.Or(stderr.String(), reasonIn(stdout.String())))
	}
	return "", errors.New(cmp.Or(joinLines(stdout.String(), stderr.String()), "the hook ended with "+exit.Error()))
}

// watchedOutput keeps a command's output, and notices a first line that asks not to be waited for.
type watchedOutput struct {
	process.Head
	// async gets the time that such a line asks for, or zero.
	async    chan time.Duration
	lineSeen bool
}

func (w *watchedOutput) Write(p []byte) (int, error) {
	n, err := w.Head.Write(p)
	if !w.lineSeen && bytes.ContainsRune(p, '\n') {
		var wish struct {
			Async        bool    `json:"async"`
			Milliseconds float64 `json:"asyncTimeout"`
		}
		line, _, _ := strings.Cut(w.String(), "\n")
		if w.lineSeen = true; json.Unmarshal([]byte(line), &wish) == nil && wish.Async {
			w.async <- time.Duration(min(max(wish.Milliseconds, 0), float64(maxTimeout.Milliseconds()))) * time.Millisecond
		}
	}
	return n, err
}
