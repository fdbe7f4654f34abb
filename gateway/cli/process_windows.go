package cli

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/windows"
)

const (
	canReplaceProcess = false
	killCommand       = "taskkill /F /PID"
)

// detached gives the gateway a hidden console. With none at all, each program
// that it ran would open a window.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP}
}

// request stands in for the signals that Windows lacks. Each is a named event,
// which only the gateway's own user and administrators may set.
type request string

const (
	stopRequest    request = "stop"
	restartRequest request = "restart"
)

func (r request) String() string { return string(r) }
func (request) Signal()          {}

// event is global, so that a command in another logon session finds it.
func (r request) event(pid int) *uint16 {
	name, _ := windows.UTF16PtrFromString(fmt.Sprintf(`Global\ohmo-gateway-%d-%s`, pid, r)) // It holds no NUL.
	return name
}

func (r request) send(pid int) error {
	event, err := windows.OpenEvent(windows.EVENT_MODIFY_STATE, false, r.event(pid))
	if err != nil {
		return fmt.Errorf("%w; run this as the user who started it, and as an administrator if it was", err)
	}
	return errors.Join(windows.SetEvent(event), windows.CloseHandle(event))
}

// notifyOfCommands passes on what terminate and askToRestart send, for as long as the process lives.
func notifyOfCommands(signals chan<- os.Signal) error {
	for r, meaning := range map[request]os.Signal{stopRequest: syscall.SIGTERM, restartRequest: restartRequest} {
		// An event that exists already is someone else's, and is an error here.
		event, err := windows.CreateEvent(nil, 0, 0, r.event(os.Getpid()))
		if err != nil {
			return fmt.Errorf("cannot listen for `ohmo gateway %s`: %w", r, err)
		}
		go func() {
			for {
				if _, err := windows.WaitForSingleObject(event, windows.INFINITE); err != nil {
					return
				}
				signals <- meaning
			}
		}()
	}
	return nil
}

func terminate(pid int) error { return stopRequest.send(pid) }

func askToRestart(pid int) error { return restartRequest.send(pid) }

func alive(pid int) bool {
	handle, err := windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(pid))
	if err != nil {
		return false
	}
	defer windows.CloseHandle(handle)
	event, _ := windows.WaitForSingleObject(handle, 0)
	return event == uint32(windows.WAIT_TIMEOUT)
}

func replaceProcess() error { return errors.ErrUnsupported }
