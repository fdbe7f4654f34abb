package gateway

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/rand"
	"crypto/sha256"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/gateway/internal/upkeep/backup"
	"github.com/ohmo-dev/ohmo/internal/testing/pgtest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
	"github.com/ohmo-dev/ohmo/migrations"
)

var storeRelease = flag.String("store-release", "", "add what this build stores to testdata/releases, under this `name`")

const releases = "testdata/releases"

// releasedChat has the name of the channel in what the releases stored.
type releasedChat struct{ directChat }

func (releasedChat) Name() string { return "telegram" }

// household is a gateway with an owner and a member. Its agent works in "/", so
// that what is stored names no temporary folder.
type household struct {
	fixture
	t        *testing.T
	chat     releasedChat
	receiver *receiver
	stop     func()
}

func newHousehold(t *testing.T, url string) *household {
	h := &household{fixture: newFixture(t, url), t: t, chat: releasedChat{directChat{make(chan channels.Receiver, 1), make(chan string, 100)}}}
	h.model.Script(func(r modeltest.Request) modeltest.Reply {
		_, wish, _ := strings.Cut(r.Last().Text, "please call ")
		if name, args, ok := strings.Cut(wish, " "); ok {
			return modeltest.Use(name, args)
		}
		return modeltest.Say("Done: " + r.LastText("tool"))
	})
	return h
}

func (h *household) open() {
	h.stop = h.start(h.t, timing{now: time.Now, approvalLifetime: 200 * 365 * 24 * time.Hour, drain: time.Second}, h.chat)
	h.receiver = (<-h.chat.listening).(*receiver)
}

// say sends a message, and reads the chat up to a reply that has want. "1001 in -7" is a sender in a group.
func (h *household) say(from, text, want string) {
	h.t.Helper()
	id := rand.Text()
	from, group, inGroup := strings.Cut(from, " in ")
	must(h.t, h.receiver.Message(h.t.Context(), channels.Message{
		In: channels.Address{Channel: "telegram", Chat: cmp.Or(group, from)}, Group: inGroup, ID: id, Key: id, From: channels.Sender{ID: from}, Text: text,
	}))
	var replies []string
	for !slices.ContainsFunc(replies, func(reply string) bool { return strings.Contains(reply, want) }) {
		select {
		case reply := <-h.chat.sent:
			replies = append(replies, reply)
		case <-time.After(time.Minute):
			h.t.Fatalf("%s got %q, want %q", text, replies, want)
		}
	}
}

// live fills the household, and leaves a prompt open.
func (h *household) live() {
	must(h.t, os.MkdirAll(h.workspace.Dir, 0o700), os.WriteFile(filepath.Join(h.workspace.Dir, "soul.md"), []byte("Be fond of otters.\n"), 0o600),
		h.workspace.Set(map[string]string{"channel_configs.telegram.allow_from": "2002", "working_dir": "/", "memory.extract": "false"}))
	h.open()
	h.say("1001", "We spoke of lighthouses.", "Done")
	h.say("1001", "/new", "")
	h.say("1001", "/memory add The spare key is in the blue tin.", "")
	h.say("2002", "/memory add 周五下午去看牙医", "")
	h.say("1001 in -7", "Name three films about trains.", "Done")
	h.say("2002 in -7", "I have seen the one in Siberia.", "Done")
	h.say("1001 in -7", "/memory add Film night is on Friday.", "")
	h.say("1001 in -7", `please call cron_create {"name": "popcorn", "schedule": "2199-01-01 09:00", "reminder": "Buy it."}`, "Done")
	h.say("2002", "/language zh", "")
	h.say("1001", `please call cron_create {"name": "far off", "schedule": "2199-01-01 09:00", "message": "Water the oak."}`, "/approve")
	h.say("1001", "/approve", "Done")
	h.say("1001", `please call bash {"command": "sleep 0"}`, "/approve")
	h.say("1001", "/approve always", "Done")
	h.say("1001", `please call bash {"command": "expr 6000 + 7"}`, "/approve")
	h.stop()
}

// checkKept finds all that live left, but for the prompt.
func (h *household) checkKept() {
	h.say("1001", "/memory search key", "blue tin")
	h.say("2002", "/memory search 牙医", "周五下午")
	h.say("2002", "/status", "模型")
	h.say("1001 in -7", "/cron", "popcorn")
	h.say("2002 in -7", "/memory search night", "on Friday")
	for from, own := range map[string]string{"1001 in -7": "about trains", "2002 in -7": "in Siberia"} {
		h.say(from, "Go on.", "Done")
		holds(h.t, h.model.Wait(len(h.model.Requests())).Body, own, "!blue tin")
	}
	h.say("1001", "/memory history user.md", "Lasting facts")
	h.say("1001", "/cron", "far off")
	h.say("1001", "/grants", "sleep")
	h.say("1001", "/resume", "lighthouses")
	h.say("1001", `please call memory_search {"query": "lighthouses"}`, "We spoke of")
	if r := h.model.Wait(len(h.model.Requests())); !r.Contains("otters") || !r.Contains("sleep 0") {
		h.t.Errorf("the persona or the history is missing from %s", r.Body)
	}
	log, err := h.receiver.gateway.db.Read(h.t.Context()).AuditLog(time.Unix(0, 0), "", 100)
	if must(h.t, err); !slices.ContainsFunc(log, func(a store.Audit) bool { return a.Event == store.WasGranted }) {
		h.t.Errorf("the audit log is %+v", log)
	}
}

