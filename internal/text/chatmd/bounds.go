package chatmd

import (
	"bytes"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// The parser's time grows with the square of each of these. What is past them is shown as written.
const (
	maxNesting = 64
	maxMarks   = 1_000
	maxColumns = 100
)

// boundedBlock opens no list or quotation within too many blocks.
type boundedBlock struct{ parser.BlockParser }

func (p boundedBlock) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth := 0
	for above := parent; above != nil; above = above.Parent() {
		if depth++; depth > maxNesting {
			return nil, parser.NoChildren
		}
	}
	return p.BlockParser.Open(parent, reader, pc)
}

// boundedInline takes only the first marks of a paragraph for links and emphasis.
type boundedInline struct{ parser.InlineParser }

const marksAttribute = "marks"

func (p boundedInline) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	stored, _ := parent.AttributeString(marksAttribute)
	marks, _ := stored.(int)
	if marks >= maxMarks {
		return nil
	}
	parent.SetAttributeString(marksAttribute, marks+1)
	return p.InlineParser.Parse(parent, block, pc)
}

// CloseBlock lets the parser of links turn brackets that are still open into text.
func (p boundedInline) CloseBlock(parent ast.Node, block text.Reader, pc parser.Context) {
	if closer, ok := p.InlineParser.(parser.CloseBlocker); ok {
		closer.CloseBlock(parent, block, pc)
	}
}

// smallTables makes no table that is very wide, since each short row would be filled up with cells.
type smallTables struct{ parser.ParagraphTransformer }

func (t smallTables) Transform(paragraph *ast.Paragraph, reader text.Reader, pc parser.Context) {
	for i := range paragraph.Lines().Len() {
		segment := paragraph.Lines().At(i)
		if line := segment.Value(reader.Source()); bytes.Count(line, []byte("|")) > maxColumns+1 && len(bytes.Trim(line, "|-: \t\r\n")) == 0 {
			return
		}
	}
	t.ParagraphTransformer.Transform(paragraph, reader, pc)
}

// The parser's memory grows with the number of nodes, at a few hundred bytes each.
const (
	maxNodes = 100_000
	// spareCells is how many more cells than bytes a text's tables may have, once short rows are filled up.
	spareCells = 1_000
)

// countNodes estimates a text's nodes without parsing it: one for each line, each
// punctuation mark and each cell. It errs on the large side, as it does not know code from prose.
func countNodes(source []byte) (nodes, cells int) {
	columns := 0
	for line := range bytes.Lines(source) {
		for _, b := range line {
			if b == '\n' || util.IsPunct(b) {
				nodes++
			}
		}
		switch pipes := bytes.Count(line, []byte("|")); {
		case len(bytes.Trim(line, " \t\r\n")) == 0:
			columns = 0
		case pipes > 0 && bytes.Contains(line, []byte("-")) && len(bytes.Trim(line, ">|-: \t\r\n")) == 0:
			columns = max(columns, pipes+1)
		}
		cells += columns
	}
	return nodes + cells, cells
}

// within reports whether a text has at most about limit nodes, and tables in proportion to its size.
func within(source []byte, limit int) bool {
	nodes, cells := countNodes(source)
	return nodes <= limit && cells <= len(source)+spareCells
}

// Simple reports whether a text is small and shallow enough for a parser and a renderer that have no bounds of their own.
func Simple(source []byte) bool {
	return within(source, maxNodes/10) && depth(Parse(source)) <= maxDepth
}

func depth(n ast.Node) (deepest int) {
	for child := n.FirstChild(); child != nil; child = child.NextSibling() {
		deepest = max(deepest, 1+depth(child))
	}
	return deepest
}

// asWritten returns a document that shows source as one piece of text.
func asWritten(source []byte) ast.Node {
	document, paragraph := ast.NewDocument(), ast.NewParagraph()
	paragraph.AppendChild(paragraph, ast.NewRawTextSegment(text.NewSegment(0, len(source))))
	document.AppendChild(document, paragraph)
	return document
}
