// Package instructions gathers CLAUDE.md, AGENTS.md and rules files for the prompt.
package instructions

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/files/frontmatter"
	"github.com/ohmo-dev/ohmo/internal/files/paths"
	"github.com/ohmo-dev/ohmo/internal/harness/extensions/source"
)

const (
	maxFileChars  = 12_000
	maxTotalBytes = 64_000
	maxImports    = 4
)

// File is instructions, and where they are from.
type File struct{ Path, Text string }

// Gatherer collects files, each once, from the most general to the most particular.
type Gatherer struct {
	*source.Reader
	Home  string
	Files []File
	seen  []string
}

// Folder adds the files of one folder. personal includes CLAUDE.local.md.
func (g *Gatherer) Folder(dir string, personal bool) {
	for _, name := range []string{"AGENTS.md", "CLAUDE.md"} {
		g.File(filepath.Join(dir, name), dir)
	}
	if claude := filepath.Join(dir, ".claude"); g.IsDir(claude) {
		g.File(filepath.Join(claude, "CLAUDE.md"), dir)
		for _, rule := range g.Tree(filepath.Join(claude, "rules")) {
			g.File(rule.Path, dir)
		}
	}
	if personal {
		g.File(filepath.Join(dir, "CLAUDE.local.md"), dir)
	}
}

// File adds a file, with the Markdown files under within that it imports.
func (g *Gatherer) File(path, within string) { g.add(path, within, maxImports) }

var (
	code     = regexp.MustCompile("(?s)```.*?```|`[^`\n]*`")
	imported = regexp.MustCompile(`(?:^|\s)@(\S+\.md)\b`)
)

func (g *Gatherer) add(path, within string, depth int) {
	text, ok := g.Text(path)
	if !ok || slices.Contains(g.seen, g.Opened[len(g.Opened)-1]) {
		return
	}
	g.seen = append(g.seen, g.Opened[len(g.Opened)-1])
	if d, err := frontmatter.Parse(text); err == nil && d.Has("paths") {
		text = fmt.Sprintf("(Only for files that match %s.)\n%s", d.Text("paths"), d.Body)
	}
	if text = strings.TrimSpace(text); text == "" {
		return
	}
	if chars := []rune(text); len(chars) > maxFileChars {
		text = string(chars[:maxFileChars]) + "\n[Cut here. Read the file for the rest.]"
	}
	g.Files = append(g.Files, File{path, text})
	for _, match := range imported.FindAllStringSubmatch(code.ReplaceAllString(text, ""), 20) {
		if target := paths.Absolute(match[1], filepath.Dir(path), g.Home); paths.InAny([]string{within}, target) && depth > 0 {
			g.add(target, within, depth-1)
		}
	}
}

// Prompt writes the files out. If there is no room for all, the most general
// are only named.
func (g *Gatherer) Prompt() string {
	if len(g.Files) == 0 {
		return ""
	}
	parts, room := make([]string, len(g.Files)), maxTotalBytes
	for i, f := range slices.Backward(g.Files) {
		if len(f.Text) > room {
			f.Text = "[There is no room for this file. Read it if it may matter.]"
		}
		parts[i] = fmt.Sprintf("<instructions file=%q>\n%s\n</instructions>", f.Path, f.Text)
		room -= len(parts[i])
	}
	return "Follow these instructions for the working folder. Where they differ, the later holds.\n" + strings.Join(parts, "\n")
}
