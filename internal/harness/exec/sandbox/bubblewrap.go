package sandbox

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/netns"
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
	return once(path, func() error { return try(environ, nil, append([]string{path}, args...)) })
}

func once(path string, check func() error) error {
	first, _ := probes.LoadOrStore(path, sync.OnceValue(check))
	return first.(func() error)()
}

func try(environ []string, files []*os.File, command []string) error {
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Env, cmd.Dir, cmd.WaitDelay, cmd.ExtraFiles = append([]string{}, environ...), "/", time.Second, append([]*os.File{nil}, files...)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s (%w)", strings.TrimSpace(string(output)), err)
	}
	return nil
}

// trial has what containers and security modules often refuse.
var trial = slices.Concat(isolation, []string{"--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--perms", "0000", "--tmpfs", "/tmp", "/bin/sh", "-c", ":"})

func findBubblewrap(environ []string) (backend, error) {
	path := process.Find(environ, "bwrap")
	if path == "" {
		return nil, errNotInstalled
	}
	return bubblewrap(path), probe(environ, path, append([]string{"--unshare-net"}, trial...)...)
}

// probeNetworks checks that commands can join a private network.
func (b bubblewrap) probeNetworks(environ []string) error {
	nsenter := process.Find(environ, "nsenter")
	if nsenter == "" {
		return errors.New("nsenter, of util-linux, is not on PATH")
	}
	return once(nsenter, func() error {
		namespace, err := netns.New(string(b), nsenter)
		if err != nil {
			return err
		}
		defer namespace.Close()
		enter, files := namespace.Enter()
		return try(environ, files, slices.Concat(enter, []string{string(b)}, trial))
	})
}

func (b bubblewrap) enforces(j *job) harness.Enforcement {
	if b.probeNetworks(j.own) != nil {
		return harness.FoldersOnly
	}
	return harness.FoldersAndHosts
}

func (b bubblewrap) gaps(j *job) []string {
	if err := b.probeNetworks(j.own); err != nil {
		return []string{fmt.Sprintf("a permit can only turn the network on or off, and a member's command has none: %v", err)}
	}
	return nil
}

func (b bubblewrap) run(ctx context.Context, j *job) (string, error) {
	var enter, options []string
	var err error
	switch {
	case j.isolated() && b.enforces(j) == harness.FoldersAndHosts:
		enter, err = j.joinNetwork(ctx, string(b))
	case j.online():
		err = j.proxySecrets(ctx)
	default:
		options = []string{"--unshare-net"}
	}
	if err != nil {
		return "", err
	}
	l := j.layout()
	j.hideSSHIncludes(l)
	if j.isolated() {
		l.sockets = append(l.sockets, boundSockets(l)...)
	}
	if j.temp != "" {
		j.setenv("/tmp", "TMPDIR")
		j.makeMountPoints()
	}
	args := slices.Concat(enter, []string{string(b)}, isolation, options, mountArguments(l.mounts(), j.temp), []string{"--chdir", j.Dir, "--"})
	if enter != nil {
		args = append(args, "/bin/sh", "-c", `exec "$@" 4<&- 5<&-`, "sh")
	}
	j.Wrap = func(command []string) []string { return slices.Concat(args, command) }
	return j.Run(ctx)
}

// mountArguments puts temp, if given, in the place of each temporary folder that is hidden.
func mountArguments(m *layout, temp string) []string {
	var replaced []string
	for _, dir := range []string{"/tmp", "/var/tmp"} {
		if temp != "" && m.at(dir) == hidden && (dir == "/tmp" || m.at("/var") > hidden && exists(dir) && resolve(dir) == dir) {
			replaced = append(replaced, dir)
		}
	}
	var args, last []string
	paths := m.paths()
	for _, path := range paths {
		switch a := m.entries[path]; {
		case slices.Contains(replaced, path):
		case a == writable:
			args = append(args, "--bind-try", path, path)
		case a == readOnly:
			args = append(args, "--ro-bind-try", path, path)
		case !isDir(path):
			// Devices do not work on such a mount, so opening it is refused.
			args = append(args, "--ro-bind", "/dev/null", path)
		default:
			below := func(other string) bool { return other != path && within(path, other) }
			// Programs look in /run for what may not be there, and expect no refusal.
			if path != "/run" && !slices.ContainsFunc(paths, below) && !slices.ContainsFunc(slices.Collect(maps.Keys(m.links)), below) {
				args = append(args, "--perms", "0000")
			}
			if last = append(last, "--remount-ro", path); path != "/" {
				args = append(args, "--tmpfs", path)
			}
		}
		if path == "/" {
			args = append(args, "--dev", "/dev", "--proc", "/proc")
			for _, dir := range replaced {
				args = append(args, "--bind", temp, dir)
			}
		}
	}
	for path, target := range m.links {
		args = append(args, "--symlink", target, path)
	}
	return append(args, last...)
}
