package projectmemory

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/memory/notes"
)

func with(t *testing.T, texts ...string) *Memory {
	t.Helper()
	m := Open(t.TempDir(), t.TempDir())
	for _, text := range texts {
		if _, err := m.Add(notes.Note{Text: text}); err != nil {
			t.Fatal(err)
		}
	}
	return m
}

func holds(t *testing.T, m *Memory, want string) {
	t.Helper()
	var texts []string
	entries, problems := m.Entries()
	for _, e := range entries {
		texts = append(texts, e.Text)
	}
	if got, index := strings.Join(texts, "|"), m.Index(200, 25_000); got != want || problems != nil || strings.Count(index, "](") != len(texts) {
		t.Errorf("it holds %q, want %q; problems %q, index %q", got, want, problems, index)
	}
}

func replying(text string) Ask {
	return func(context.Context, model.Request) (model.Response, error) { return model.Response{Text: text}, nil }
}

func TestDuplicatesMergeAndSearchFindsBothLanguages(t *testing.T) {
	m := with(t, "Deploys need approval.", "deploys need approval", "测试用 make 运行")
	holds(t, m, "Deploys need approval.|测试用 make 运行")
	for query, want := range map[string]string{"how do I deploy?": "Deploys", "怎么测试": "测试"} {
		if found := m.Search(query, 5); len(found) != 1 || !strings.HasPrefix(found[0].Text, want) {
			t.Errorf("%q found %v", query, found)
		}
	}
	if seen := m.Recall("deploy", "", 5); seen == "" || m.Recall("deploy", seen, 5) != "" {
		t.Errorf("recalled %q, and then again", seen)
	}
}

func TestRemovingKeepsTheFileAndItsOtherKeys(t *testing.T) {
	m := with(t)
	path := filepath.Join(m.Dir, "old.md")
	if err := os.WriteFile(path, []byte("---\nname: Old\ntags:\n  - a\nsupersedes: [\"mem-1\"]\n---\nText\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := m.Remove("old"); err != nil {
		t.Fatal(err)
	}
	holds(t, m, "")
	if data, _ := os.ReadFile(path); !strings.Contains(string(data), "disabled: true\ntags:\n  - a\nsupersedes: [\"mem-1\"]\n---\n\nText") {
		t.Errorf("the file is %s", data)
	}
}

func TestConsolidationCanBeTakenBack(t *testing.T) {
	m := with(t, "a one", "b two")
	if _, err := m.Consolidation(t.Context(), replying(`{"remove": [9]}`)); err == nil {
		t.Error("a plan for an unknown note was accepted")
	}
	changes, err := m.Consolidation(t.Context(), replying(`{"write": [{"text": "both", "replaces": [1, 2]}]}`))
	holds(t, m, "a one|b two")
	if _, doneErr := m.Consolidate(changes); err != nil || doneErr != nil {
		t.Fatal(err, doneErr)
	}
	holds(t, m, "both")
	if _, err := m.Rollback(); err != nil {
		t.Fatal(err)
	}
	holds(t, m, "a one|b two")
}

func TestConsolidationAddsNoFactOfItsOwn(t *testing.T) {
	m := with(t, "a one", "b two")
	changes, err := m.Consolidation(t.Context(), replying(`{"write": [{"text": "invented"}, {"text": "both", "replaces": [1, 2]}]}`))
	if _, doneErr := m.Consolidate(changes); err != nil || doneErr != nil {
		t.Fatal(err, doneErr)
	}
	holds(t, m, "both")
}

func TestPrivateEntriesAndLinkedFoldersAreNotShared(t *testing.T) {
	m := with(t, "plain")
	if _, err := m.Add(notes.Note{Text: "mine", Scope: Private}); err != nil {
		t.Fatal(err)
	}
	if _, err := m.Share("mine"); err == nil {
		t.Error("a private entry was shared")
	}
	if err := os.Symlink(t.TempDir(), filepath.Dir(m.TeamDir)); err != nil {
		t.Skip(err)
	}
	if _, err := m.Share("plain"); err == nil {
		t.Error("an entry was written through a link")
	}
}
