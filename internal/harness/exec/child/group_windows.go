package child

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"

	"golang.org/x/sys/windows"

	"github.com/ohmo-dev/ohmo/internal/harness/exec/winshell"
)

// ownGroup gives cmd a hidden console, which Ctrl-C in ours does not reach.
func ownGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
	cmd.Cancel = func() error { return KillTree(cmd.Process) }
}

// KillTree ends a process and those of its descendants whose parents still live.
// A [Job] reaches the others too.
func KillTree(p *os.Process) error {
	system, err := windows.GetSystemDirectory()
	if err != nil || exec.Command(filepath.Join(system, "taskkill.exe"), "/T", "/F", "/PID", strconv.Itoa(p.Pid)).Run() != nil {
		return p.Kill()
	}
	return nil
}

// Bash is [Command] for a line of bash.
func Bash(ctx context.Context, line, dir string, environ []string) (*exec.Cmd, error) {
	shell := winshell.Host()
	if shell.PowerShell {
		return nil, errors.New("this needs bash; install Git for Windows, and restart")
	}
	args, environ := shell.Command(line, environ)
	cmd, _ := Command(ctx, shell.Program, args, dir, environ)
	return cmd, nil
}
