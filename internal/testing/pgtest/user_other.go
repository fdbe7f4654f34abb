//go:build !linux

package pgtest

import "os/exec"

// Tests are expected to run as root only on Linux, in containers.

func handOver(string) error { return nil }

func dropRoot(*exec.Cmd) {}
