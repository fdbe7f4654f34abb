package process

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

// newGroup asks for a hidden console, which Ctrl-C in ours does not reach.
func newGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
}

// killGroup ends cmd and those of its descendants whose parents still live.
// The job object that [Start] makes reaches the others too.
func killGroup(cmd *exec.Cmd) error {
	system, err := windows.GetSystemDirectory()
	if err != nil || exec.Command(filepath.Join(system, "taskkill.exe"), "/T", "/F", "/PID", strconv.Itoa(cmd.Process.Pid)).Run() != nil {
		return cmd.Process.Kill()
	}
	return nil
}

// Terminate kills a running cmd from [Command], since Windows has no signal that asks.
func Terminate(cmd *exec.Cmd) error { return killGroup(cmd) }

func (s Shell) start(cmd *exec.Cmd) (end func(), err error) {
	shell := winshell.Host()
	args, env := shell.Command(s.Line, cmd.Env)
	cmd.Path, cmd.Args, cmd.Env = shell.Program, append([]string{shell.Program}, args...), env
	return Start(cmd)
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

func openTerminal(*exec.Cmd) (ours, theirs *os.File, err error) {
	return nil, nil, errors.New("a command cannot have a terminal on Windows, but can in WSL")
}
