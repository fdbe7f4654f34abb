package gitindex

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func FuzzAnyIndexGivesOnlyNamesThatItHolds(f *testing.F) {
	f.Add("DIRC\x00\x00\x00\x02\x00\x00\x00\x01" + strings.Repeat("\x00", 61) + "\x01a\x00TREE")
	path := filepath.Join(f.TempDir(), "index")
	f.Fuzz(func(t *testing.T, index string) {
		if err := os.WriteFile(path, []byte(index), 0o600); err != nil {
			t.Fatal(err)
		}
		names, _ := Files(path)
		for _, name := range names {
			if !strings.Contains(index, name+"\x00") {
				t.Errorf("it has no %q", name)
			}
		}
	})
}
