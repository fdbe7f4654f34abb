package markdown

import (
	"strings"

	"github.com/rivo/uniseg"
	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"

	"github.com/ohmo-dev/ohmo/internal/text/chatmd"
)

const (
	// maxColumn keeps one long cell from padding every other row.
	maxColumn = 40
	// A table is not aligned if that would make it longer than maxGrowth times its text, plus sparePadding.
	maxGrowth    = 8
	sparePadding = 4_000
)

// table lays a table out for a fixed-width font.
func (b *builder) table(n *gfm.Table) string {
	var rows [][]string
	written := 0
	widths := make([]int, len(n.Alignments))
	for row := n.FirstChild(); row != nil; row = row.NextSibling() {
		cells := b.cells(row)
		for i := range widths {
			widths[i] = max(widths[i], min(uniseg.StringWidth(cells[i]), maxColumn))
			written += len(cells[i]) + 1
		}
		rows = append(rows, cells)
	}
	if len(rule(widths))*len(rows) > maxGrowth*written+sparePadding {
		clear(widths)
	}
	var lines []string
	for _, cells := range rows {
		for i, width := range widths {
			cells[i] = pad(cells[i], width, n.Alignments[i])
		}
		lines = append(lines, strings.TrimRight(strings.Join(cells, " | "), " "))
		if len(lines) == 1 {
			lines = append(lines, rule(widths))
		}
	}
	return strings.Join(lines, "\n")
}

// cells returns a text for each column, then whatever else the row holds.
func (b *builder) cells(row ast.Node) []string {
	var cells []string
	for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
		inner := builder{source: b.source}
		inner.inlines(cell, Span{})
		cells = append(cells, inner.finish().Plain())
	}
	if extra := chatmd.ExtraCells(b.source, row); extra != "" {
		cells = append(cells, extra)
	}
	return cells
}

func pad(cell string, width int, alignment gfm.Alignment) string {
	spare, left := max(0, width-uniseg.StringWidth(cell)), 0
	switch alignment {
	case gfm.AlignRight:
		left = spare
	case gfm.AlignCenter:
		left = spare / 2
	}
	return strings.Repeat(" ", left) + cell + strings.Repeat(" ", spare-left)
}

func rule(widths []int) string {
	dashes := make([]string, len(widths))
	for i, width := range widths {
		dashes[i] = strings.Repeat("-", width)
	}
	return strings.Join(dashes, "-+-")
}
