package telegram

import (
	"encoding/json"

	"github.com/go-telegram/bot/models"

	"github.com/ohmo-dev/ohmo/channels/internal/markdown"
)

// What a rich message may hold. A table's rows count as blocks.
const (
	maxColumns = 20
	maxBlocks  = 500
)

// renderRich returns a rich message as blocks, whose text Telegram never parses, or "" if it is past the limits.
func renderRich(d markdown.Document) string {
	var w richWriter
	// Without detection, no @username notifies anyone.
	message := models.InputRichMessage{SkipEntityDetection: true}
	for stretch := range d.Runs(markdown.SameQuote) {
		blocks := w.blocks(stretch)
		if stretch[0].Style.Has(markdown.Quote) && blocks != nil {
			w.count++
			blocks = []models.InputRichBlock{{Type: models.RichBlockTypeBlockQuotation, InputRichBlockBlockQuotation: &models.InputRichBlockBlockQuotation{Blocks: blocks}}}
		}
		message.Blocks = append(message.Blocks, blocks...)
	}
	encoded, err := json.Marshal(message)
	if err != nil || w.count > maxBlocks || w.columns > maxColumns {
		return ""
	}
	return string(encoded)
}

// richWriter counts what it has written.
type richWriter struct{ count, columns int }

func (w *richWriter) blocks(d markdown.Document) (blocks []models.InputRichBlock) {
	for run := range d.Runs(func(a, b markdown.Span) bool { return !a.Style.Has(markdown.Block) && !b.Style.Has(markdown.Block) }) {
		switch first, words := run[0], run.Trimmed(); {
		case first.Table() != nil:
			blocks = append(blocks, models.InputRichBlock{Type: models.RichBlockTypeTable, InputRichBlockTable: w.table(first.Table())})
		case first.Style.Has(markdown.Block):
			code := &models.InputRichBlockPreformatted{Text: models.RichText{PlainText: first.Text}, Language: first.Language}
			blocks = append(blocks, models.InputRichBlock{Type: models.RichBlockTypePreformatted, InputRichBlockPreformatted: code})
		case len(words) > 0:
			blocks = append(blocks, models.InputRichBlock{Type: models.RichBlockTypeParagraph, InputRichBlockParagraph: &models.InputRichBlockParagraph{Text: richText(words)}})
		}
	}
	w.count += len(blocks)
	return blocks
}

func (w *richWriter) table(t *markdown.Table) *models.InputRichBlockTable {
	w.count, w.columns = w.count+len(t.Rows), max(w.columns, len(t.Align))
	table := &models.InputRichBlockTable{IsBordered: true, Cells: make([][]models.RichBlockTableCell, len(t.Rows))}
	for i, row := range t.Rows {
		for column, words := range row {
			// A cell with no text is not drawn at all.
			text := models.RichText{PlainText: " "}
			if len(words) > 0 {
				text = richText(words)
			}
			table.Cells[i] = append(table.Cells[i], models.RichBlockTableCell{Text: &text, IsHeader: i == 0, Align: t.Align[column], Valign: "top"})
		}
	}
	return table
}

func richText(d markdown.Document) (all models.RichText) {
	for _, s := range d.Linked() {
		text := models.RichText{PlainText: s.Text}
		if s.Style.Has(markdown.Code) {
			text = models.RichText{Type: models.RichTextTypeCode, RichTextCode: &models.RichTextCode{Text: text}}
		}
		if s.Style.Has(markdown.Strike) {
			text = models.RichText{Type: models.RichTextTypeStrikethrough, RichTextStrikethrough: &models.RichTextStrikethrough{Text: text}}
		}
		if s.Style.Has(markdown.Italic) {
			text = models.RichText{Type: models.RichTextTypeItalic, RichTextItalic: &models.RichTextItalic{Text: text}}
		}
		if s.Style.Has(markdown.Bold | markdown.Heading) {
			text = models.RichText{Type: models.RichTextTypeBold, RichTextBold: &models.RichTextBold{Text: text}}
		}
		if s.Link != "" {
			text = models.RichText{Type: models.RichTextTypeURL, RichTextURL: &models.RichTextURL{Text: text, URL: s.Link}}
		}
		all.Array = append(all.Array, text)
	}
	return all
}
