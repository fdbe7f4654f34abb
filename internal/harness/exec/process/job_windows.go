package process

import (
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"sync"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Start starts a cmd from [Command] in a job object. It is killed with all that it has
// started when end is first called, or when this process dies.
func Start(cmd *exec.Cmd) (end func(), err error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	end = sync.OnceFunc(func() { _ = errors.Join(windows.TerminateJobObject(job, 1), windows.CloseHandle(job)) })
	// The call takes the address as a number, which would not follow a stack that moves.
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&endOnClose)), uint32(unsafe.Sizeof(endOnClose)))
	if err == nil {
		cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, newGroup())
		cmd.SysProcAttr.CreationFlags |= windows.CREATE_SUSPENDED // So it starts nothing before it is in the job.
		err = cmd.Start()
	}
	if err != nil {
		end()
		return nil, err
	}
	if err := assign(job, uint32(cmd.Process.Pid)); err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		end()
		return nil, fmt.Errorf("put %s in a job: %w", cmd.Path, err)
	}
	return end, nil
}

var endOnClose = windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION{
	BasicLimitInformation: windows.JOBOBJECT_BASIC_LIMIT_INFORMATION{LimitFlags: windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE},
}

func assign(job windows.Handle, pid uint32) error {
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, pid)
	if err != nil {
		return err
	}
	defer windows.CloseHandle(process)
	if err := windows.AssignProcessToJobObject(job, process); err != nil {
		return err
	}
	return resume(pid)
}

// resume looks for the threads of a process, since os/exec keeps no handle to the first.
func resume(pid uint32) error {
	snapshot, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPTHREAD, 0)
	if err != nil {
		return err
	}
	defer windows.CloseHandle(snapshot)
	failure := errors.New("it has no thread")
	entry := windows.ThreadEntry32{Size: uint32(unsafe.Sizeof(windows.ThreadEntry32{}))}
	for end := windows.Thread32First(snapshot, &entry); end == nil; end = windows.Thread32Next(snapshot, &entry) {
		if entry.OwnerProcessID != pid {
			continue
		}
		thread, err := windows.OpenThread(windows.THREAD_SUSPEND_RESUME, false, entry.ThreadID)
		if err == nil {
			_, err = windows.ResumeThread(thread)
			_ = windows.CloseHandle(thread)
		}
		// One that a virus scanner has added may refuse.
		if failure != nil {
			failure = err
		}
	}
	return failure
}
