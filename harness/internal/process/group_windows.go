package process

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
)

// group is a shell and its descendants. They can be found only while the shell
// lives, so on Windows a background process may outlive the call.
type group struct{ shell *os.Process }

func startGroup(cmd *exec.Cmd, s Shell) (*group, error) {
	path, err := exec.LookPath("bash")
	if err != nil {
		if path, err = exec.LookPath("sh"); err != nil {
			return nil, errors.New("neither bash nor sh is on the PATH; Git for Windows has both")
		}
	}
	cmd.Path, cmd.Args = path, []string{path, "-c", "--", s.Line}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &group{cmd.Process}, nil
}

func (g *group) kill() {
	if exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(g.shell.Pid)).Run() != nil {
		_ = g.shell.Kill()
	}
}

func (g *group) close() {}
