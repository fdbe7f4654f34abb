//go:build !linux

package process

import "os/exec"

// LimitMemory does nothing, since only Linux can limit another process.
func LimitMemory(*exec.Cmd, uint64) {}
