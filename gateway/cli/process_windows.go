package cli

import (
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/windows"
)

const canReplaceProcess = false

func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
}

// terminate cannot ask for a drain here. The gateway takes it as it takes a crash.
func terminate(pid int) error {
	process, err := os.FindProcess(pid)
	if err != nil {
		return err
	}
	return errors.Join(process.Kill(), process.Release())
}

func alive(pid int) bool {
	handle, err := windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(pid))
	if err != nil {
		return false
	}
	defer windows.CloseHandle(handle)
	event, _ := windows.WaitForSingleObject(handle, 0)
	return event == uint32(windows.WAIT_TIMEOUT)
}

func notifyOfRestart(chan<- os.Signal) {}

func askToRestart(int) error { return errors.ErrUnsupported }

func replaceProcess() error { return errors.ErrUnsupported }
