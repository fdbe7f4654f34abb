package sandbox

import (
	"fmt"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/permission"
)

// Status is what is in force for a command in the working folder.
type Status struct {
	// Backend is empty if there is no sandbox.
	Backend string
	Network bool
	// Notes say why other back ends were not taken, and which rules are not
	// enforced as written.
	Notes []string
}

// Status takes the arguments of [Config.Runner].
func (c Config) Status(policy permission.Policy, workDir string, environ []string) Status {
	j := c.newJob(harness.Command{Dir: workDir, Policy: policy, WorkDir: workDir, Environ: environ})
	b, notes := j.choose()
	if b == nil {
		return Status{Network: true, Notes: notes}
	}
	notes = append(append(notes, j.layout().notes...), b.gaps(j)...)
	if j.backend == srtName {
		return Status{j.backend, j.networkEnabled(), notes}
	}
	if len(c.Network.AllowedDomains)+len(c.Network.DeniedDomains) > 0 {
		outcome := "the network is off"
		if j.online() {
			outcome = "every domain can be reached"
		}
		notes = append(notes, fmt.Sprintf("%s cannot enforce allowed_domains or denied_domains on a command with no permit, so %s; srt can", j.backend, outcome))
	}
	return Status{j.backend, j.online(), notes}
}
