// Package child starts the programs that tools talk to, with no shell between.
package child

import (
	"context"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

// Find looks for a program on environ's PATH, unless name is absolute. It never
// looks in the working folder, whose files may be anyone's.
func Find(name string, environ []string) (path string, found bool) {
	candidates := []string{name}
	for _, pair := range environ {
		if key, value, _ := strings.Cut(pair, "="); strings.EqualFold(key, "PATH") && filepath.Base(name) == name {
			candidates = nil
			for _, dir := range filepath.SplitList(value) {
				candidates = append(candidates, filepath.Join(dir, name))
			}
		}
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil && filepath.IsAbs(candidate) {
			return path, true
		}
	}
	return "", false
}

// Command returns a command that sees only environ and is killed, with all that
// it started, when ctx ends.
func Command(ctx context.Context, program string, args []string, dir string, environ []string) (*exec.Cmd, *Complaint) {
	cmd, complaint := exec.CommandContext(ctx, program, args...), &Complaint{}
	cmd.Dir, cmd.Env, cmd.Stderr, cmd.WaitDelay = dir, append([]string{}, environ...), complaint, time.Second
	ownGroup(cmd)
	return cmd, complaint
}

// Complaint is the end of what a program wrote to standard error.
type Complaint struct {
	mu   sync.Mutex
	text string
}

func (c *Complaint) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.text = clip.Tail(c.text+string(p), 1000)
	return len(p), nil
}

func (c *Complaint) String() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return strings.TrimSpace(clip.Valid(c.text))
}
