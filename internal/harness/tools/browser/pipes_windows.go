package browser

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"
)

// passPipes names the pipes' handles in a flag, since Windows has no numbered descriptors.
func passPipes(cmd *exec.Cmd, reads, writes *os.File) {
	cmd.SysProcAttr.AdditionalInheritedHandles = []syscall.Handle{syscall.Handle(reads.Fd()), syscall.Handle(writes.Fd())}
	cmd.Args = slices.Insert(cmd.Args, 1, fmt.Sprintf("--remote-debugging-io-pipes=%d,%d", reads.Fd(), writes.Fd()))
}
