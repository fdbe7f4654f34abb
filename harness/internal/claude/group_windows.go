package claude

import (
	"os/exec"
	"strconv"
)

// inGroup makes cmd's context end its descendants too. They can be found only
// while it lives, which leaves nothing for kill to do.
func inGroup(cmd *exec.Cmd) (kill func()) {
	cmd.Cancel = func() error { return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(cmd.Process.Pid)).Run() }
	return func() {}
}
