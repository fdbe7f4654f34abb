package sandbox

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// sockets lists those of the usual services that would act for a command outside the sandbox.
func (j *job) sockets() []string {
	user := cmp.Or(j.getenv("XDG_RUNTIME_DIR"), fmt.Sprintf("/run/user/%d", os.Getuid()))
	sockets := []string{
		"/run/docker.sock", "/run/containerd", "/run/podman", "/run/systemd/private", "/run/screen", fmt.Sprintf("/tmp/tmux-%d", os.Getuid()),
		user + "/docker.sock", user + "/podman", user + "/systemd",
	}
	if os.Getuid() == 0 {
		sockets = append(sockets, "/run/dbus") // It lets root start services.
	}
	return append(sockets, j.keySockets(user)...)
}

// boundSockets lists the socket files in a layout at which programs on this machine's network
// listen now. Neither a private network nor a read-only mount keeps a command from them.
func boundSockets(l *layout) []string {
	table, _ := os.ReadFile("/proc/net/unix")
	var paths []string
	for line := range strings.Lines(string(table)) {
		if _, path, ok := strings.Cut(strings.TrimSuffix(line, "\n"), " /"); ok {
			paths = append(paths, "/"+path)
		}
	}
	slices.Sort(paths)
	paths = slices.Compact(paths)
	for i, path := range paths {
		paths[i] = resolve(path)
	}
	return slices.DeleteFunc(paths, func(path string) bool {
		info, err := os.Lstat(path)
		return err != nil || info.Mode()&fs.ModeSocket == 0 || l.at(path) == hidden
	})
}
