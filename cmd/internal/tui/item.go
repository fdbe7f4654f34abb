package tui

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/cmd/internal/tui/backend"
	"github.com/ohmo-dev/ohmo/internal/text/chatmd"
)

const (
	foldedOutput = 3
	foldedDiff   = 12
	// Highlighting is slow, so it is skipped above these sizes: for a block that is still
	// arriving, which is drawn again in each frame, and for a whole text.
	maxHighlightedBlock = 4 << 10
	maxHighlightedText  = 64 << 10
)

type renderer func(text string, width int, p Palette) string

// entry is an item, and how it was last drawn.
type entry struct {
	backend.Item
	// answered hides a request's dialog until the conversation updates the item.
	answered bool

	layout layout
	lines  []string
	// head is the finished part of a growing text, drawn as headLines.
	head      string
	headLines []string
}

func (e *entry) open() bool { return e.Kind == backend.Request && len(e.Choices) > 0 && !e.answered }

// draw returns the lines, with a blank one first. The caller must not change them.
func (e *entry) draw(l layout, markdown renderer) []string {
	if e.layout != l {
		e.layout, e.lines, e.head, e.headLines = l, nil, "", nil
	}
	if e.lines == nil {
		e.lines = []string{}
		if body := e.body(l, markdown); len(body) > 0 {
			e.lines = append([]string{""}, body...)
		}
	}
	return e.lines
}

func (e *entry) body(l layout, markdown renderer) []string {
	width := l.width - 2
	switch e.Kind {
	case backend.User:
		return indent(wrap(bold(e.text()), width), l.strong("❯ "), "  ")
	case backend.Agent:
		return indent(e.prose(l, markdown), l.accent("● "), "  ")
	case backend.Tool:
		return e.tool(l)
	case backend.Request:
		if e.open() {
			return nil
		}
		lines := plainMarkdown(e.titled(), width, l.Palette)
		return indent(append(lines, folded(e.Diff, foldedDiff, width, l, true)...), l.warn("? "), "  ")
	case backend.Notice:
		mark := l.faint("· ")
		if e.Failed {
			mark = l.bad("✗ ")
		}
		return indent(plainMarkdown(e.titled(), width, l.Palette), mark, "  ")
	}
	return nil
}

// text is the item's text, safe to draw. CRLF counts as a plain line end.
func (e *entry) text() string { return clean(strings.ReplaceAll(e.Text, "\r\n", "\n")) }

func (e *entry) titled() string { return strings.TrimLeft(clean(e.Title+"\n\n"+e.Text), "\n") }

func (e *entry) prose(l layout, markdown renderer) []string {
	render := func(text string, limit int) []string {
		if markdown == nil || len(text) > limit || !chatmd.Simple([]byte(text)) || strings.TrimSpace(text) == "" {
			return plainMarkdown(text, l.width-2, l.Palette)
		}
		return hardWrap(onlyStyles(markdown(text, l.width-2, l.Palette)), l.width-2, plain)
	}
	text := e.text()
	if !e.Working {
		e.head, e.headLines = "", nil
		return render(text, maxHighlightedText)
	}
	if !strings.HasPrefix(text, e.head) {
		e.head, e.headLines = "", nil
	}
	rest := text[len(e.head):]
	if n := completeBlocks(rest); n > 0 {
		e.headLines = append(append(e.headLines, render(rest[:n], maxHighlightedText)...), "")
		e.head, rest = text[:len(e.head)+n], rest[n:]
	}
	return slices.Concat(e.headLines, render(rest, maxHighlightedBlock))
}

// tool draws a tool call. The first cell of a running one is left blank for the spinner.
func (e *entry) tool(l layout) []string {
	mark := l.good("✓ ")
	if e.Working {
		mark = " "
	} else if e.Failed {
		mark = l.bad("✗ ")
	}
	lines := []string{mark + cut(oneLine(e.Title), l.width-2)}
	if l.unfolded {
		lines = indent(wrap(clean(e.Title), l.width-2), mark, "  ")
	}
	output := folded(strings.ReplaceAll(e.Text, "\r\n", "\n"), foldedOutput, l.width-4, l, false)
	output = append(output, folded(e.Diff, foldedDiff, l.width-4, l, true)...)
	return append(lines, indent(output, l.faint("  │ "), l.faint("  │ "))...)
}

// folded shows the start of an output or a diff, and does no work for the rest.
func folded(text string, limit, width int, l layout, diff bool) (lines []string) {
	if text = strings.TrimRight(text, "\n"); text == "" {
		return nil
	}
	draw := func(s string) []string {
		if diff {
			return diffLines(clean(s), width, l.Palette)
		}
		return hardWrap(clean(s), width, l.faint)
	}
	if l.unfolded {
		return draw(text)
	}
	all, shown := strings.Count(text, "\n")+1, 0
	var start strings.Builder
	for line := range strings.SplitSeq(text, "\n") {
		if shown == limit && all > limit+1 {
			break
		}
		shown++
		start.WriteString(cut(clean(line[:min(len(line), 8*max(width, 1))]), width) + "\n")
	}
	lines = draw(cmp.Or(strings.TrimSuffix(start.String(), "\n"), " "))
	if shown < all {
		lines = append(lines, l.faint("… "+plural(all-shown, "more line")+" (ctrl+o)"))
	}
	return lines
}
