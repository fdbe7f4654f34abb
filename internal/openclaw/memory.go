package openclaw

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ohmo-dev/ohmo/internal/files/textfile"
	"github.com/ohmo-dev/ohmo/internal/memory/notes"
)

// A note is recalled as a whole, so MEMORY.md's facts each get their own, while a day's log goes in larger pieces.
const logNoteBytes = 1_000

var (
	heading = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(#{1,6}) +(.*)`) })
	// fileTitle is a first heading that only names its file.
	fileTitle = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^(MEMORY\.md.*|(long.term )?memory|[\d-]{10})\s*$`)
	})
	startsItem = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([-*+]|\d+[.)]) `) })
)

// Note is a piece of one of an agent's memory files.
type Note struct {
	notes.Note
	File string
}

// Notes returns an agent's memory, and adds the files that cannot be read to Left.
func (h *Home) Notes(a Agent) (all []Note) {
	add := func(name string, most int) {
		path := filepath.Join(a.Workspace, name)
		text, err := textfile.Read(path)
		if err != nil {
			h.leave("%v", err)
		}
		base := filepath.Base(name)
		day, notDated := time.Parse(time.DateOnly, base[:min(len(base), len(time.DateOnly))])
		if info, err := os.Stat(path); notDated != nil && err == nil {
			day = info.ModTime()
		}
		for _, n := range split(text.Content, most) {
			n.Created, n.Updated = day, day
			all = append(all, Note{n, name})
		}
	}
	add("MEMORY.md", 0)
	_ = fs.WalkDir(os.DirFS(a.Workspace), "memory", func(name string, entry fs.DirEntry, err error) error { // It returns no error.
		switch {
		case errors.Is(err, fs.ErrNotExist): // Most agents lack the folder.
		case err != nil:
			h.leave("the notes in %s: %v", filepath.Join(a.Workspace, name), err)
		case strings.HasPrefix(entry.Name(), ".") && entry.IsDir():
			return fs.SkipDir
		case !entry.IsDir() && strings.EqualFold(filepath.Ext(name), ".md"):
			add(name, logNoteBytes)
		}
		return nil
	})
	return all
}

// split cuts Markdown at its headings, and at the next paragraph or item once a piece has so many bytes. Code stays whole.
// A piece's title has the headings above its own too, since "Birthday" means little without whose it is.
func split(markdown string, most int) (pieces []notes.Note) {
	var piece strings.Builder
	var headings [6]string
	// bare is the level of the latest heading, while nothing stands under it.
	bare, inCode, afterGap := 0, false, false
	add := func(above []string, text string) {
		above = slices.DeleteFunc(slices.Clone(above), func(h string) bool { return h == "" })
		pieces, bare = append(pieces, notes.Note{Title: strings.Join(above, " / "), Text: text}), 0
	}
	end := func() {
		if text := strings.TrimSpace(piece.String()); strings.Trim(text, "-*_ \n") != "" {
			add(headings[:], text)
		}
		piece.Reset()
	}
	// A heading with nothing under it may be the fact itself.
	endSection := func(next int) {
		if end(); next <= bare && headings[bare-1] != "" {
			add(headings[:bare-1], headings[bare-1])
		}
	}
	for line := range strings.Lines(markdown) {
		if found := heading().FindStringSubmatch(line); found != nil && !inCode {
			level := len(found[1])
			endSection(level)
			clear(headings[level-1:])
			if bare = level; level > 1 || !fileTitle().MatchString(found[2]) {
				headings[level-1] = strings.TrimSpace(found[2])
			}
			continue
		}
		startsBlock := startsItem().MatchString(line) || afterGap && strings.TrimLeft(line, " \t`") == line
		if !inCode && startsBlock && piece.Len() > most || piece.Len()+len(line) > notes.MaxBytes {
			end()
		}
		inCode, afterGap = inCode != strings.HasPrefix(strings.TrimSpace(line), "```"), strings.TrimSpace(line) == ""
		piece.WriteString(line)
	}
	endSection(1)
	return pieces
}
