package process

import (
	"os/exec"

	"golang.org/x/sys/unix"
)

// LimitMemory makes a started program's allocations fail past so many bytes. Only Linux can.
func LimitMemory(cmd *exec.Cmd, bytes uint64) {
	_ = unix.Prlimit(cmd.Process.Pid, unix.RLIMIT_DATA, &unix.Rlimit{Cur: bytes, Max: bytes}, nil) // It has ended, or has a lower limit.
}
