package notes

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/testing/savedtest"
)

func TestKeysAreRefusedAndCodesAreNot(t *testing.T) {
	for text, refused := range map[string]bool{
		"my key is sk-" + strings.Repeat("a1", 12): true, "token: " + strings.Repeat("f0", 16): true, "postgres://me:hunter22@db/x": true,
		strings.Repeat("x", MaxBytes+1): true, " ": true,
		"the locker code is 4471": false, "the secret ingredient is cardamom": false, "commit " + strings.Repeat("f0", 20): false, "a\x00b\xff": false,
	} {
		if err := (&Note{Text: text}).Clean(); (err != nil) != refused {
			t.Errorf("%.40q: got %v", text, err)
		}
	}
}

func TestADateThatCannotBeStoredIsRefused(t *testing.T) {
	if (&Note{Text: "x", Expires: time.Date(10_000, 1, 1, 0, 0, 0, 0, time.UTC)}).Clean() == nil {
		t.Error("it was accepted")
	}
}

func TestAFileGivesBackItsNote(t *testing.T) {
	at := time.Date(2031, 5, 4, 8, 15, 30, 0, time.UTC)
	want := Note{
		Title: "茶: \"a\" #b", Text: "One.\n---\nTwo.", Importance: 3, Pinned: true, Created: at, Updated: at, Expires: at.AddDate(0, 0, 9),
		ID: "mem-1", Type: "personal", Category: "preference", Source: "manual",
	}
	path := filepath.Join(t.TempDir(), want.FileName([]string{"a_b.md"}))
	if err := os.WriteFile(path, []byte("\uFEFF"+strings.ReplaceAll(string(want.File()), "\n", "\r\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	if got, err := Read(path); got != want || err != nil || filepath.Base(path) != "a_b_2.md" {
		t.Errorf("%s gave %+v, %v", path, got, err)
	}
}

func TestAMalformedPlanIsRefusedWhole(t *testing.T) {
	known := []Numbered{{ID: 1}, {ID: 2}}
	for reply, ok := range map[string]bool{
		"```json\n" + `{"write":[{"text":"a","replaces":[1]}],"remove":[2]}` + "\n```": true, `{"write":[]}`: true,
		"Sure!": false, "{}": false, `{"write":[{"text":"a"},{"text":`: false, `{"remove":[3]}`: false,
		`{"write":[{"text":"a","replaces":[1]}],"remove":[1]}`: false, `{"write":[{"text":"","replaces":[1]}]}`: false,
	} {
		if _, err := ParsePlan(model.Response{Text: reply}, known); (err == nil) != ok {
			t.Errorf("%s: got %v", reply, err)
		}
	}
}

func TestANoteIsTheSameHoweverItIsSavedOrTyped(t *testing.T) {
	for _, content := range []string{
		"---\nname: Coffee\nimportance: 4\npinned: true\ncreated_at: 2031-05-04T00:00:00Z\n---\nLikes café.\n",
		"---\nName：“Coffee”\nImportance: \"４\"\nPinned: Yes\ncreatedAt: 2031/5/4\ndescription: Use when: thirsty\n---\nLikes café.",
		"```md\n---\nname: Coffee\nimportance: 4.0\npinned: 1\ncreated_at: 2031-05-04 08:00:00+08:00\n---\nLikes café.\n```",
	} {
		savedtest.CheckRead(t, "a.md", content, "Coffee 4 true 2031-05-04 00:00:00 +0000 UTC Likes café.", func(path string) (string, error) {
			n, err := Read(path)
			return fmt.Sprint(n.Title, " ", n.Importance, n.Pinned, n.Created, " ", n.Text), err
		})
	}
	if _, err := parse("a.md", "---\ncreated_at: 01/02/2031\n---\nx", time.Time{}); err == nil || !strings.Contains(err.Error(), "is not a date") {
		t.Errorf("got %v", err)
	}
}

func FuzzAFileGivesBackItsNote(f *testing.F) {
	f.Add("茶: \"a\" #b\u0085", "One.\n---\nTwo.\x7f")
	f.Add("", "```\n---\na: b\n---\n```")
	f.Fuzz(func(t *testing.T, title, text string) {
		at := time.Date(2031, 5, 4, 8, 15, 30, 0, time.UTC)
		n := Note{Title: title, Text: text, Created: at, Updated: at}
		if n.Clean() != nil {
			return
		}
		if got, err := parse("a.md", string(n.File()), time.Time{}); err != nil || got.Text != n.Text || got.Title != n.Name() || got.Created != at {
			t.Fatalf("got %+v, %v from\n%s", got, err, n.File())
		}
	})
}
