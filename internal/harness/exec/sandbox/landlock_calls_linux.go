package sandbox

import (
	"errors"
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Landlock's three system calls are made directly. go-landlock links C code
// wherever a compiler is installed, to restrict every thread, and we restrict one.

type pathRule struct {
	path   string
	rights uint64
}

func landlockVersion() (int, error) {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	return int(version), errorOf(errno)
}

// newRuleset returns a descriptor, which the caller closes.
func newRuleset(handled unix.LandlockRulesetAttr, rules []pathRule) (int, error) {
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&handled)), unsafe.Sizeof(handled), 0)
	if errno != 0 {
		return 0, errno
	}
	for _, rule := range rules {
		// A path that has gone since it was listed needs no rights.
		if err := rule.addTo(ruleset); err != nil && !errors.Is(err, unix.ENOENT) {
			return 0, errors.Join(fmt.Errorf("%s: %w", rule.path, err), unix.Close(int(ruleset)))
		}
	}
	return int(ruleset), nil
}

func (r pathRule) addTo(ruleset uintptr) error {
	fd, err := unix.Open(r.path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	beneath := unix.LandlockPathBeneathAttr{Allowed_access: r.rights, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&beneath)), 0, 0, 0)
	return errorOf(errno)
}

func restrictThread(ruleset int) error {
	_, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, uintptr(ruleset), 0, 0)
	return errorOf(errno)
}

func errorOf(errno unix.Errno) error {
	if errno != 0 {
		return errno
	}
	return nil
}
