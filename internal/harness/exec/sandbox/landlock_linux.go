package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ohmo-dev/ohmo/harness"
)

// kernelLandlock is the kernel's version of Landlock.
type kernelLandlock int

// The versions that brought what is used here.
const (
	withTruncate = 3
	withScopes   = 6
	withSockets  = 9
)

const (
	readRights  = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR
	writeRights = unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE | unix.LANDLOCK_ACCESS_FS_REMOVE_DIR |
		unix.LANDLOCK_ACCESS_FS_REMOVE_FILE | unix.LANDLOCK_ACCESS_FS_MAKE_DIR |
		unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SOCK | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO |
		unix.LANDLOCK_ACCESS_FS_MAKE_SYM | unix.LANDLOCK_ACCESS_FS_REFER
	fileRights = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_WRITE_FILE |
		unix.LANDLOCK_ACCESS_FS_TRUNCATE | unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
)

var devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"}

func findLandlock([]string) (backend, error) {
	version, err := landlockVersion()
	if err != nil || version < withTruncate {
		return nil, errors.New("it needs Linux 6.2 or later, with Landlock turned on")
	}
	return kernelLandlock(version), nil
}

// Landlock's rules for the network name ports, and not hosts.
func (kernelLandlock) enforces(*job) harness.Enforcement { return harness.FoldersOnly }

func (k kernelLandlock) gaps(j *job) []string {
	gaps := []string{"Landlock leaves the names in hidden folders visible, and does not stop changes to a file's mode or times"}
	gaps = append(gaps, "under Landlock a permit can only turn the network on or off, and a member's command has none; install bubblewrap")
	if k < withSockets {
		gaps = append(gaps, "this kernel's Landlock cannot close local sockets, such as Docker's and the SSH agent's, except under a permit")
	}
	l := j.layout()
	for _, dir := range []string{resolve(j.workDir), j.tempDir()} {
		if l.at(dir) == writable && len(below(dir, l.lacking(writable))) > 0 {
			gaps = append(gaps, fmt.Sprintf("%s holds a protected path, so under Landlock no file can be added directly to it; install bubblewrap", dir))
		}
	}
	return gaps
}

func (k kernelLandlock) run(ctx context.Context, j *job) (string, error) {
	filter, err := socketFilter(j.online(), !j.isolated())
	if err == nil && j.online() {
		err = j.proxySecrets(ctx)
	}
	if err != nil {
		return "", err
	}
	l := j.layout()
	l.limit(hidden, "/dev")
	l.allow(readOnly, "/proc")
	l.allow(writable, devices...)
	if !j.confined() {
		l.allow(writable, "/dev/ptmx", "/dev/pts", "/dev/shm")
	}
	if j.temp == "" {
		k.moveTemp(j, l)
	}
	ruleset, err := k.ruleset(l)
	if err != nil {
		return "", fmt.Errorf("cannot set up Landlock: %w", err)
	}
	defer unix.Close(ruleset)

	// The command waits until the thread that started it has gone. Until then they
	// share a domain, in which it could read this process's memory.
	held, release, err := os.Pipe()
	if err != nil {
		return "", err
	}
	defer held.Close()
	defer release.Close()
	j.Files = []*os.File{held}
	j.Wrap = func(command []string) []string {
		return append([]string{"/bin/sh", "-c", `read go <&4 && exec "$@" 4<&-`, "sh"}, command...)
	}
	j.Start = func(cmd *exec.Cmd) error {
		err := startRestricted(cmd, ruleset, filter)
		if err == nil {
			_, _ = release.WriteString("\n") // We hold the other end, so it cannot fail.
		}
		return err
	}
	return j.Run(ctx)
}

// moveTemp points TMPDIR elsewhere if new files could not be used in the usual place.
func (k kernelLandlock) moveTemp(j *job, l *layout) {
	inTheWay := l.lacking(writable)
	if k >= withSockets {
		inTheWay = append(inTheWay, l.sockets...)
	}
	if len(below(j.tempDir(), inTheWay)) > 0 && j.makeTemp() == nil {
		l.allow(writable, j.temp)
	}
}

func (k kernelLandlock) ruleset(l *layout) (int, error) {
	config := unix.LandlockRulesetAttr{Handled_access_fs: readRights | writeRights | unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK}
	rules := slices.Concat(l.grants(readOnly, readRights, nil), l.grants(writable, writeRights, nil))
	if k >= withScopes {
		config.Scoped = unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET | unix.LANDLOCK_SCOPE_SIGNAL
	}
	if k >= withSockets {
		config.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
		rules = append(rules, l.grants(readOnly, unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX, l.sockets)...)
	}
	return newRuleset(config, rules)
}

// lacking lists the paths of the entries that have less access than a.
func (l *layout) lacking(a access) []string {
	return slices.DeleteFunc(l.paths(), func(path string) bool { return l.entries[path] >= a })
}

func below(dir string, paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return path == dir || !within(dir, path) })
}

// grants gives rights to all that has this access. Landlock has no denials, so in
// a folder with an exception below it, each other child is granted by itself.
func (l *layout) grants(a access, rights uint64, except []string) (rules []pathRule) {
	var grant func(path string, kind fs.FileMode, holes []string)
	grant = func(path string, kind fs.FileMode, holes []string) {
		if kind&fs.ModeSymlink != 0 || slices.Contains(holes, path) {
			return
		}
		given := rights
		if holes = below(path, holes); !kind.IsDir() {
			given &= fileRights
		} else if len(holes) > 0 {
			given &= unix.LANDLOCK_ACCESS_FS_READ_DIR
			children, _ := os.ReadDir(path)
			for _, child := range children {
				grant(filepath.Join(path, child.Name()), child.Type(), holes)
			}
		}
		if given != 0 {
			rules = append(rules, pathRule{path, given})
		}
	}
	holes := append(l.lacking(a), except...)
	for path, has := range l.entries {
		if info, err := os.Lstat(path); err == nil && has >= a {
			grant(path, info.Mode(), holes)
		}
	}
	return rules
}

// startRestricted starts cmd from a thread that is restricted and then ends, so
// that no helper program is needed and the rest of this process stays free.
func startRestricted(cmd *exec.Cmd, ruleset int, filter []unix.SockFilter) error {
	var thread int
	started := make(chan error)
	go func() {
		runtime.LockOSThread() // A thread that stays locked ends with its goroutine.
		if unix.Gettid() == os.Getpid() {
			// The main thread never ends. While it is held, the next try gets another.
			defer runtime.UnlockOSThread()
			started <- startRestricted(cmd, ruleset, filter)
			return
		}
		thread = unix.Gettid()
		err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
		if err == nil {
			// Root's capabilities reach past Landlock, into other processes' environments.
			var none [2]unix.CapUserData
			err = unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0])
		}
		if err == nil {
			err = restrictThread(ruleset)
		}
		if err == nil && filter != nil {
			err = filterThread(filter)
		}
		if err == nil {
			err = cmd.Start()
		}
		started <- err
	}()
	err := <-started
	for thread != 0 && unix.Tgkill(os.Getpid(), thread, 0) == nil {
		time.Sleep(100 * time.Microsecond)
	}
	return err
}
