package atomicfile_test

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/files/atomicfile"
)

func TestSaveKeepsTheModeTheOwnerAndTheAttributes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a")
	if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Chmod(path, 0o767)); err != nil {
		t.Fatal(err)
	}
	// Only root may give a file away, and not every file system has attributes.
	given, tagged := os.Chown(path, 1234, 5678) == nil, syscall.Setxattr(path, "user.tag", []byte("red"), 0) == nil
	err := atomicfile.Save(path, []byte("new"), 0o600)
	var stat syscall.Stat_t
	if err = errors.Join(err, syscall.Stat(path, &stat)); err != nil {
		t.Fatal(err)
	}
	if stat.Mode&0o7777 != 0o767 || stat.Size != 3 || given && (stat.Uid != 1234 || stat.Gid != 5678) {
		t.Errorf("mode %o, size %d, owner %d:%d", stat.Mode, stat.Size, stat.Uid, stat.Gid)
	}
	tag := make([]byte, 3)
	if _, err := syscall.Getxattr(path, "user.tag", tag); tagged && string(tag) != "red" {
		t.Errorf("the attribute is %q: %v", tag, err)
	}
}
