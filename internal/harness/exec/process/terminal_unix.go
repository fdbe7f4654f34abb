//go:build unix

package process

import (
	"errors"
	"fmt"
	"os"
	"os/exec"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// openTerminal makes a new terminal cmd's input and the one that controls it. It returns our end and cmd's.
func openTerminal(cmd *exec.Cmd) (ours, theirs *os.File, err error) {
	device, theirs, err := pty.Open()
	if err != nil {
		return nil, nil, fmt.Errorf("cannot open a terminal: %w", err)
	}
	defer device.Close()
	// A wide terminal keeps line editors from scrolling what is typed.
	err = pty.Setsize(device, &pty.Winsize{Rows: 50, Cols: 250})
	// The copy does not block, so that closing it ends a read.
	copied, copyErr := unix.FcntlInt(device.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if copyErr == nil {
		copyErr = unix.SetNonblock(copied, true)
		ours = os.NewFile(uintptr(copied), "terminal")
	}
	if err = errors.Join(err, copyErr); err != nil {
		ours.Close()
		theirs.Close()
		return nil, nil, fmt.Errorf("cannot open a terminal: %w", err)
	}
	cmd.Stdin, cmd.SysProcAttr.Setctty = theirs, true
	return ours, theirs, nil
}
