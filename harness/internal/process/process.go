// Package process runs shell lines so that they cannot outlive their call.
package process

import (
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

// RunShell runs line in dir with no input and only the variables in environ, and
// returns the start and end of what it wrote to both streams. When the shell
// exits or ctx ends, all that it started is ended. The error is ctx's cause, or
// names the exit status.
func RunShell(ctx context.Context, line, dir string, environ []string) (string, error) {
	return RunShellLive(ctx, line, dir, environ, io.Discard)
}

// RunShellLive is RunShell that also copies the output to live as it comes.
func RunShellLive(ctx context.Context, line, dir string, environ []string, live io.Writer) (string, error) {
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	r, w, err := os.Pipe()
	if err != nil {
		return "", err
	}
	defer r.Close()
	cmd := &exec.Cmd{Dir: dir, Env: shellEnviron(environ, dir), Stdout: w, Stderr: w}
	group, err := startGroup(cmd, line)
	w.Close()
	if err != nil {
		return "", fmt.Errorf("cannot start the shell: %w", err)
	}
	var out output
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		_, _ = io.Copy(io.MultiWriter(&out, live), r) // It fails only when r is closed below.
	}()

	stop := context.AfterFunc(ctx, group.kill)
	err = cmd.Wait()
	interrupted := !stop()
	group.close()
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
