package child

import "os/exec"

// ownGroup leaves the default, which ends the program and not its children.
func ownGroup(*exec.Cmd) {}
