package claude

import (
	"os/exec"

	"github.com/ohmo-dev/ohmo/internal/harness/exec/child"
)

// inGroup makes cmd's context end its descendants too. They can be found only
// while it lives, which leaves nothing for kill to do.
func inGroup(cmd *exec.Cmd) (kill func()) {
	cmd.Cancel = func() error { return child.KillTree(cmd.Process) }
	return func() {}
}
