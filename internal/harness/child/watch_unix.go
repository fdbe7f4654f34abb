//go:build unix

package mcp

import (
	"errors"
	"fmt"
	"os/exec"
	"syscall"
)

// startWatched starts cmd, which leads a process group. A watcher ends that group
// when its own input closes: at endGroup, or when this process dies, even by SIGKILL.
func startWatched(cmd *exec.Cmd) (endGroup func(), err error) {
	watcher := exec.Command("/bin/sh", "-c", `read group || exit; read end; kill -9 "-$group"`)
	watcher.Env, watcher.Dir, watcher.SysProcAttr = []string{}, "/", &syscall.SysProcAttr{Setsid: true}
	lifeline, err := watcher.StdinPipe()
	if err == nil {
		err = watcher.Start()
	}
	if err != nil {
		return nil, err
	}
	endGroup = func() { _ = errors.Join(lifeline.Close(), watcher.Wait()) } // The group may be empty by now.
	if err := cmd.Start(); err != nil {
		endGroup()
		return nil, err
	}
	fmt.Fprintln(lifeline, cmd.Process.Pid)
	return endGroup, nil
}
