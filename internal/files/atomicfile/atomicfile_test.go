//go:build unix

package atomicfile_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/files/atomicfile"
)

func TestWriteGoesThroughALinkAndSetsTheMode(t *testing.T) {
	dir := t.TempDir()
	link, target := filepath.Join(dir, "link"), filepath.Join(dir, "target")
	if err := os.Symlink("target", link); err != nil {
		t.Fatal(err)
	}
	for _, content := range []string{"the target is new", "the target exists"} {
		if err := atomicfile.Write(link, []byte(content), 0o640); err != nil {
			t.Fatal(err)
		}
		if got, _ := os.ReadFile(target); string(got) != content {
			t.Errorf("target holds %q, want %q", got, content)
		}
	}
	if _, err := os.Readlink(link); err != nil {
		t.Errorf("the link was replaced: %v", err)
	}
	if info, _ := os.Stat(target); info.Mode() != 0o640 {
		t.Errorf("mode = %v", info.Mode())
	}
}

func TestAFailedWriteLeavesNothingBehind(t *testing.T) {
	dir := t.TempDir()
	folder, loop := filepath.Join(dir, "folder"), filepath.Join(dir, "loop")
	if err := os.Mkdir(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink("loop", loop); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{folder, loop} {
		if atomicfile.Write(path, nil, 0o600) == nil {
			t.Errorf("writing %s succeeded", path)
		}
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 2 {
		t.Errorf("the folder holds %v", entries)
	}
}
