//go:build unix

package process

import (
	"os"
	"os/exec"
	"syscall"

	"github.com/ohmo-dev/ohmo/internal/harness/exec/child"
)

// The command reports its own id to the watcher before it runs, so it is never unwatched.
const (
	launchScript = `echo $$ >&3 && exec "$@" 3>&-`
	systemShell  = "/bin/sh"
)

// group is a shell and all that it starts.
type group struct {
	id      int
	watcher *child.Watcher
}

func startGroup(cmd *exec.Cmd, s Shell) (*group, error) {
	watcher, err := child.StartWatcher()
	if err != nil {
		return nil, err
	}

	command, start := append(findShell(cmd.Env), "-c", "--", s.Line), (*exec.Cmd).Start
	if s.Wrap != nil {
		command = s.Wrap(command)
	}
	if s.Start != nil {
		start = s.Start
	}
	cmd.Path, cmd.Args = systemShell, append([]string{"sh", "-c", launchScript, "sh"}, command...)
	cmd.ExtraFiles = []*os.File{watcher.Lifeline}
	// A session has no terminal, so a password prompt fails instead of hanging.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := start(cmd); err != nil {
		watcher.Dismiss()
		return nil, err
	}
	return &group{cmd.Process.Pid, watcher}, nil
}

func (g *group) kill() {
	_ = syscall.Kill(-g.id, syscall.SIGKILL) // The group may be empty by now.
}

func (g *group) close() {
	g.kill()
	g.watcher.Dismiss()
}

// findShell looks for bash on the command's PATH, and falls back to sh.
func findShell(environ []string) []string {
	if bash := Find(environ, "bash"); bash != "" {
		// Without --norc, bash reads ~/.bashrc when it thinks sshd started it.
		return []string{bash, "--norc"}
	}
	return []string{systemShell}
}
