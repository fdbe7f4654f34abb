package mcp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"

	"github.com/ohmo-dev/ohmo/internal/files/paths"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/process"
)

// exitTimeout is how long a program has to end by itself once its input is closed.
const exitTimeout = time.Second

// launch starts a server's program, and gives c a wire to it.
func (s *server) launch(c *connection) error {
	program, dir, environ, err := s.command()
	if err != nil {
		return err
	}
	theirIn, in, err := os.Pipe()
	if err != nil {
		return err
	}
	defer theirIn.Close()
	out, theirOut, err := os.Pipe()
	if err != nil {
		return errors.Join(err, in.Close())
	}
	defer theirOut.Close()
	ctx, kill := context.WithCancel(context.Background())
	cmd, stderr := process.Command(ctx, program, s.entry.Args, dir, environ)
	cmd.Stdin, cmd.Stdout = theirIn, theirOut
	endGroup, err := process.Start(cmd)
	if err != nil {
		kill()
		return errors.Join(err, in.Close(), out.Close())
	}
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = cmd.Wait() // ProcessState says more.
		endGroup()
		cause := fmt.Sprintf("the program ended (%v)", cmd.ProcessState)
		if said := stderr.String(); said != "" {
			cause += ": " + said
		}
		c.lose(errors.New(cause))
	}()
	c.wire = transport.NewIO(&lines{file: out, c: c, kill: kill}, input{in}, nil)
	c.release = func() {
		defer time.AfterFunc(exitTimeout, kill).Stop()
		<-exited
		kill()
		out.Close()
	}
	return nil
}

func (s *server) command() (program, dir string, environ []string, err error) {
	environ = slices.Clone(s.environ)
	for _, name := range slices.Sorted(maps.Keys(s.entry.Env)) {
		environ = append(environ, name+"="+s.entry.Env[name])
	}
	home, _ := os.UserHomeDir() // Without one, "~" stays as it is.
	if dir, err = filepath.Abs(paths.Absolute(s.entry.Dir, "", home)); err != nil {
		return "", "", nil, err
	}
	if !paths.IsDir(dir) {
		return "", "", nil, fmt.Errorf(`its "cwd", %s, is not a folder`, dir)
	}
	name := s.entry.Command
	if filepath.Base(name) != name {
		name = paths.Absolute(name, dir, home)
	}
	if program = process.Find(environ, name); program == "" {
		return "", "", nil, fmt.Errorf(`the program %q was not found; install it, or give its full path as "command" and its arguments as "args"`, name)
	}
	return program, dir, environ, nil
}

// input is a program's standard input.
type input struct{ *os.File }

func (i input) Write(p []byte) (int, error) {
	n, err := i.File.Write(p)
	if err != nil && n == 0 {
		err = errUnsent
	}
	return n, err
}

// lines is a program's standard output. The library would read a line of any length.
type lines struct {
	file   *os.File
	c      *connection
	kill   func()
	length int
}

func (l *lines) Read(p []byte) (int, error) {
	n, err := l.file.Read(p)
	if l.length += n; bytes.IndexByte(p[:n], '\n') >= 0 {
		l.length = n - bytes.LastIndexByte(p[:n], '\n')
	}
	if l.length > maxMessageBytes {
		l.c.lose(errTooLarge)
		l.kill()
		return 0, os.ErrClosed // The library logs any other error.
	}
	if err != nil {
		// A program that has closed its output is of no further use.
		time.AfterFunc(exitTimeout, l.kill)
	}
	return n, err
}
