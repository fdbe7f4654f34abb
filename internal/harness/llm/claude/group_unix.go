//go:build unix

package claude

import (
	"os/exec"
	"syscall"
)

// inGroup gives cmd a session of its own, which is asked to end when cmd's
// context does. kill ends whatever is left of it.
func inGroup(cmd *exec.Cmd) (kill func()) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	return func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) } // It is usually empty.
}
