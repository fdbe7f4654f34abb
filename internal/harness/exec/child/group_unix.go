//go:build unix

package child

import (
	"context"
	"os/exec"
	"syscall"
)

func ownGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}

// Bash is [Command] for a line of bash, or of sh where there is no bash.
func Bash(ctx context.Context, line, dir string, environ []string) (*exec.Cmd, error) {
	args := []string{"--norc", "-c", "--", line}
	shell, found := Find("bash", environ)
	if !found {
		shell, args = "/bin/sh", args[1:]
	}
	cmd, _ := Command(ctx, shell, args, dir, environ)
	return cmd, nil
}
