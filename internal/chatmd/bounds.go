package chatmd

import (
	"bytes"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// The parser's time grows with the square of each of these. What is past them is shown as written.
const (
	maxNesting = 64
	maxMarks   = 1_000
	maxColumns = 100
)

// shallow opens no list or quotation within too many blocks.
type shallow struct{ parser.BlockParser }

func (p shallow) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth := 0
	for above := parent; above != nil; above = above.Parent() {
		if depth++; depth > maxNesting {
			return nil, parser.NoChildren
		}
	}
	return p.BlockParser.Open(parent, reader, pc)
}

// rationed takes only the first marks of a paragraph for links and emphasis.
type rationed struct{ parser.InlineParser }

const marksAttribute = "marks"

func (p rationed) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	stored, _ := parent.AttributeString(marksAttribute)
	marks, _ := stored.(int)
	if marks >= maxMarks {
		return nil
	}
	parent.SetAttributeString(marksAttribute, marks+1)
	return p.InlineParser.Parse(parent, block, pc)
}

// CloseBlock lets the parser of links turn brackets that are still open into text.
func (p rationed) CloseBlock(parent ast.Node, block text.Reader, pc parser.Context) {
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
