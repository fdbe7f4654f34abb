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
	"time"
)

// drainWait is how long to read after the command has ended. It is only used up
// when a daemon has left the group and kept the pipe.
const drainWait = time.Second

// Shell is a line to run in Dir, with only the variables in Environ. The rest may be left unset.
type Shell struct {
	Line, Dir string
	Environ   []string
	// Live gets a copy of the output as it comes.
	Live  io.Writer
	Stdin *os.File
	// Wrap turns the shell's command into that of a sandbox, and Start stands in
	// for [exec.Cmd.Start]. Windows, which has no sandbox, uses neither.
	Wrap  func(command []string) []string
	Start func(*exec.Cmd) error
}

// Run gives the line no input, and returns the start and end of what it wrote to
// both streams. When the shell exits or ctx ends, all that it started is ended.
// The error is ctx's cause, or names the exit status.
func (s Shell) Run(ctx context.Context) (string, error) {
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	r, w, err := os.Pipe()
	if err != nil {
		return "", err
	}
	defer r.Close()
	cmd := &exec.Cmd{Dir: s.Dir, Env: shellEnviron(s.Environ, s.Dir), Stdout: w, Stderr: w, SysProcAttr: newGroup()}
	if s.Stdin != nil {
		cmd.Stdin = s.Stdin
	}
	end, err := s.start(cmd)
	w.Close()
	if err != nil {
		return "", fmt.Errorf("cannot start the shell: %w", err)
	}
	var out output
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		_, _ = io.Copy(io.MultiWriter(&out, cmp.Or(s.Live, io.Discard)), r) // It fails only when r is closed below.
	}()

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

// shellEnviron drops the variables that make a shell read a start-up file, which
// may hold secrets, or make "cd" go somewhere other than the folder it names.
func shellEnviron(environ []string, dir string) []string {
	kept := slices.DeleteFunc(slices.Clone(environ), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return name == "BASH_ENV" || name == "CDPATH"
	})
	return append(kept, "PWD="+dir)
}
