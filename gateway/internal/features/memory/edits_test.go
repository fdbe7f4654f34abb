package memory

import (
	"cmp"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/gateway/internal/people"
	"github.com/ohmo-dev/ohmo/gateway/internal/store"
	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/memory/notes"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/redact"
)

// ownerMemory is the owner's memory in a new workspace.
type ownerMemory struct {
	*testing.T
	keeper *Service
	writes int
}

func newOwnerMemory(t *testing.T) *ownerMemory {
	o, w := &ownerMemory{T: t}, config.Workspace{Dir: t.TempDir()}
	config, err := w.Config()
	o.must(err)
	db, err := store.Open(t.Context(), store.Options{SQLitePath: w.DatabasePath(), Now: time.Now, Log: slog.New(slog.DiscardHandler)})
	o.must(err)
	t.Cleanup(func() { o.must(db.Close()) })
	o.keeper = &Service{DB: db, Workspace: w, People: people.Directory{Config: config}, Secrets: &redact.Secrets{}}
	return o
}

func (o *ownerMemory) must(err error) {
	o.Helper()
	if err != nil {
		o.Fatal(err)
	}
}

func (o *ownerMemory) use(do func(Memory) error) {
	o.Helper()
	o.must(o.keeper.DB.Update(o.Context(), func(tx *store.Tx) error {
		m := o.keeper.Of(tx, store.Person{ID: "owner", Owner: true})
		return cmp.Or(m.Refresh(), do(m))
	}))
}

func (o *ownerMemory) order(line string) {
	o.Helper()
	name, args, _ := strings.Cut(line, " ")
	for _, order := range Subcommands(lang.English) {
		if order.Name() == name {
			o.use(func(m Memory) error {
				_, err := order.Run(m, args)
				return err
			})
		}
	}
}

func (o *ownerMemory) modelSaves(note notes.Note, replaces int64) {
	o.Helper()
	o.use(func(m Memory) error {
		m.Batch = TurnBatch(1, 1)
		_, err := m.Save(note, replaces)
		return err
	})
}

func (o *ownerMemory) path(name string) string {
	return filepath.Join(o.keeper.Workspace.Dir, "memory", name)
}

// write gives each version of a file a time of its own, however coarse the clock is.
func (o *ownerMemory) write(name, content string) {
	o.writes++
	at := time.Now().Add(time.Duration(o.writes-100) * time.Minute)
	o.must(cmp.Or(os.MkdirAll(o.path(""), 0o700), os.WriteFile(o.path(name), []byte(content), 0o600), os.Chtimes(o.path(name), at, at)))
}

func (o *ownerMemory) holds(want ...string) {
	o.Helper()
	var got []string
	o.use(func(m Memory) error {
		live, err := m.Live()
		for _, n := range live {
			text := n.Full()
			if n.Pinned {
				text += " (pinned)"
			}
			if !n.Expires.IsZero() {
				text += " (expires)"
			}
			got = append(got, text)
		}
		return err
	})
	if strings.Join(got, "\n") != strings.Join(want, "\n") {
		o.Errorf("the notes are %q, want %q", got, want)
	}
}

func TestNotesMergeOnlyIfTitleAndTextAgree(t *testing.T) {
	o := newOwnerMemory(t)
	o.order("add Bike lock :: 4821")
	o.order("add Gym locker :: 4821")
	o.order("add gym LOCKER :: 4821")
	o.holds("Bike lock: 4821", "gym LOCKER: 4821")
	o.modelSaves(notes.Note{Text: "4821", Expires: time.Now().AddDate(0, 0, 1)}, 0)
	o.holds("Bike lock: 4821", "gym LOCKER: 4821")
}

func TestEditingANoteToAnothersTextKeepsBoth(t *testing.T) {
	o := newOwnerMemory(t)
	o.order("add Likes tea")
	o.order("add Likes coffee")
	o.order("pin 2")
	o.order("edit 2 Likes tea")
	o.holds("Likes tea", "Likes tea (pinned)")
}

func TestAnEditOfAFilesNoteIsWrittenToTheFile(t *testing.T) {
	o := newOwnerMemory(t)
	o.write("kiln.md", "---\r\nname: Kiln\r\ntags: [mine]\r\n---\r\nThursdays\r\n")
	o.order("edit 1 Mondays")
	o.order("pin 1")
	content, err := os.ReadFile(o.path("kiln.md"))
	if want := "---\r\nname: Kiln\r\ntags: [mine]\r\n---\r\nMondays\r\n"; err != nil || string(content) != want {
		t.Errorf("the file is %q, want %q: %v", content, want, err)
	}
	o.write("kiln.md", string(content)+"at nine")
	o.holds("Kiln: Mondays\nat nine (pinned)")
	o.must(os.Remove(o.path("kiln.md")))
	o.holds()
}

func TestAFilesChangeKeepsTheEditsThatItLacks(t *testing.T) {
	o := newOwnerMemory(t)
	o.write("kiln.md", "Thursdays")
	o.modelSaves(notes.Note{Title: "Firing", Text: "Mondays"}, 1)
	o.write("kiln.md", "---\npinned: true\n---\nThursdays")
	o.holds("Firing: Mondays (pinned)")
	o.write("kiln.md", "Thursdays at nine")
	o.holds("Firing: Mondays (pinned)", "kiln: Thursdays at nine")
	o.modelSaves(notes.Note{Text: "Fires at ten"}, 2)
	o.must(os.Remove(o.path("kiln.md")))
	o.holds("Firing: Mondays (pinned)", "Fires at ten")
}

func TestFilesWithOneTextEachHaveANote(t *testing.T) {
	o := newOwnerMemory(t)
	o.write("a.md", "a and b agree")
	o.write("b.md", "a and b agree")
	o.holds("a and b agree", "a and b agree")
	o.must(os.Remove(o.path("a.md")))
	o.holds("a and b agree")
}
