package tui

import (
	"bufio"
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	markup "github.com/yuin/goldmark/renderer/html"

	"github.com/ohmo-dev/ohmo/internal/text/chatmd"
)

// plainRenderer renders Markdown without highlighting. It shows HTML and the targets of
// links, and cuts no line short, so requests for consent always use it.
type plainRenderer struct {
	Palette
	source []byte
}

func plainMarkdown(source string, width int, p Palette) []string {
	r := plainRenderer{p, []byte(source)}
	return r.blocks(chatmd.Parse(r.source), width, true)
}

func (r plainRenderer) blocks(parent ast.Node, width int, spaced bool) (lines []string) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		if spaced && len(lines) > 0 {
			lines = append(lines, "")
		}
		lines = append(lines, r.block(n, width)...)
	}
	return lines
}

func (r plainRenderer) block(node ast.Node, width int) (lines []string) {
	switch n := node.(type) {
	case *ast.Heading:
		return wrap(r.inline(n, r.strong), width)
	case *ast.Paragraph, *ast.TextBlock:
		if n.HasChildren() {
			return wrap(r.inline(n, plain), width)
		}
	case *ast.Blockquote:
		return indent(r.blocks(n, width-2, true), r.faint("│ "), r.faint("│ "))
	case *ast.ThematicBreak:
		return []string{r.faint(strings.Repeat("─", max(width, 1)))}
	case *gfm.Table:
		return r.table(n, width)
	case *ast.List:
		for i, item := n.Start, n.FirstChild(); item != nil; i, item = i+1, item.NextSibling() {
			mark := "• "
			if n.IsOrdered() {
				mark = fmt.Sprintf("%d. ", i)
			}
			hang := ansi.StringWidth(mark)
			lines = append(lines, indent(r.blocks(item, width-hang, !n.IsTight), mark, pad("", hang))...)
		}
		return lines
	}
	body := string(node.Lines().Value(r.source))
	if n, ok := node.(*ast.FencedCodeBlock); ok && string(n.Language(r.source)) == "diff" {
		return diffLines(body, width, r.Palette)
	}
	for line := range strings.SplitSeq(strings.TrimSuffix(body, "\n"), "\n") {
		lines = append(lines, codeLine(line, width, r.Palette, r.code)...)
	}
	return lines
}

const maxLabelBytes = 200

// table has columns if they fit, and else a paragraph for each row.
func (r plainRenderer) table(table *gfm.Table, width int) (lines []string) {
	var rows [][]string
	widths, style := make([]int, len(table.Alignments)), textStyle(bold)
	for row := table.FirstChild(); row != nil; row, style = row.NextSibling(), plain {
		cells := make([]string, len(widths))
		for i, cell := 0, row.FirstChild(); cell != nil && i < len(cells); i, cell = i+1, cell.NextSibling() {
			cells[i] = r.inline(cell, style)
			widths[i] = max(widths[i], ansi.StringWidth(cells[i]))
		}
		rows = append(rows, cells)
	}
	total := -3
	for _, w := range widths {
		total += w + 3
	}
	// A long head is shown once, and not as labels in every row.
	labelled := len(rows) > 1 && !slices.ContainsFunc(rows[0], func(label string) bool { return len(label) > maxLabelBytes })
	for n, cells := range rows {
		switch {
		case total <= width:
			for i := range cells {
				cells[i] = pad(cells[i], widths[i])
			}
			lines = append(lines, strings.Join(cells, r.faint(" │ ")))
		case n > 0 || !labelled:
			for i := range cells {
				if labelled {
					cells[i] = rows[0][i] + ": " + cells[i]
				}
			}
			lines = append(lines, indent(wrap(strings.Join(cells, "\n"), width-2), "• ", "  ")...)
		}
	}
	return lines
}

func (r plainRenderer) inline(parent ast.Node, style textStyle) string {
	var b strings.Builder
	within := func(n ast.Node, s ansi.Style) {
		b.WriteString(r.inline(n, func(t string) string { return s.Styled(style(t)) }))
	}
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch n := node.(type) {
		case *ast.Text:
			b.WriteString(style(r.literal(n)))
			if n.SoftLineBreak() || n.HardLineBreak() {
				b.WriteByte('\n')
			}
		case *ast.CodeSpan:
			b.WriteString(r.inline(n, r.code))
		case *ast.Emphasis:
			if n.Level == 2 {
				within(n, ansi.Style{}.Bold())
			} else {
				within(n, ansi.Style{}.Italic(true))
			}
		case *gfm.Strikethrough:
			within(n, ansi.Style{}.Strikethrough(true))
		case *ast.Link:
			b.WriteString(r.inline(n, style) + r.faint(" ("+string(n.Destination)+")"))
		case *ast.Image:
			b.WriteString(r.inline(n, style) + r.faint(" ("+string(n.Destination)+")"))
		case *ast.AutoLink:
			b.WriteString(r.code(string(n.Label(r.source))))
		case *ast.String:
			b.WriteString(style(string(n.Value)))
		case *gfm.TaskCheckBox:
			b.WriteString(style(map[bool]string{false: "[ ] ", true: "[x] "}[n.IsChecked]))
		}
	}
	return b.String()
}

// literal resolves escapes and entities. An entity may name a control character.
func (r plainRenderer) literal(n *ast.Text) string {
	if n.IsRaw() {
		return string(n.Value(r.source))
	}
	var b strings.Builder
	w := bufio.NewWriterSize(&b, 64)
	markup.DefaultWriter.Write(w, n.Value(r.source))
	_ = w.Flush() // A builder cannot fail.
	return clean(html.UnescapeString(b.String()))
}

// completeBlocks returns how much of a text that is still growing is whole blocks, which will not change.
func completeBlocks(source string) (length int) {
	at, blank, fence := 0, false, ""
	for line := range strings.Lines(source) {
		if blank && fence == "" && !strings.ContainsAny(line[:1], " \n-*+0123456789") {
			length = at
		}
		bare := strings.TrimSpace(line)
		switch {
		case fence != "":
			if strings.HasPrefix(bare, fence) && strings.Trim(bare, fence[:1]) == "" {
				fence = ""
			}
		case strings.HasPrefix(bare, "```"), strings.HasPrefix(bare, "~~~"):
			fence = bare[:len(bare)-len(strings.TrimLeft(bare, bare[:1]))]
		}
		at, blank = at+len(line), bare == ""
	}
	return length
}
