package harness

import (
	"context"
	"io"

	"github.com/ohmo-dev/ohmo/harness/permission"
)

// Sandbox confines shell commands.
type Sandbox interface {
	// Runner returns what tools get as tool.Env.Sandbox, for an agent with this policy, folder and environment.
	Runner(policy permission.Policy, workDir string, environ []string) func(ctx context.Context, line, dir string, live io.Writer) (string, error)
}
