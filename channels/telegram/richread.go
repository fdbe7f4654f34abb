package telegram

import (
	"cmp"
	"encoding/json"
	"strings"
	"unicode/utf16"

	"github.com/go-telegram/bot/models"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/markdown"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// richNode is a rich message, or any block, item, cell or text within one. They share their fields'
// names, so one type reads them all, and keeps the words of a kind that the SDK does not know.
type richNode struct {
	// A text may be a string or a list, in place of an object.
	plain string
	parts []*richNode

	Type                                   string
	Text, Summary, Caption, Credit, Button *richNode
	Blocks, Items, Buttons                 []*richNode
	Cells                                  [][]*richNode
	Label, Language, Expression, URL       string
	Alternative                            string `json:"alternative_text"`
	HasCheckbox                            bool   `json:"has_checkbox"`
	IsChecked                              bool   `json:"is_checked"`
	Size, Colspan                          int
	User                                   *models.User
	Location                               *models.Location
	Photo                                  []models.PhotoSize
	Animation                              *models.Animation
	Audio                                  *models.Audio
	Document                               *models.Document
	Video                                  *models.Video
	Voice                                  *models.Voice `json:"voice_note"`
}

func (n *richNode) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '"':
		return json.Unmarshal(data, &n.plain)
	case '[':
		return json.Unmarshal(data, &n.parts)
	}
	type object richNode
	return json.Unmarshal(data, (*object)(n))
}

// richMarks holds each known type, with the Markdown that goes on both sides of its text.
var richMarks = map[string]string{
	"bold": "**", "italic": "*", "strikethrough": "~~", "code": "`", "mathematical_expression": "$",

	"underline": "", "spoiler": "", "date_time": "", "text_mention": "", "subscript": "", "superscript": "", "marked": "",
	"custom_emoji": "", "url": "", "email_address": "", "phone_number": "", "bank_card_number": "", "ton_address": "", "mention": "",
	"hashtag": "", "cashtag": "", "bot_command": "", "button": "", "anchor": "", "anchor_link": "", "reference": "", "reference_link": "",

	"paragraph": "", "heading": "", "pre": "", "footer": "", "divider": "", "list": "", "blockquote": "", "expandable_blockquote": "",
	"pullquote": "", "collage": "", "slideshow": "", "table": "", "details": "", "map": "", "buttons": "", "animation": "", "audio": "",
	"document": "", "photo": "", "video": "", "voice_note": "", "thinking": "",
}

// richReader gathers what a rich message holds besides its words.
type richReader struct {
	attached []channels.Attachment
	// names holds the mentions and commands, in order.
	names []richName
}

type richName struct {
	text   string
	entity models.MessageEntity
}

// read returns a rich message as Markdown, with its files.
func (n *richNode) read() (body, []channels.Attachment) {
	var r richReader
	text := r.node(n)
	b := body{units: utf16.Encode([]rune(text))}
	offset := 0
	for _, name := range r.names {
		if before, after, found := strings.Cut(text, name.text); found && name.text != "" {
			name.entity.Offset, name.entity.Length = offset+units(before), units(name.text)
			b.entities = append(b.entities, name.entity)
			text, offset = after, name.entity.Offset+name.entity.Length
		}
	}
	return b, r.attached
}

func (r *richReader) each(nodes []*richNode) (texts []string) {
	for _, n := range nodes {
		texts = append(texts, r.node(n))
	}
	return texts
}

func (r *richReader) node(n *richNode) string {
	if n == nil {
		return ""
	}
	mark, known := richMarks[n.Type]
	if !known && n.Type != "" {
		r.attached = append(r.attached, unreadable(n.Type))
	}
	r.attached = append(r.attached, attachmentsOf(&models.Message{
		Photo: n.Photo, Animation: n.Animation, Audio: n.Audio, Document: n.Document, Video: n.Video, Voice: n.Voice, Location: n.Location,
	})...)
	text := n.plain + strings.Join(r.each(n.parts), "") + r.node(n.Text) + r.node(n.Button) + n.Expression + n.Alternative
	if n.URL != "" && n.URL != text {
		text = "[" + text + "](" + n.URL + ")"
	}
	below := []string{r.node(n.Summary), r.list(n.Items), r.table(n.Cells), strings.Join(r.each(n.Buttons), " · ")}
	below = append(append(below, r.each(n.Blocks)...), r.node(n.Caption), r.node(n.Credit))
	if rest := markdown.JoinFilled("\n\n", below); rest != "" {
		text = markdown.JoinFilled("\n\n", []string{text, rest})
	}
	return r.shape(n, mark+text+mark)
}

func (r *richReader) shape(n *richNode, text string) string {
	switch n.Type {
	case "text_mention":
		text = "@" + text
		fallthrough
	case "mention", "bot_command":
		r.names = append(r.names, richName{text, models.MessageEntity{Type: models.MessageEntityType(n.Type), User: n.User}})
	case "heading":
		return strings.Repeat("#", min(max(n.Size, 1), 6)) + " " + text
	case "pre":
		fence := md.Fence(text, 3)
		return fence + n.Language + "\n" + text + "\n" + fence
	case "divider":
		return "---"
	case "blockquote", "expandable_blockquote", "pullquote":
		return markdown.WriteQuote(text)
	}
	return text
}

// list does not pass its items to node, since their type is a style of numbering.
func (r *richReader) list(items []*richNode) string {
	var written []string
	for _, item := range items {
		if item == nil {
			continue
		}
		marker := strings.Replace(cmp.Or(item.Label, "-"), "•", "-", 1) + " "
		if item.HasCheckbox {
			marker += checkbox(item.IsChecked)
		}
		written = append(written, marker+strings.ReplaceAll(lines(r.each(item.Blocks)...), "\n", "\n   "))
	}
	return lines(written...)
}

func (r *richReader) table(cells [][]*richNode) string {
	rows := make([][]string, len(cells))
	for i, row := range cells {
		for _, cell := range row {
			if rows[i] = append(rows[i], r.node(cell)); cell != nil {
				rows[i] = append(rows[i], make([]string, min(max(cell.Colspan-1, 0), maxColumns))...)
			}
		}
	}
	return markdown.WriteTable(rows)
}
