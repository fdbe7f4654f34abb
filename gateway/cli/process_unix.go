//go:build unix

package cli

import (
	"bytes"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/ohmo-dev/ohmo/internal/files/envfile"
)

const (
	canReplaceProcess = true
	killCommand       = "kill -9"
)

func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func terminate(pid int) error { return syscall.Kill(pid, syscall.SIGTERM) }

func alive(pid int) bool {
	// A process that has ended stays listed until it is reaped, which in a container may be never.
	// Its first thread shows as ended a moment before the others let go of its files.
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	ended := bytes.Contains(status, []byte("\nState:\tZ")) && bytes.Contains(status, []byte("\nThreads:\t1\n"))
	return !ended && syscall.Kill(pid, 0) == nil
}

// notifyOfCommands passes on what askToRestart sends. What terminate sends is taken already.
func notifyOfCommands(signals chan<- os.Signal) error {
	signal.Notify(signals, syscall.SIGUSR2)
	return nil
}

func askToRestart(pid int) error { return syscall.Kill(pid, syscall.SIGUSR2) }

// replaceProcess runs the program afresh with the same id, arguments and environment.
func replaceProcess() error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	return syscall.Exec(program, os.Args, envfile.Inherited())
}
