package undo

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/snapshot"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newTracker(t *testing.T) (tracker *Tracker, dir string, told *[]string) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	told = new([]string)
	return &Tracker{
		Files: Files{Store: snapshot.Store{Dir: t.TempDir(), MaxBytes: 16_000}},
		Turn:  func(context.Context) (string, error) { return "turn", nil },
		Tell:  func(_ context.Context, text string) { *told = append(*told, text) },
	}, dir, told
}

func TestAnEditInAnOlderTranscriptIsStillUndone(t *testing.T) {
	tracker, dir, _ := newTracker(t)
	path, original := filepath.Join(dir, "notes"), filepath.Join(dir, "d090ca88f35dbbe9.original")
	must(t, os.WriteFile(path, []byte("new"), 0o600))
	must(t, os.WriteFile(original, []byte("old"), 0o600))
	var stored harness.Entry
	must(t, json.Unmarshal(fmt.Appendf(nil, `{"kind":"result","edit":{"path":%q,"original":%q,"after":"5b2ffa1b1b3b5c5747053a80e576b2e4"}}`, path, original), &stored))
	env := tool.Env{Resolve: func(path string) (string, error) { return path, nil }}
	action, err := tracker.Undo(t.Context(), env, Request{Turn: "turn", Entries: []harness.Entry{stored}})
	must(t, err)
	_, err = action.Run(t.Context())
	if content, _ := os.ReadFile(path); err != nil || string(content) != "old" {
		t.Errorf("it holds %q: %v", content, err)
	}
}

func TestListsAreShortAndShowNoPrivateName(t *testing.T) {
	tracker, dir, _ := newTracker(t)
	tracker.Private = func(path string) bool { return strings.HasSuffix(path, "0-private") }
	end := tracker.Begin(t.Context(), []string{dir})
	must(t, os.Mkdir(filepath.Join(dir, "0-private"), 0o700))
	for i := range 30 {
		must(t, os.WriteFile(filepath.Join(dir, fmt.Sprint(i)), nil, 0o600))
	}
	end()
	reach := Reach{}
	reach.Add([]harness.Entry{{Hosts: []string{"b.example", "a.example"}}, {Hosts: []string{"a.example"}}})
	action, err := tracker.Undo(t.Context(), tool.Env{}, Request{Turn: "turn", Reach: reach})
	must(t, err)
	for _, text := range []string{action.Proposal, strings.ReplaceAll(tracker.Trace(lang.English, "turn", reach), "`", "")} {
		if strings.Contains(text, "0-private") || !strings.Contains(text, "and 21 more") || !strings.Contains(text, " a.example, b.example") {
			t.Errorf("got %s", text)
		}
	}
}

func TestWhatIsTooLargeIsNamedAndAFailureIsToldOnce(t *testing.T) {
	tracker, dir, told := newTracker(t)
	video := filepath.Join(dir, "video")
	must(t, os.WriteFile(video, make([]byte, 1_001), 0o600))
	if got := tracker.Beyond(t.Context(), []string{dir}); !slices.Equal(got, []string{video}) {
		t.Errorf("with one large file: %q", got)
	}
	for i := range 5 {
		must(t, os.WriteFile(filepath.Join(dir, fmt.Sprint(i)), make([]byte, 1_000), 0o600))
	}
	if got := tracker.Beyond(t.Context(), []string{dir}); !slices.Equal(got, []string{dir}) {
		t.Errorf("with too much in all: %q", got)
	}
	if tracker.Store.Home = t.TempDir(); len(tracker.Beyond(t.Context(), []string{tracker.Store.Home})) != 1 {
		t.Error("the home folder counts as covered")
	}
	tracker.Store.Dir = filepath.Join(video, "store")
	tracker.Begin(t.Context(), []string{dir})()
	tracker.Begin(t.Context(), []string{dir})()
	if len(*told) != 1 || !strings.Contains((*told)[0], "A snapshot failed") {
		t.Errorf("told %q", *told)
	}
}
