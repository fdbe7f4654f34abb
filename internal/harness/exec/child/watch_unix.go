//go:build unix

package child

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// Watcher kills a process group when this process dies, even by SIGKILL. It reads
// the group's id from a pipe, and then waits for our end of that pipe to close.
type Watcher struct {
	// Lifeline takes the id, as a line.
	Lifeline *os.File
	cmd      *exec.Cmd
}

// StartWatcher starts one, which must be dismissed.
func StartWatcher() (*Watcher, error) {
	theirs, ours, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	// It is our child and in a session of its own, so that we can reap it
	// and no signal meant for our group or the watched one reaches it.
	cmd := exec.Command("/bin/sh", "-c", `read group || exit; read end; kill -9 "-$group"`)
	cmd.Stdin, cmd.Env, cmd.Dir, cmd.SysProcAttr = theirs, []string{}, "/", &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		ours.Close()
		return nil, err
	}
	return &Watcher{ours, cmd}, nil
}

// Dismiss ends the watcher, and leaves the group alone.
func (w *Watcher) Dismiss() {
	_ = w.cmd.Process.Kill()
	_ = w.cmd.Wait()
	w.Lifeline.Close()
}

// StartWatched starts a cmd from [Command], which ends with all that it has
// started at end, or when this process dies.
func StartWatched(cmd *exec.Cmd) (end func(), err error) {
	w, err := StartWatcher()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		w.Dismiss()
		return nil, err
	}
	fmt.Fprintln(w.Lifeline, cmd.Process.Pid)
	return func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // The group may be empty by now.
		w.Dismiss()
	}, nil
}
