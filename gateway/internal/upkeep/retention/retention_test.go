package retention

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/internal/config"
)

func TestOnlyOurOwnOldFilesGo(t *testing.T) {
	w, now := config.Workspace{Dir: t.TempDir()}, time.Date(2026, 1, 12, 9, 0, 0, 0, time.UTC)
	const day = 24 * time.Hour
	files := []struct {
		name string
		age  time.Duration
		goes bool
	}{
		{"attachments/telegram/2026-01-01-7/a.png", 11 * day, true},
		{"attachments/telegram/2026-01-02-8/b.png", 9 * day, false},
		{"attachments/telegram/2026-01-11-9/unpacked/old.txt", 999 * day, false},
		{"attachments/telegram/mine.txt", 99 * day, false},
		{"artifacts/4/output.log", 3 * day, true},
		{"logs/gateway.log.20260101-000000", 99 * day, false},
		{"work/precious/2026-01-01-7/c.txt", 99 * day, false},
	}
	for _, f := range files {
		name := filepath.Join(w.Dir, f.name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, nil, 0o600), os.Chtimes(name, now, now.Add(-f.age))); err != nil {
			t.Fatal(err)
		}
	}
	link := filepath.Join(w.Dir, "people/p/work/attachments")
	if err := cmp.Or(os.MkdirAll(filepath.Dir(link), 0o700), os.Symlink("../../../work", link)); err != nil {
		t.Fatal(err)
	}
	if err := pruneFiles(w, config.Retention{Attachments: 10 * day, Artifacts: 2 * day}, now); err != nil {
		t.Fatal(err)
	}
	for _, f := range files {
		if _, err := os.Stat(filepath.Join(w.Dir, f.name)); (err != nil) != f.goes {
			t.Errorf("%s: %v", f.name, err)
		}
	}
}

func TestAttachmentsAreKeptByDefault(t *testing.T) {
	w := config.Workspace{Dir: t.TempDir()}
	config, err := w.Config()
	name := filepath.Join(w.Dir, "attachments/telegram/2026-01-01-7/passport.png")
	if err := cmp.Or(err, os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	err = pruneFiles(w, config.Retention, time.Now().AddDate(50, 0, 0))
	if _, gone := os.Stat(name); err != nil || gone != nil {
		t.Errorf("after 50 years: %v, %v", err, gone)
	}
}

func TestALongLogIsSetAsideWhole(t *testing.T) {
	name, now := filepath.Join(t.TempDir(), "gateway.log"), time.Unix(0, 0)
	if err := cmp.Or(os.WriteFile(name, make([]byte, maxLogBytes+1), 0o600), SetLogAside(name, now)); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]int{name: 0, name + ".19700101-000000": maxLogBytes + 1} {
		if text, err := os.ReadFile(name); err != nil || len(text) != want {
			t.Errorf("%s has %d bytes, want %d: %v", name, len(text), want, err)
		}
	}
}
