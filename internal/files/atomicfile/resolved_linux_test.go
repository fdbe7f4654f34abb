package atomicfile_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/files/atomicfile"
	"github.com/ohmo-dev/ohmo/internal/files/paths"
)

func TestSaveResolvedWritesThroughNoLink(t *testing.T) {
	inside, outside := t.TempDir(), t.TempDir()
	if err := errors.Join(os.Symlink(outside, filepath.Join(inside, "folder")), os.Symlink(filepath.Join(outside, "a"), filepath.Join(inside, "file"))); err != nil {
		t.Fatal(err)
	}
	if err := atomicfile.SaveResolved(filepath.Join(inside, "folder", "a"), []byte("new"), 0o600); !errors.Is(err, paths.ErrMoved) {
		t.Errorf("a linked folder gives %v", err)
	}
	if err := atomicfile.SaveResolved(filepath.Join(inside, "file"), []byte("new"), 0o600); err != nil {
		t.Error(err)
	}
	if written, _ := os.ReadDir(outside); len(written) > 0 {
		t.Errorf("%v was written outside", written)
	}
}
