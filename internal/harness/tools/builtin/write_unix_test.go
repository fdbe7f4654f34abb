//go:build unix

package builtin_test

import (
	"fmt"
	"os"
	"syscall"
	"testing"
)

// It must not run in parallel, since the umask is the whole process's.
func TestANewFileFollowsTheUmask(t *testing.T) {
	p := newPlace(t, nil)
	defer syscall.Umask(syscall.Umask(0))
	for umask, want := range map[int]os.FileMode{0o077: 0o600, 0o022: 0o644, 0o002: 0o664} {
		syscall.Umask(umask)
		name := fmt.Sprint(umask)
		p.want("write_file", args{"path": name, "content": ""}, "Wrote 0 bytes to "+name+".")
		info, err := os.Stat(p.path(name))
		must(t, err)
		if info.Mode() != want {
			t.Errorf("under umask %03o the mode is %v, want %v", umask, info.Mode(), want)
		}
	}
}
