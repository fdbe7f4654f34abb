package mcp

import (
	"os/exec"

	"github.com/ohmo-dev/ohmo/internal/harness/child"
)

// startWatched starts cmd, which ends with all that it has started at endGroup, or when this process dies.
func startWatched(cmd *exec.Cmd) (endGroup func(), err error) {
	job, err := child.StartJob(cmd)
	if err != nil {
		return nil, err
	}
	return job.End, nil
}
