//go:build linux || darwin

package atomicfile

import (
	"io/fs"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// maxAttributeBytes is Linux's limit on the list of a file's attributes, and on each value.
const maxAttributeBytes = 64 << 10

// copyAttributes gives a new file the owner, group and extended attributes (which
// hold access lists and tags) of the one at path, as far as this user may set them.
func copyAttributes(to *os.File, path string, info fs.FileInfo) {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok && to.Chown(int(stat.Uid), int(stat.Gid)) != nil {
		_ = to.Chown(-1, int(stat.Gid))
	}
	buffer := make([]byte, maxAttributeBytes)
	size, err := unix.Listxattr(path, buffer)
	if err != nil {
		return
	}
	for name := range strings.SplitSeq(string(buffer[:size]), "\x00") {
		if size, err := unix.Getxattr(path, name, buffer); err == nil {
			_ = unix.Setxattr(to.Name(), name, buffer[:size], 0)
		}
	}
}
