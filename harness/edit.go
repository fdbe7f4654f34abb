package harness

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/files/atomicfile"
)

// maxOriginalBytes is above what the file tools change.
const maxOriginalBytes = 16 << 20

// Edit is a change to a file, with what it takes to undo it. Its JSON form is stored.
type Edit struct {
	Path string `json:"path"`
	// Original is a copy of the file as it was, or empty if there was none.
	Original string `json:"original,omitempty"`
	// After identifies the content that the change left.
	After string `json:"after"`
}

func readSmall(path string) ([]byte, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxOriginalBytes {
		return nil, errors.New("it is not a small, ordinary file")
	}
	return os.ReadFile(path)
}

func contentHash(path string) string {
	content, err := readSmall(path)
	if err != nil {
		return ""
	}
	return digest(string(content))
}

// Tracker records what commands and edits change, so that it can be undone.
type Tracker interface {
	// Begin is called just before an action that may change these files and folders, which are
	// absolute and have no links. end is called just after it, whatever its outcome.
	Begin(ctx context.Context, paths []string) (end func())
	// Beyond returns those of folders, or the few files in them, whose changes could not be undone.
	Beyond(ctx context.Context, folders []string) []string
}

// trackChanges is called just before an action runs. What it returns is called just after, to note
// what it takes to undo the action.
func (r *run) trackChanges(ctx context.Context, p prepared) (record func(outcome *Entry)) {
	// An edit of the user's own record can be undone by itself, apart from the rest of its turn.
	if r.Tracker == nil || r.Policy.IsOwn(p.action) {
		edit := r.keepOriginal(p.action.Path)
		return func(outcome *Entry) {
			if edit != nil && outcome.Outcome == Succeeded {
				edit.After, outcome.Edit = contentHash(edit.Path), edit
			}
		}
	}
	changeable := r.changeableBy(p)
	if len(changeable) == 0 {
		return func(*Entry) {}
	}
	end := r.Tracker.Begin(ctx, changeable)
	return func(*Entry) { end() }
}

func (p prepared) receipt() json.RawMessage {
	if p.action.Receipt == nil {
		return nil
	}
	encoded, _ := json.Marshal(p.action.Receipt) // Without one, the change is only not undone.
	return encoded
}

// changeableBy returns the file or the folders that an action may change.
func (r *run) changeableBy(p prepared) []string {
	switch {
	case p.readsOnly(), p.call.Name == "task_create": // A task's command is tracked where it runs.
		return nil
	case p.action.Path != "":
		return []string{p.action.Path}
	case p.attached.command.Permit != nil && p.action.Job == "":
		return p.attached.command.Permit.Folders
	}
	return p.folders
}

// beyondUndo returns those of folders, or the few files in them, in which a command's changes could not be undone.
func (r *run) beyondUndo(ctx context.Context, folders []string) []string {
	if r.Tracker == nil {
		return folders
	}
	return r.Tracker.Beyond(ctx, folders)
}

// keepOriginal returns nil if no copy can be kept, which does not stop the change.
func (a *Agent) keepOriginal(path string) *Edit {
	if path == "" {
		return nil
	}
	content, err := readSmall(path)
	if errors.Is(err, fs.ErrNotExist) {
		return &Edit{Path: path}
	}
	edit := &Edit{Path: path}
	if err == nil {
		edit.Original, err = a.save(string(content), ".original")
	}
	if err != nil {
		return nil
	}
	return edit
}

// Edits returns one Edit for each file that entries changed: from before the
// first change to after the last.
func Edits(entries []Entry) (edits []Edit) {
	for _, e := range entries {
		if e.Edit == nil {
			continue
		}
		if i := slices.IndexFunc(edits, func(earlier Edit) bool { return earlier.Path == e.Edit.Path }); i >= 0 {
			edits[i].After = e.Edit.After
		} else {
			edits = append(edits, *e.Edit)
		}
	}
	return edits
}

// Stale reports whether the file has changed since, or its original is gone.
func (e Edit) Stale() bool {
	return e.After == "" || contentHash(e.Path) != e.After ||
		e.Original != "" && !strings.HasPrefix(contentHash(e.Original), strings.TrimSuffix(filepath.Base(e.Original), ".original"))
}

// Undo puts the original back, or removes a file that was new. It refuses a stale edit.
func (e Edit) Undo() error {
	if e.Stale() {
		return fmt.Errorf("%s has changed since", e.Path)
	}
	if e.Original == "" {
		return os.Remove(e.Path)
	}
	content, err := readSmall(e.Original)
	if err != nil {
		return err
	}
	return atomicfile.Save(e.Path, content, 0o600)
}
