//go:build unix

package main

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"

	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"
)

const (
	enter     = "\r"
	up        = "\x1b[A"
	down      = "\x1b[B"
	end       = "\x1b[F"
	clearLine = "\x15"
	interrupt = "\x03"
)

// terminal is a command running on a pseudo-terminal.
type terminal struct {
	*machine
	cmd    *exec.Cmd
	tty    *os.File
	closed chan struct{}
	// seen is how much of the screen's text has been waited for.
	seen int

	mu    sync.Mutex
	shown strings.Builder
}

func (m *machine) onTerminal(args ...string) *terminal {
	m.t.Helper()
	term := &terminal{machine: m, cmd: m.command(args...), closed: make(chan struct{})}
	var err error
	if term.tty, err = pty.StartWithSize(term.cmd, &pty.Winsize{Rows: 40, Cols: 120}); err != nil {
		m.t.Fatal(err)
	}
	go func() {
		_, _ = io.Copy(term, term.tty) // It ends in an error when the command exits.
		close(term.closed)
	}()
	m.t.Cleanup(func() {
		if m.t.Failed() {
			m.t.Log("the terminal showed:\n" + term.screen())
		}
		_ = term.cmd.Process.Kill()
		_ = term.cmd.Wait()
		_ = term.tty.Close()
	})
	return term
}

func (term *terminal) Write(p []byte) (int, error) {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.shown.Write(p)
}

func (term *terminal) screen() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return ansi.Strip(term.shown.String())
}

// answer waits for a question that has not been answered yet, and presses keys.
func (term *terminal) answer(question, keys string) {
	term.t.Helper()
	term.eventually(question, func() bool { return strings.Contains(term.screen()[term.seen:], question) })
	term.seen += strings.Index(term.screen()[term.seen:], question) + len(question)
	if _, err := term.tty.WriteString(keys); err != nil {
		term.t.Fatal(err)
	}
}

func (term *terminal) finish(code int, texts ...string) {
	term.t.Helper()
	term.eventually("the command to end", func() bool {
		select {
		case <-term.closed:
			return true
		default:
			return false
		}
	})
	if err := term.cmd.Wait(); term.cmd.ProcessState.ExitCode() != code {
		term.t.Errorf("ended with %v, want exit code %d", err, code)
	}
	term.contains(term.screen(), texts...)
	term.noSecretIn(term.screen())
}
