package gateway

import (
	"archive/zip"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/gateway/internal/upkeep/backup"
	"github.com/ohmo-dev/ohmo/internal/testing/pgtest"
)

func (f fixture) backups(t *testing.T, pattern string) []string {
	found, err := filepath.Glob(filepath.Join(backup.Folder(f.workspace), pattern))
	must(t, err)
	return found
}

func TestAGatewayBacksUpUnaskedWithoutItsLargeFolders(t *testing.T) {
	onBoth(t, func(t *testing.T, _ fixture) {
		h := newHousehold(t, os.Getenv("OHMO_DATABASE_URL"))
		h.open()
		h.say("1001", "/memory add The spare key is in the blue tin.", "#1")
		h.stop()
		must(t, os.WriteFile(filepath.Join(h.workspace.Dir, "work", "film.mkv"), nil, 0o600))
		stop := h.start(t, timing{now: time.Now, drain: time.Second, firstBackup: time.Nanosecond}, h.chat)
		<-h.chat.listening
		for deadline := time.Now().Add(time.Minute); len(h.backups(t, "daily-*.zip")) == 0; time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatal("no backup was made")
			}
		}
		stop()
		archive, err := zip.OpenReader(h.backups(t, "daily-*.zip")[0])
		must(t, err)
		defer archive.Close()
		for name, want := range map[string]bool{"ohmo.db": true, "workspace/soul.md": true, "workspace/work/film.mkv": false} {
			if _, err := fs.Stat(archive, name); (err == nil) != want {
				t.Errorf("%s: %v", name, err)
			}
		}
	})
}

func TestDailyBackupsFollowUseAndDamageDisplacesNone(t *testing.T) {
	h := newHousehold(t, "")
	h.open()
	h.say("1001", "/memory add The spare key is in the blue tin.", "#1")
	h.stop()
	now, options := time.Now(), sqliteAt(h.workspace.DatabasePath())
	options.Now = func() time.Time { return now }
	automatic := backup.NewAutomatic(h.workspace, options, 3)
	db, err := store.Open(t.Context(), automatic.Database())
	must(t, err)
	defer db.Close()
	daily := func(after time.Duration, used bool) (bool, error) {
		if now = now.Add(after); used {
			must(t, db.Update(t.Context(), func(tx *store.Tx) error {
				_, _, err := tx.AddOutboxMessage(store.OutboxMessage{Target: store.Target{To: channels.Address{Channel: "test", Chat: "1"}}}, "")
				return err
			}))
		}
		return automatic.Daily(t.Context(), db)
	}
	const day = 24 * time.Hour
	for i, step := range []struct {
		after      time.Duration
		used, made bool
	}{{0, false, true}, {2 * day, false, false}, {0, true, true}, {day - time.Hour, true, false}, {time.Hour, false, true}, {day, true, true}} {
		if made, err := daily(step.after, step.used); err != nil || made != step.made {
			t.Errorf("step %d: made = %t: %v", i, made, err)
		}
	}
	kept := h.backups(t, "daily-*")
	if len(kept) != 3 {
		t.Errorf("kept %q, want three", kept)
	}

	// The second page belongs to a table that a running gateway does not read.
	file, err := os.OpenFile(options.SQLitePath, os.O_WRONLY, 0)
	must(t, err)
	defer file.Close()
	_, err = file.WriteAt(make([]byte, 4096), 4096)
	must(t, err)
	if _, err := daily(day, true); !errors.Is(err, store.ErrDamaged) || !errors.Is(db.Ping(t.Context()), store.ErrDamaged) {
		t.Errorf("the backup gave %v, and a ping %v", err, db.Ping(t.Context()))
	}
	if left := h.backups(t, "daily-*"); len(left) != 3 || left[0] != kept[0] {
		t.Errorf("%q are left of %q", left, kept)
	}
}

func TestADatabaseIsBackedUpBeforeItIsMigrated(t *testing.T) {
	const release = releases + "/0.2"
	for _, kind := range []string{"sqlite", "postgres"} {
		t.Run(kind, func(t *testing.T) {
			var url string
			if kind == "postgres" {
				url = pgtest.URL(t)
			}
			h := newHousehold(t, url)
			must(t, os.CopyFS(h.workspace.Dir, os.DirFS(release+"/workspace")))
			if url == "" {
				must(t, os.WriteFile(h.workspace.DatabasePath(), unpacked(t, release+"/ohmo.db.gz"), 0o600))
			} else {
				conn, err := pgx.Connect(t.Context(), url)
				must(t, err)
				_, err = conn.Exec(t.Context(), string(unpacked(t, release+"/postgres.sql.gz")))
				must(t, err, conn.Close(t.Context()))
			}
			for range 2 {
				h.open()
				h.stop()
			}
			made := h.backups(t, "before-upgrade-*.zip")
			if len(made) != 1 {
				t.Fatalf("two starts made %q", made)
			}
			b, err := backup.Open(made[0])
			must(t, err)
			h = newHousehold(t, "")
			_, err = b.Restore(t.Context(), backup.Destination{
				Workspace: h.workspace, Progress: func(string, int64, int64) {},
				Open: func(_, path string) (*store.DB, error) { return store.Open(t.Context(), sqliteAt(path)) },
			})
			must(t, err, b.Close())
			h.open()
			h.checkKept()
		})
	}
}
