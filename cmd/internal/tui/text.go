package tui

import (
	"fmt"
	"regexp"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// clean makes anyone's text safe to draw.
func clean(s string) string { return strings.ReplaceAll(md.Visible(s), "\t", "    ") }

// oneLine is clean, for a place with room for one line.
func oneLine(s string) string { return strings.ReplaceAll(clean(s), "\n", "↵") }

var styleOrLink = regexp.MustCompile("\x1b\\[[0-9;:]*m|\x1b]8;[^\a\x1b]*(?:\a|\x1b\\\\)")

// onlyStyles cleans a renderer's output but for its styles. Terminal links go, since they hide where they lead.
func onlyStyles(s string) string {
	var b strings.Builder
	from := 0
	for _, at := range styleOrLink.FindAllStringIndex(s, -1) {
		b.WriteString(clean(s[from:at[0]]))
		if from = at[1]; s[at[0]+1] == '[' {
			b.WriteString(s[at[0]:from])
		}
	}
	return b.String() + clean(s[from:])
}

// wrap breaks prose between words. Each line has its own styles, so that any may be the first on screen.
func wrap(s string, width int) (lines []string) {
	for line := range strings.SplitSeq(lipgloss.Wrap(s, max(width, 2), ""), "\n") {
		lines = append(lines, hardWrap(line, width, plain)...)
	}
	return lines
}

// hardWrap breaks lines at the edge, and keeps every space.
func hardWrap(s string, width int, style textStyle) (lines []string) {
	for line := range strings.SplitSeq(ansi.Hardwrap(s, max(width, 2), true), "\n") {
		// Some terminals draw each part of a joined emoji, which would push the line's end out of sight.
		for part := range strings.SplitSeq(ansi.HardwrapWc(line, max(width, 2), true), "\n") {
			lines = append(lines, style(part))
		}
	}
	return lines
}

func indent(lines []string, first, rest string) []string {
	out := make([]string, len(lines))
	for i, line := range lines {
		out[i], first = first+line, rest
	}
	return out
}

func cut(s string, width int) string { return ansi.Truncate(s, max(width, 0), "…") }

func pad(s string, width int) string {
	return s + strings.Repeat(" ", max(0, width-ansi.StringWidth(s)))
}

func plural(n int, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return fmt.Sprintf("%d %s", n, thing)
}

// diffLines colours a clean unified diff.
func diffLines(diff string, width int, p Palette) (lines []string) {
	inHunk := false
	for line := range strings.SplitSeq(strings.TrimSuffix(diff, "\n"), "\n") {
		style := textStyle(plain)
		switch {
		case strings.HasPrefix(line, "@@"):
			style, inHunk = p.code, true
		case strings.HasPrefix(line, "diff "):
			style, inHunk = bold, false
		case !inHunk && (strings.HasPrefix(line, "--- ") || strings.HasPrefix(line, "+++ ")):
			style = p.faint
		case strings.HasPrefix(line, "+"):
			style = p.good
		case strings.HasPrefix(line, "-"):
			style = p.bad
		}
		lines = append(lines, codeLine(line, width, p, style)...)
	}
	return lines
}

// codeLine marks where it breaks a line, so that the rest cannot pass for a line of its own.
func codeLine(line string, width int, p Palette, style textStyle) []string {
	if max(ansi.StringWidth(line), ansi.StringWidthWc(line)) <= width {
		return []string{style(line)}
	}
	return indent(hardWrap(line, width-1, style), "", p.faint("↪"))
}
