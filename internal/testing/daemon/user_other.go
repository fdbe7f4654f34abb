//go:build !linux

package daemon

import (
	"os"
	"os/exec"
)

// Tests are expected to run as root only on Linux, in containers.

// UID is the user that servers run as.
func UID() int { return os.Geteuid() }

// HandOver gives a folder, with all in it, to that user.
func HandOver(string) error { return nil }

func dropRoot(*exec.Cmd, string, bool) error { return nil }
