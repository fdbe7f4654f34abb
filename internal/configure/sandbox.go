package configure

import (
	"os"

	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/sandbox"
)

// SandboxWorks reports whether this machine has one that c allows.
func SandboxWorks(c sandbox.Config, dir string) bool {
	return c.Status(permission.Policy{}, dir, os.Environ()).Backend != ""
}
