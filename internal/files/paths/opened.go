package paths

import (
	"errors"
	"fmt"
	"os"
	"strings"
)

// ErrMoved means that a link has been put into a path since it was resolved.
var ErrMoved = errors.New("it has been replaced by a link")

// Pin checks that a file was opened through no link, since a command in the background can swap one
// in at any time. It returns a path that leads to that very file for as long as it is open.
// Only Linux can tell; elsewhere the file's own name is returned.
func Pin(file *os.File) (string, error) {
	conn, err := file.SyscallConn() // Unlike Fd, this leaves the file's mode alone.
	if err != nil {
		return "", err
	}
	var pinned string
	if err := conn.Control(func(fd uintptr) { pinned = fmt.Sprint("/proc/self/fd/", fd) }); err != nil {
		return "", err
	}
	switch actual, unknown := os.Readlink(pinned); {
	case unknown != nil:
		return file.Name(), nil //nolint:nilerr // there is no /proc to ask
	case !strings.EqualFold(strings.TrimSuffix(actual, " (deleted)"), file.Name()):
		return "", ErrMoved
	}
	return pinned, nil
}