const (
	selectColumns = `SELECT table_name, column_name, data_type FROM information_schema.columns WHERE table_schema = 'public'`
	// selectBrokenColumns gives the released columns that have gone or changed, and the new ones that the release's INSERT would lack.
	selectBrokenColumns = `SELECT array_agg(table_name || '.' || column_name) FROM ((TABLE released EXCEPT ` + selectColumns + `) UNION (` + selectColumns + `
		AND table_name IN (SELECT table_name FROM released) AND is_nullable = 'NO' AND column_default IS NULL EXCEPT TABLE released)) broken`
)

func TestWhatEachReleaseStoredOpensWhole(t *testing.T) {
	stored, err := filepath.Glob(releases + "/*/workspace")
	if must(t, err); len(stored) == 0 {
		t.Fatal("there is no release to open")
	}
	for _, files := range stored {
		release := filepath.Dir(files)
		goOn := func(h *household) {
			h.open()
			h.say("1001", "/approve", "Done: 6007")
			h.checkKept()
		}
		t.Run(filepath.Base(release)+"/sqlite", func(t *testing.T) {
			h := newHousehold(t, "")
			must(t, os.CopyFS(h.workspace.Dir, os.DirFS(files)), os.WriteFile(h.workspace.DatabasePath(), unpacked(t, release+"/ohmo.db.gz"), 0o600))
			goOn(h)
		})
		t.Run(filepath.Base(release)+"/postgres", func(t *testing.T) {
			url := pgtest.URL(t)
			h := newHousehold(t, url)
			conn, err := pgx.Connect(t.Context(), url)
			must(t, err)
			_, err = conn.Exec(t.Context(), string(unpacked(t, release+"/postgres.sql.gz")))
			must(t, err, os.CopyFS(h.workspace.Dir, os.DirFS(files)))
			_, err = conn.Exec(t.Context(), `CREATE TEMPORARY TABLE released AS `+selectColumns)
			must(t, err)
			goOn(h)
			var broken []string
			must(t, conn.QueryRow(t.Context(), selectBrokenColumns).Scan(&broken), conn.Close(t.Context()))
			if len(broken) > 0 {
				t.Errorf("a replica of that release would fail on these during an upgrade: %s", broken)
			}
		})
		t.Run(filepath.Base(release)+"/backup", func(t *testing.T) {
			h := newHousehold(t, "")
			b, err := backup.Open(release + "/backup.zip")
			must(t, err)
			_, err = b.Restore(t.Context(), backup.Destination{
				Workspace: h.workspace, Progress: func(string, int64, int64) {},
				Open: func(_, path string) (*store.DB, error) { return store.Open(t.Context(), sqliteAt(path)) },
			})
			must(t, err, b.Close())
			h.open()
			h.checkKept()
		})
		t.Run(filepath.Base(release)+"/migrations", func(t *testing.T) {
			sums, err := os.ReadFile(release + "/migrations.sha256")
			must(t, err)
			for line := range strings.Lines(string(sums)) {
				if !strings.Contains(migrationSums(t), line) {
					t.Errorf("a released migration has been edited; add a new one: %s", line)
				}
			}
		})
	}
}

func sqliteAt(path string) store.Options {
	return store.Options{SQLitePath: path, Now: time.Now, Log: slog.New(slog.DiscardHandler)}
}

func migrationSums(t *testing.T) (sums string) {
	names, err := fs.Glob(migrations.Files, "*/*.sql")
	for _, name := range names {
		text, readErr := migrations.Files.ReadFile(name)
		sums, err = sums+fmt.Sprintf("%x  %s\n", sha256.Sum256(bytes.ReplaceAll(text, []byte("\r"), nil)), name), cmp.Or(err, readErr)
	}
	must(t, err)
	return sums
}

func unpacked(t *testing.T, name string) []byte {
	packed, err := os.ReadFile(name)
	must(t, err)
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	must(t, err)
	data, err := io.ReadAll(reader)
	must(t, err)
	return data
}

func writePacked(t *testing.T, name string, data []byte) {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write(data)
	must(t, err, writer.Close(), os.WriteFile(name, packed.Bytes(), 0o644))
}

// TestStoreThisRelease is run once for a release that changes what is stored.
func TestStoreThisRelease(t *testing.T) {
	if *storeRelease == "" {
		t.Skip("-store-release is not given")
	}
	release, url := filepath.Join(releases, *storeRelease), pgtest.URL(t)
	must(t, os.MkdirAll(releases, 0o755), os.Mkdir(release, 0o755), os.WriteFile(release+"/migrations.sha256", []byte(migrationSums(t)), 0o644))

	newHousehold(t, url).live()
	dump, err := exec.Command("pg_dump", "--inserts", "--no-owner", url).Output()
	must(t, err)
	writePacked(t, release+"/postgres.sql.gz", regexp.MustCompile(`(?m)^(\\|--|SET transaction_timeout).*\n`).ReplaceAll(dump, nil))

	h := newHousehold(t, "")
	h.live()
	path := h.workspace.DatabasePath()
	_, err = backup.Write(t.Context(), release+"/backup.zip", backup.Options{Workspace: h.workspace, Database: sqliteAt(path), Progress: func(string, int64, int64) {}})
	database, readErr := os.ReadFile(path)
	must(t, err, readErr)
	for _, name := range []string{"ohmo.db", "ohmo.db.lock", "ohmo.db.opening", ".ohmo.db.used", "ohmo.db-shm", "ohmo.db-wal", "gateway.json.lock"} {
		must(t, os.RemoveAll(filepath.Join(h.workspace.Dir, name)))
	}
	writePacked(t, release+"/ohmo.db.gz", database)
	must(t, os.CopyFS(release+"/workspace", os.DirFS(h.workspace.Dir)))
}
