package snapshot

import (
	"io/fs"
	"syscall"
)

func stampOf(info fs.FileInfo) stamp {
	sys := info.Sys().(*syscall.Stat_t)
	return stamp{Size: info.Size(), Modified: info.ModTime().UnixNano(), Changed: sys.Ctimespec.Nano(), Inode: sys.Ino, User: int(sys.Uid), Group: int(sys.Gid)}
}
