//go:build unix

package browser

import (
	"os"
	"os/exec"
)

// passPipes gives the browser the pipe that it reads as descriptor 3, and the one that it writes as 4.
func passPipes(cmd *exec.Cmd, reads, writes *os.File) { cmd.ExtraFiles = []*os.File{reads, writes} }
