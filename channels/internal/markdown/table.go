package markdown

import (
	"slices"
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

// Table is a table's cells, for a platform that can show them.
type Table struct {
	// Rows starts with the header. Each has a cell for each column.
	Rows [][]Document
	// Align holds "left", "center" or "right" for each column.
	Align []string

	// text is the table laid out for a fixed-width font.
	text string
}

// Table returns the table that s shows, or nil if it shows none, a piece of one, or one with more cells than columns.
func (s Span) Table() *Table {
	if s.table == nil || s.Text != s.table.text || slices.ContainsFunc(s.table.Rows, func(row []Document) bool { return len(row) != len(s.table.Align) }) {
		return nil
	}
	return s.table
}

func (b *builder) table(n *gfm.Table) *Table {
	table := &Table{}
	for _, alignment := range n.Alignments {
		table.Align = append(table.Align, strings.Replace(alignment.String(), "none", "left", 1))
	}
	var rows [][]string
	written := 0
	widths := make([]int, len(n.Alignments))
	for row := n.FirstChild(); row != nil; row = row.NextSibling() {
		var cells []string
		table.Rows = append(table.Rows, b.cells(row))
		for _, cell := range table.Rows[len(rows)] {
			cells = append(cells, cell.Plain())
		}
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
	table.text = strings.Join(lines, "\n")
	return table
}

// cells returns a text for each column, then whatever else the row holds.
func (b *builder) cells(row ast.Node) []Document {
	var cells []Document
	for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
		inner := builder{source: b.source}
		inner.inlines(cell, Span{})
		cells = append(cells, inner.finish())
	}
	if extra := chatmd.ExtraCells(b.source, row); extra != "" {
		cells = append(cells, Document{{Text: extra}})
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
