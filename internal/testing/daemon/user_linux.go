package daemon

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// nobody runs the servers when the tests run as root, so that they run the same way for everyone.
const nobody = 65534

// UID is the user that servers run as.
func UID() int {
	if os.Geteuid() == 0 {
		return nobody
	}
	return os.Geteuid()
}

// HandOver gives a folder, with all in it, to that user.
func HandOver(dir string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	return filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return os.Lchown(path, nobody, nobody)
	})
}

func dropRoot(cmd *exec.Cmd, dir string, keep bool) error {
	// The server must not outlive a test binary that times out.
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	if keep {
		return nil
	}
	if os.Geteuid() == 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return HandOver(dir)
}
