package process

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"
)

// drainWait is how long to read after the command has ended. It is only used up
// when a daemon has left the group and kept the pipe.
const drainWait = time.Second

// Shell is a line to run in Dir, with only the variables in Environ. The rest may be left unset.
type Shell struct {
	Line, Dir string
	Environ   []string
	// Live gets a copy of the output as it comes. It may be a [Terminal].
	Live  io.Writer
	Stdin *os.File
	// Stdout, if set, takes that stream, and the output is then only the other.
	Stdout *os.File
	// Wrap turns the shell's command into that of a sandbox, and Start stands in
	// for [exec.Cmd.Start]. Windows, which has no sandbox, uses neither.
	Wrap  func(command []string) []string
	Start func(*exec.Cmd) error
	// Files are open in the wrapping command, from descriptor 4 on.
	Files []*os.File
	// Each of Watch runs beside the command, whose first process is pid, and must return once ctx
	// ends. If it returns an error, the command is ended with that.
	Watch []func(ctx context.Context, pid int) error
}

// Run gives the line no input but that of Stdin or a terminal, and returns the start and end of what it wrote to
// both streams. When the shell exits or ctx ends, all that it started is ended.
// The error is ctx's cause, or names the exit status.
func (s Shell) Run(ctx context.Context) (string, error) {
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	cmd := &exec.Cmd{Dir: s.Dir, Env: shellEnviron(s.Environ, s.Dir), SysProcAttr: newGroup()}
	r, w, err := s.connect(cmd)
	if err != nil {
		return "", err
	}
	defer r.Close()
	end, err := s.start(cmd)
	w.Close()
	if err != nil {
		return "", fmt.Errorf("cannot start the shell: %w", err)
	}
	var out output
	sink := io.MultiWriter(&out, cmp.Or(s.Live, io.Discard))
	if terminal, ok := s.Live.(Terminal); ok {
		sink, s.Watch = newPlainText(sink), append(slices.Clip(s.Watch), typeInto(r, terminal))
	}
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		_, _ = io.Copy(sink, r) // It fails only when r is closed below, or at a terminal's end.
	}()

	ctx, cancel := context.WithCancelCause(ctx)
	var watching sync.WaitGroup
	defer watching.Wait()
	defer cancel(nil)
	for _, watch := range s.Watch {
		watching.Go(func() {
			if err := watch(ctx, cmd.Process.Pid); err != nil {
				cancel(err)
			}
		})
	}
	stop := context.AfterFunc(ctx, end)
	err = cmd.Wait()
	interrupted := !stop()
	end()
	select {
	case <-drained:
	case <-time.After(drainWait):
		r.Close()
		<-drained
	}

	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("the command failed with %w", exit)
		if interrupted {
			err = context.Cause(ctx)
		}
	}
	return out.String(), err
}

// connect gives cmd its streams, and returns both ends of the one that takes its output.
func (s Shell) connect(cmd *exec.Cmd) (r, w *os.File, err error) {
	switch _, hasTerminal := s.Live.(Terminal); {
	case !hasTerminal:
		r, w, err = os.Pipe()
	case s.Stdin != nil:
		err = errors.New("a command cannot have a terminal under this sandbox's back end")
	default:
		cmd.Env = append(cmd.Env, terminalEnviron...)
		r, w, err = openTerminal(cmd)
	}
	if cmd.Stdout, cmd.Stderr = cmp.Or(s.Stdout, w), w; s.Stdin != nil {
		cmd.Stdin = s.Stdin
	}
	return r, w, err
}

// shellEnviron drops the variables that make a shell read a start-up file, which
// may hold secrets, or make "cd" go somewhere other than the folder it names.
func shellEnviron(environ []string, dir string) []string {
	kept := slices.DeleteFunc(slices.Clone(environ), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return name == "BASH_ENV" || name == "CDPATH"
	})
	return append(kept, "PWD="+dir)
}
