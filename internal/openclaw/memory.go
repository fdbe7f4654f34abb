package openclaw

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/internal/files/textfile"
	"github.com/ohmo-dev/ohmo/internal/memory/notes"
)

// A note is recalled as a whole, so MEMORY.md's facts each get their own, while a day's log goes in larger pieces.
const logNoteBytes = 1_000

var (
	heading    = regexp.MustCompile(`^#{1,6} +(.*)`)
	startsItem = regexp.MustCompile(`^([-*+]|\d+[.)]) `)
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
	_ = fs.WalkDir(os.DirFS(a.Workspace), "memory", func(name string, entry fs.DirEntry, err error) error { // Most agents lack the folder.
		switch {
		case err != nil:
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
func split(markdown string, most int) (pieces []notes.Note) {
	var piece strings.Builder
	title, inCode, afterGap := "", false, false
	end := func() {
		if text := strings.TrimSpace(piece.String()); strings.Trim(text, "-*_ \n") != "" {
			pieces = append(pieces, notes.Note{Title: title, Text: text})
		}
		piece.Reset()
	}
	for line := range strings.Lines(markdown) {
		if found := heading.FindStringSubmatch(line); found != nil && !inCode {
			end()
			title = strings.TrimSpace(found[1])
			continue
		}
		startsBlock := startsItem.MatchString(line) || afterGap && strings.TrimLeft(line, " \t`") == line
		if !inCode && startsBlock && piece.Len() > most || piece.Len()+len(line) > notes.MaxBytes {
			end()
		}
		inCode, afterGap = inCode != strings.HasPrefix(strings.TrimSpace(line), "```"), strings.TrimSpace(line) == ""
		piece.WriteString(line)
	}
	end()
	return pieces
}
