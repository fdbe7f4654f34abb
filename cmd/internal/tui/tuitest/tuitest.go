//go:build unix

// Package tuitest runs a command on a pseudo-terminal, and reads its screen through a terminal emulator.
package tuitest

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
)

// Keys. Escape is spelt so that no key after it can make it part of a sequence.
const (
	Enter    = "\r"
	Escape   = "\x1b[27u"
	Down     = "\x1b[B"
	ShiftTab = "\x1b[Z"
	CtrlD    = "\x04"
	CtrlL    = "\x0c"
	CtrlR    = "\x12"
)

const patience = time.Minute

// Screen is a running command's.
type Screen struct {
	// answered is how much of what is written Answer has passed.
	answered int
	t        testing.TB
	cmd      *exec.Cmd
	tty      *os.File
	changed  chan struct{}
	closed   chan struct{}

	mu       sync.Mutex
	emulator *vt.Emulator
	written  strings.Builder
}

// Start runs cmd until the test ends.
func Start(t testing.TB, cmd *exec.Cmd, width, height uint16) *Screen {
	t.Helper()
	tty, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: width, Rows: height})
	if err != nil {
		t.Fatal(err)
	}
	s := &Screen{t: t, cmd: cmd, tty: tty, emulator: vt.NewEmulator(int(width), int(height)), changed: make(chan struct{}, 1), closed: make(chan struct{})}
	// Both copies end in an error when the command exits.
	go func() {
		_, _ = io.Copy(s, tty)
		close(s.closed)
	}()
	go func() {
		_, _ = io.Copy(tty, s.emulator)
		_, _ = io.Copy(io.Discard, s.emulator)
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		_ = tty.Close()
		if answers, ok := s.emulator.InputPipe().(io.Closer); ok {
			_ = answers.Close()
		}
	})
	return s
}

func (s *Screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	select {
	case s.changed <- struct{}{}:
	default:
	}
	s.written.Write(p)
	return s.emulator.Write(p)
}

// Text returns what is on the screen now.
func (s *Screen) Text() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.emulator.String()
}

// Written returns all that the command has written, control sequences too.
func (s *Screen) Written() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.written.String()
}

// Wait returns when all the texts are on the screen, but for those that begin with a !, which must not be.
func (s *Screen) Wait(texts ...string) {
	s.t.Helper()
	for late := time.After(patience); ; {
		screen, found := s.Text(), true
		for _, text := range texts {
			text, absent := strings.CutPrefix(text, "!")
			found = found && strings.Contains(screen, text) != absent
		}
		if found {
			return
		}
		select {
		case <-s.changed:
		case <-late:
			s.t.Fatalf("waited in vain for %q on:\n%s", texts, screen)
		}
	}
}

// Answer waits for a question to be written after the last one, and types keys.
func (s *Screen) Answer(question, keys string) {
	s.t.Helper()
	for late := time.After(patience); !strings.Contains(s.Written()[s.answered:], question); {
		select {
		case <-s.changed:
		case <-late:
			s.t.Fatalf("waited in vain for %q on:\n%s", question, s.Text())
		}
	}
	s.answered += strings.Index(s.Written()[s.answered:], question) + len(question)
	s.Press(keys)
}

// Press types keys.
func (s *Screen) Press(keys string) {
	s.t.Helper()
	if _, err := s.tty.WriteString(keys); err != nil {
		s.t.Fatal(err)
	}
}

// Resize changes the window's size.
func (s *Screen) Resize(width, height uint16) {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.emulator.Resize(int(width), int(height))
	if err := pty.Setsize(s.tty, &pty.Winsize{Cols: width, Rows: height}); err != nil {
		s.t.Fatal(err)
	}
}

// Finish waits for the command to succeed, and to have given the screen back.
func (s *Screen) Finish() {
	s.t.Helper()
	select {
	case <-s.closed:
	case <-time.After(patience):
		s.t.Fatalf("the command did not end:\n%s", s.Text())
	}
	if err := s.cmd.Wait(); err != nil || s.emulator.IsAltScreen() {
		s.t.Fatalf("ended with %v, on the alternate screen: %t\n%s", err, s.emulator.IsAltScreen(), s.Text())
	}
}
