package mcp

import "os/exec"

// startWatched relies on the program to end when its input closes.
func startWatched(cmd *exec.Cmd) (endGroup func(), err error) { return func() {}, cmd.Start() }
