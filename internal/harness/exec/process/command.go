// Package process runs programs and shell lines in process groups of their own, so
// that all they start can be ended with them.
package process

import (
	"cmp"
	"context"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

// Command returns a command that sees only environ and is killed, with all that
// it started, when ctx ends.
func Command(ctx context.Context, program string, args []string, dir string, environ []string) (*exec.Cmd, *Tail) {
	cmd, stderr := exec.CommandContext(ctx, program, args...), &Tail{}
	cmd.Dir, cmd.Env, cmd.Stderr, cmd.WaitDelay = dir, append([]string{}, environ...), stderr, time.Second
	cmd.SysProcAttr, cmd.Cancel = newGroup(), func() error { return killGroup(cmd) }
	return cmd, stderr
}

// Getenv returns a variable's value in environ.
func Getenv(environ []string, name string) (value string) {
	for _, pair := range environ {
		if key, rest, _ := strings.Cut(pair, "="); key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
			value = rest
		}
	}
	return value
}

const defaultPath = "/usr/local/bin:/usr/bin:/bin"

// Find returns the path of a program, given in full or by its name on environ's PATH,
// or "". It never looks in the working folder, whose files may be anyone's.
func Find(environ []string, program string) string {
	dirs := []string{""}
	if filepath.Base(program) == program {
		dirs = filepath.SplitList(cmp.Or(Getenv(environ, "PATH"), defaultPath))
	}
	for _, dir := range dirs {
		if path, err := exec.LookPath(filepath.Join(dir, program)); err == nil && filepath.IsAbs(path) {
			return path
		}
	}
	return ""
}
