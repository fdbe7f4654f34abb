package skillstore

import (
	"encoding/gob"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/internal/files/atomicfile"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/skills"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// maxHeld is how many bundles wait for a decision. The oldest give way.
const maxHeld = 8

func (s Store) heldPath(digest string) string {
	return filepath.Join(s.Dir, pendingDir, digest+".held")
}

// Hold keeps a bundle on disk, where no turn loads it, until it is installed. [Store.Held] takes its digest.
func (s Store) Hold(b *Bundle) error {
	dir := filepath.Join(s.Dir, pendingDir)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	var held []os.FileInfo
	entries, _ := os.ReadDir(dir) // Writing reports any fault of the folder.
	for _, e := range entries {
		if info, err := e.Info(); err == nil && strings.HasSuffix(e.Name(), ".held") {
			held = append(held, info)
		}
	}
	slices.SortFunc(held, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for i, info := range held {
		if i >= maxHeld-1 || time.Since(info.ModTime()) > 7*24*time.Hour {
			_ = os.Remove(filepath.Join(dir, info.Name())) // The next call tries again.
		}
	}
	return atomicfile.Stream(s.heldPath(b.Digest()), func(w io.Writer) error { return gob.NewEncoder(w).Encode(b) })
}

// Held returns the bundle with a digest, compared with the store as it is now.
func (s Store) Held(digest string) (*Bundle, error) {
	gone := lang.Errorf("What was fetched is no longer here. Fetch it again.")
	if !skills.IsName(digest) {
		return nil, gone
	}
	file, err := os.Open(s.heldPath(digest))
	if err != nil {
		return nil, gone
	}
	defer file.Close()
	b := new(Bundle)
	if gob.NewDecoder(file).Decode(b) != nil || b.Digest() != digest {
		return nil, gone
	}
	s.compare(b)
	return b, nil
}

// Keep leaves in the bundle only the skills with some names.
func (b *Bundle) Keep(names []string) error {
	var folders []*folder
	for _, c := range b.Skills {
		f := &folder{path: c.Folder}
		f.skill.Name = c.Name
		folders = append(folders, f)
	}
	folders, err := choose(folders, names)
	if err == nil && len(folders) < len(b.Skills) {
		b.Skipped = nil
		b.Skills = slices.DeleteFunc(b.Skills, func(c Candidate) bool {
			return !slices.ContainsFunc(folders, func(f *folder) bool { return f.path == c.Folder })
		})
	}
	return err
}
