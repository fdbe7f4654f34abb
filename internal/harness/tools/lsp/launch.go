package lsp

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/harness/exec/process"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/shell"
)

func (q Query) rights() string {
	if q.Confined == nil {
		return ""
	}
	return q.Confined.Rights
}

func (s *server) variables() []string {
	variables := []string{"PWD=" + s.root}
	for name, value := range s.Env {
		variables = append(variables, name+"="+value)
	}
	return variables
}

// launchBare starts the program, and returns its streams. end ends it, and waits until it has gone.
func (s *server) launchBare(ctx context.Context, q Query) (_ pipes, end func(), _ error) {
	cmd, stderr := process.Command(ctx, s.Command, s.Args, s.root, slices.Concat(q.Environ, s.variables()))
	input, inErr := cmd.StdinPipe()
	output, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return pipes{}, nil, err
	}
	s.stderr = stderr
	return pipes{output, input}, func() {
		_ = cmd.Cancel() // Before Wait, while the group's id is still its own.
		_ = cmd.Wait()
	}, cmd.Start()
}

// launchConfined is launchBare within the sandbox, since a server may run a project's build scripts.
func (s *server) launchConfined(ctx context.Context, q Query) (_ pipes, end func(), _ error) {
	stdin, input, inErr := os.Pipe()
	output, stdout, outErr := os.Pipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return pipes{}, nil, err
	}
	words := slices.Concat(s.variables(), []string{s.Command}, s.Args)
	for i, word := range words {
		words[i] = shell.Quote(word)
	}
	s.stderr = &process.Tail{}
	gone := make(chan struct{})
	go func() {
		defer close(gone)
		text, err := q.Confined.Serve(ctx, "exec env "+strings.Join(words, " "), s.root, stdin, stdout)
		if text == "" && err != nil {
			text = err.Error()
		}
		_, _ = io.WriteString(s.stderr, text)
		stdin.Close()
		stdout.Close()
	}()
	return pipes{output, input}, func() {
		s.kill()
		<-gone
		output.Close()
	}, nil
}
