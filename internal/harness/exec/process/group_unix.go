//go:build unix

package process

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
)

const systemShell = "/bin/sh"

// newGroup asks for a session, which has no terminal, so a password prompt fails instead of hanging.
func newGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func killGroup(cmd *exec.Cmd) error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }

// Terminate asks a running cmd from [Command], and all that it started, to end.
func Terminate(cmd *exec.Cmd) error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }

// Start starts a cmd from [Command]. It is killed with all that it has started when
// end is first called, or when this process dies.
func Start(cmd *exec.Cmd) (end func(), err error) {
	return startWatched(cmd, func(watcher *os.File) error {
		err := cmd.Start()
		if err == nil {
			fmt.Fprintln(watcher, cmd.Process.Pid)
		}
		return err
	})
}

// startWatched runs a watcher, which kills cmd's group when this process dies, even by
// SIGKILL: it reads the group's id from a pipe, and then waits for that pipe to close.
// start must start cmd, and see that its id is written to the pipe.
func startWatched(cmd *exec.Cmd, start func(watcher *os.File) error) (end func(), err error) {
	theirs, ours, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	// It is our child and in a session of its own, so that we can reap it
	// and no signal meant for our group or the watched one reaches it.
	watcher := exec.Command(systemShell, "-c", `read group || exit; read end; kill -9 "-$group"`)
	watcher.Stdin, watcher.Env, watcher.Dir, watcher.SysProcAttr = theirs, []string{}, "/", newGroup()
	if err := watcher.Start(); err != nil {
		ours.Close()
		return nil, err
	}
	stopWatcher := func() {
		_ = watcher.Process.Kill()
		_ = watcher.Wait()
		ours.Close()
	}
	if err := start(ours); err != nil {
		stopWatcher()
		return nil, err
	}
	return sync.OnceFunc(func() {
		_ = killGroup(cmd) // The group may be empty by now.
		stopWatcher()
	}), nil
}

// start is [Start] for the shell. That writes its own id to the watcher before the
// line runs, so the line is never unwatched.
func (s Shell) start(cmd *exec.Cmd) (end func(), err error) {
	command := shellCommand(s.Line, cmd.Env)
	if _, hasTerminal := s.Live.(Terminal); hasTerminal && s.Wrap != nil && command[0] != systemShell {
		// Starting with job control puts bash in front of the sandbox's own program, which Ctrl-C would
		// otherwise end. SIGTTOU would stop bash as it moves there.
		command = []string{systemShell, "-c", `trap '' TTOU; exec "$@"`, "sh", command[0], "--norc", "-m", "-c", "--", "set +m; " + s.Line}
	}
	if s.Wrap != nil {
		command = s.Wrap(command)
	}
	cmd.Path, cmd.Args = systemShell, append([]string{"sh", "-c", `echo $$ >&3 && exec "$@" 3>&-`, "sh"}, command...)
	return startWatched(cmd, func(watcher *os.File) error {
		if cmd.ExtraFiles = append([]*os.File{watcher}, s.Files...); s.Start != nil {
			return s.Start(cmd)
		}
		return cmd.Start()
	})
}

// Bash is [Command] for a line of bash, or of sh where there is no bash.
func Bash(ctx context.Context, line, dir string, environ []string) (*exec.Cmd, error) {
	command := shellCommand(line, environ)
	cmd, _ := Command(ctx, command[0], command[1:], dir, environ)
	return cmd, nil
}

func shellCommand(line string, environ []string) []string {
	if bash := Find(environ, "bash"); bash != "" {
		// Without --norc, bash reads ~/.bashrc when it thinks sshd started it.
		return []string{bash, "--norc", "-c", "--", line}
	}
	return []string{systemShell, "-c", "--", line}
}
