package pgtest

import (
	"os"
	"os/exec"
	"syscall"
)

// nobody runs the cluster when the tests run as root, which PostgreSQL refuses.
const nobody = 65534

func handOver(dir string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	return os.Chown(dir, nobody, nobody)
}

func dropRoot(cmd *exec.Cmd) {
	// The server must not outlive a test binary that times out.
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGQUIT}
	if os.Geteuid() == 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
}
