package sandbox

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ohmo-dev/ohmo/internal/harness/exec/process"
)

// bubblewrap is the path of bwrap.
type bubblewrap string

// The shell stays in our process group, with the first process of its namespace,
// so that killing the group ends everything. Root could undo mounts with its capabilities.
var isolation = []string{"--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL"}

// probes holds a func() error for each program's path.
var probes sync.Map

// probe runs a program once in this process's life, to see whether it works here.
func probe(environ []string, path string, args ...string) error {
	once, _ := probes.LoadOrStore(path, sync.OnceValue(func() error {
		ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
		defer cancel()
		cmd := exec.CommandContext(ctx, path, args...)
		cmd.Env, cmd.Dir, cmd.WaitDelay = append([]string{}, environ...), "/", time.Second
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%s (%w)", strings.TrimSpace(string(output)), err)
		}
		return nil
	}))
	return once.(func() error)()
}

func findBubblewrap(environ []string) (backend, error) {
	path := process.Find(environ, "bwrap")
	if path == "" {
		return nil, errNotInstalled
	}
	// Containers and security modules often refuse one of these.
	return bubblewrap(path), probe(environ, path, slices.Concat(isolation,
		[]string{"--unshare-net", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--perms", "0000", "--tmpfs", "/tmp", "/bin/sh", "-c", ":"})...)
}

func (bubblewrap) gaps(*job) []string { return nil }

func (b bubblewrap) run(ctx context.Context, j *job) (string, error) {
	l := j.layout()
	if included := "/etc/ssh/ssh_config.d"; j.credentials && os.Getuid() != 0 && exists(included) {
		// Root's files seem to be nobody's in a user namespace, and ssh then refuses to start.
		l.limit(hidden, included)
	}
	args := slices.Concat([]string{string(b)}, isolation, mountArguments(l.mounts(), j.confined()), []string{"--chdir", j.Dir})
	if !j.online() {
		args = append(args, "--unshare-net")
	}
	if j.confined() {
		args = append(args, "--setenv", "HOME", j.confinedHome(), "--unsetenv", "TMPDIR")
	}
	j.Wrap = func(command []string) []string { return slices.Concat(args, []string{"--"}, command) }
	return j.Run(ctx)
}

func mountArguments(m *layout, ownTemp bool) []string {
	var args, last []string
	paths := m.paths()
	for _, path := range paths {
		switch a := m.entries[path]; {
		case a == writable:
			args = append(args, "--bind-try", path, path)
		case a == readOnly:
			args = append(args, "--ro-bind-try", path, path)
		case !isDir(path):
			// Devices do not work on such a mount, so opening it is refused.
			args = append(args, "--ro-bind", "/dev/null", path)
		default:
			below := func(other string) bool { return other != path && within(path, other) }
			if !slices.ContainsFunc(paths, below) && !slices.ContainsFunc(slices.Collect(maps.Keys(m.links)), below) {
				args = append(args, "--perms", "0000")
			}
			if last = append(last, "--remount-ro", path); path != "/" {
				args = append(args, "--tmpfs", path)
			}
		}
		if path == "/" {
			if args = append(args, "--dev", "/dev", "--proc", "/proc"); ownTemp {
				args = append(args, "--tmpfs", "/tmp")
			}
		}
	}
	for path, target := range m.links {
		args = append(args, "--symlink", target, path)
	}
	return append(args, last...)
}
