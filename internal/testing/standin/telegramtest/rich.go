package telegramtest

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
)

// richNode is a block, a cell or a piece of text. Any field or type that is not known here is refused.
type richNode struct {
	Type     string          `json:"type"`
	Text     json.RawMessage `json:"text"`
	URL      string          `json:"url"`
	Language string          `json:"language"`
	Blocks   []richNode      `json:"blocks"`
	Cells    [][]richNode    `json:"cells"`
	Bordered bool            `json:"is_bordered"`
	Header   bool            `json:"is_header"`
	Align    string          `json:"align"`
	Valign   string          `json:"valign"`
}

// richPage gathers what a rich message shows, with a line for each block and each row.
type richPage struct {
	lines   []string
	blocks  int
	invalid bool
}

func (v *Version) parseRich() *Error {
	var message struct {
		Blocks      []richNode `json:"blocks"`
		NoDetection bool       `json:"skip_entity_detection"`
	}
	var p richPage
	p.invalid = loopback.DecodeStrictly([]byte(v.Rich), &message) != nil
	p.read(message.Blocks)
	v.Text = strings.Join(p.lines, "\n")
	if p.invalid || p.blocks > 500 || v.Text == "" || utf8.RuneCountInString(v.Text) > 32768 {
		return badRequest("can't parse rich message")
	}
	if v.LinkPreview = false; !message.NoDetection {
		v.Mentions = mentions(v.Text, nil)
	}
	return nil
}

func (p *richPage) read(blocks []richNode) {
	for _, b := range blocks {
		switch p.blocks += 1 + len(b.Cells); b.Type {
		case "paragraph", "pre":
			p.lines = append(p.lines, p.text(b.Text))
		case "blockquote":
			p.read(b.Blocks)
		case "table":
			for _, row := range b.Cells {
				var cells []string
				for _, cell := range row {
					cells = append(cells, p.text(cell.Text))
					p.invalid = p.invalid || len(row) > 20 || !slices.Contains([]string{"left", "center", "right"}, cell.Align) ||
						!slices.Contains([]string{"top", "middle", "bottom"}, cell.Valign)
				}
				p.lines = append(p.lines, strings.Join(cells, "\t"))
			}
		default:
			p.invalid = true
		}
	}
}

// text reads a string, a list of texts, or a styled text.
func (p *richPage) text(raw json.RawMessage) (text string) {
	var parts []json.RawMessage
	var styled richNode
	switch {
	case json.Unmarshal(raw, &text) == nil:
	case json.Unmarshal(raw, &parts) == nil:
		for _, part := range parts {
			text += p.text(part)
		}
	case loopback.DecodeStrictly(raw, &styled) == nil && slices.Contains([]string{"bold", "italic", "strikethrough", "code", "url"}, styled.Type):
		text = p.text(styled.Text)
	default:
		p.invalid = true
	}
	return text
}
