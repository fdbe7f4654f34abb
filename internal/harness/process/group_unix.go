//go:build unix

package process

import (
	"os"
	"os/exec"
	"syscall"
)

// The watcher ends the group if this process dies, even by SIGKILL: it reads the
// group's id from a pipe, and then waits for our end of that pipe to close. The
// command reports its own id before it runs, so it is never unwatched.
const (
	watchScript  = `read group || exit; read end; kill -9 "-$group"`
	launchScript = `echo $$ >&3 && exec "$@" 3>&-`
	systemShell  = "/bin/sh"
)

// group is a shell and all that it starts.
type group struct {
	id       int
	watcher  *exec.Cmd
	lifeline *os.File
}

func startGroup(cmd *exec.Cmd, s Shell) (*group, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	// The watcher is our child and in a session of its own, so that we can reap it
	// and no signal meant for our group or the command's reaches it.
	g := &group{watcher: exec.Command(systemShell, "-c", watchScript), lifeline: w}
	g.watcher.Stdin, g.watcher.Env, g.watcher.Dir = r, []string{}, "/"
	g.watcher.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := g.watcher.Start(); err != nil {
		w.Close()
		return nil, err
	}

	command, start := append(findShell(cmd.Env), "-c", "--", s.Line), (*exec.Cmd).Start
	if s.Wrap != nil {
		command = s.Wrap(command)
	}
	if s.Start != nil {
		start = s.Start
	}
	cmd.Path, cmd.Args = systemShell, append([]string{"sh", "-c", launchScript, "sh"}, command...)
	cmd.ExtraFiles = []*os.File{w}
	// A session has no terminal, so a password prompt fails instead of hanging.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := start(cmd); err != nil {
		g.dismissWatcher()
		return nil, err
	}
	g.id = cmd.Process.Pid
	return g, nil
}

func (g *group) kill() {
	_ = syscall.Kill(-g.id, syscall.SIGKILL) // The group may be empty by now.
}

func (g *group) close() {
	g.kill()
	g.dismissWatcher()
}

func (g *group) dismissWatcher() {
	_ = g.watcher.Process.Kill()
	_ = g.watcher.Wait()
	g.lifeline.Close()
}

// findShell looks for bash on the command's PATH, and falls back to sh.
func findShell(environ []string) []string {
	if bash := Find(environ, "bash"); bash != "" {
		// Without --norc, bash reads ~/.bashrc when it thinks sshd started it.
		return []string{bash, "--norc"}
	}
	return []string{systemShell}
}
