package harness

import (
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
