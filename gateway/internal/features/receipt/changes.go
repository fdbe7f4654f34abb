package receipt

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/ohmo-dev/ohmo/gateway/internal/store"
)

const (
	maxListedFiles = 20
	// maxDiffedBytes is the size of the largest file whose change is shown.
	maxDiffedBytes = 256 << 10
)

// Changes is what one turn, with its tasks, did to files.
type Changes struct {
	Turn  int64         `json:"turn"`
	Files []ChangedFile `json:"files"`
	// Total counts those that are not listed too.
	Total  int  `json:"total"`
	Undone bool `json:"undone,omitempty"`
	// Last means that it is the turn which /undo and /redo act on.
	Last bool `json:"last,omitempty"`
}

// ChangedFile is a file or a folder that is "added", "changed" or "deleted".
type ChangedFile struct {
	Path  string `json:"path"`
	State string `json:"state"`
}

// Changes returns those of some turns of a person's conversation, leaving out the turns that changed no file.
func (s *Service) Changes(tx *store.Tx, p store.Person, c *store.Conversation, turns []int64) (all []Changes, _ error) {
	snapshots := s.storeOf(p)
	for _, turn := range turns {
		name := []string{origin{c.ID, turn}.String()}
		report := snapshots.Report(name)
		files := slices.Concat(inState("changed", report.Changed), inState("added", report.Added), inState("deleted", report.Deleted))
		if len(files) > 0 {
			all = append(all, Changes{Turn: turn, Files: files[:min(len(files), maxListedFiles)], Total: len(files), Undone: snapshots.IsUndone(name)})
		}
	}
	if len(all) == 0 {
		return nil, nil
	}
	last, err := Last(tx, c)
	if len(last.Entries) == 0 {
		return all, err
	}
	o, err := originOf(tx, c.ID, last.Seq())
	for i := range all {
		all[i].Last = all[i].Turn == o.seq
	}
	return all, err
}

func inState(state string, paths []string) (files []ChangedFile) {
	for _, path := range paths {
		files = append(files, ChangedFile{path, state})
	}
	return files
}

// Diff returns a turn's change to a file, or "" if that cannot be shown as text.
func (s *Service) Diff(p store.Person, c *store.Conversation, turn int64, path string) string {
	before, after, ok := s.storeOf(p).Versions([]string{origin{c.ID, turn}.String()}, path, maxDiffedBytes)
	if !ok {
		return ""
	}
	// Secrets go first, since a diff's marks would break up one of several lines.
	secrets := s.Outbox.Secrets
	return strings.TrimPrefix(udiff.Unified("a", "b", secrets.Remove(before), secrets.Remove(after)), "--- a\n+++ b\n")
}
