package child

import (
	"errors"
	"fmt"
	"os/exec"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Job is a program and all that it starts. Windows ends them when this process
// dies, however it does.
type Job struct {
	handle windows.Handle
	ended  sync.Once
}

// StartWatched starts a cmd from [Command], which ends with all that it has
// started at end, or when this process dies.
func StartWatched(cmd *exec.Cmd) (end func(), err error) {
	job, err := StartJob(cmd)
	if err != nil {
		return nil, err
	}
	return job.End, nil
}

// StartJob starts cmd suspended, so that it starts nothing before it is in the job.
func StartJob(cmd *exec.Cmd) (*Job, error) {
	handle, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	job := &Job{handle: handle}
	// The call takes the address as a number, which would not follow a stack that moves.
	_, err = windows.SetInformationJobObject(handle, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&endOnClose)), uint32(unsafe.Sizeof(endOnClose)))
	if err == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NO_WINDOW}
		err = cmd.Start()
	}
	if err != nil {
		job.End()
		return nil, err
	}
	if err := job.admit(uint32(cmd.Process.Pid)); err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		job.End()
		return nil, fmt.Errorf("put %s in a job: %w", cmd.Path, err)
	}
	return job, nil
}

var endOnClose = windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION{
	BasicLimitInformation: windows.JOBOBJECT_BASIC_LIMIT_INFORMATION{LimitFlags: windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE},
}

func (j *Job) admit(pid uint32) error {
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, pid)
	if err != nil {
		return err
	}
	defer windows.CloseHandle(process)
	if err := windows.AssignProcessToJobObject(j.handle, process); err != nil {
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

// End ends every process in the job. It may be called again.
func (j *Job) End() {
	j.ended.Do(func() { _ = errors.Join(windows.TerminateJobObject(j.handle, 1), windows.CloseHandle(j.handle)) })
}
