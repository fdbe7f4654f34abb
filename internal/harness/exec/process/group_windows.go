package process

import (
	"os/exec"

	"github.com/ohmo-dev/ohmo/internal/harness/exec/child"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/winshell"
)

// group is a shell and all that it starts.
type group struct{ job *child.Job }

func startGroup(cmd *exec.Cmd, s Shell) (*group, error) {
	shell := winshell.Host()
	args, env := shell.Command(s.Line, cmd.Env)
	cmd.Path, cmd.Args, cmd.Env = shell.Program, append([]string{shell.Program}, args...), env
	job, err := child.StartJob(cmd)
	return &group{job}, err
}

func (g *group) kill() { g.job.End() }

func (g *group) close() { g.job.End() }
