package notes

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/harness/model"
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
