package slack

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/markdown"
)

// block is a block, or any element, cell or text within one. They share their fields' names,
// so one type reads them all, and keeps the words of a kind that the SDK does not know.
type block struct {
	// A field may hold a string or a number in place of an object.
	plain string

	Type     string     `json:"type,omitempty"`
	Title    *block     `json:"title,omitempty"`
	Subtitle *block     `json:"subtitle,omitempty"`
	Caption  *block     `json:"caption,omitempty"`
	Text     *block     `json:"text,omitempty"`
	Body     *block     `json:"body,omitempty"`
	Details  *block     `json:"details,omitempty"`
	Output   *block     `json:"output,omitempty"`
	Value    *block     `json:"value,omitempty"`
	Fallback *block     `json:"fallback,omitempty"`
	Style    *block     `json:"style,omitempty"`
	Elements []*block   `json:"elements,omitempty"`
	Fields   []*block   `json:"fields,omitempty"`
	Tasks    []*block   `json:"tasks,omitempty"`
	Children []*block   `json:"child_blocks,omitempty"`
	Rows     [][]*block `json:"rows,omitempty"`

	URL       string `json:"url,omitempty"`
	ImageURL  string `json:"image_url,omitempty"`
	VideoURL  string `json:"video_url,omitempty"`
	AltText   string `json:"alt_text,omitempty"`
	Label     string `json:"label,omitempty"`
	Name      string `json:"name,omitempty"`
	Range     string `json:"range,omitempty"`
	User      string `json:"user_id,omitempty"`
	UserGroup string `json:"usergroup_id,omitempty"`
	Chat      string `json:"channel_id,omitempty"`
	Indent    int    `json:"indent,omitempty"`
	Offset    int    `json:"offset,omitempty"`
}

type blockFields block

func (b *block) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '{':
		return decode(data, (*blockFields)(b))
	case '"':
		return json.Unmarshal(data, &b.plain)
	}
	b.plain = string(data)
	return nil
}

// MarshalJSON lets a message be held in a note.
func (b *block) MarshalJSON() ([]byte, error) {
	if b.plain != "" {
		return json.Marshal(b.plain)
	}
	return json.Marshal((*blockFields)(b))
}

// blockReader writes blocks in the syntax of a message's text, and gathers what it cannot read.
type blockReader struct {
	attached []channels.Attachment
}

func (r *blockReader) each(blocks ...*block) (texts []string) {
	for _, b := range blocks {
		texts = append(texts, r.block(b))
	}
	return texts
}

func (r *blockReader) block(b *block) string {
	if b == nil || slices.Contains(controlBlocks, b.Type) {
		return ""
	}
	switch b.Type {
	case "":
		return escape(b.plain)
	case "mrkdwn", "plain_text": // These come in that syntax.
		return cmp.Or(b.Text, &block{}).plain
	case "text":
		return r.block(b.Text)
	case "user", "canvas_user_mention":
		return "<@" + b.User + ">"
	case "channel":
		return "<#" + b.Chat + ">"
	case "broadcast", "usergroup":
		return "<!" + b.Range + b.UserGroup + ">"
	case "emoji":
		return ":" + escape(b.Name) + ":"
	case "divider":
		return "---"
	case "rich_text_section":
		return strings.Join(r.each(b.Elements...), "")
	case "rich_text_quote":
		return escapedQuote + strings.ReplaceAll(strings.Join(r.each(b.Elements...), ""), "\n", "\n"+escapedQuote)
	case "rich_text_preformatted":
		return "```\n" + strings.Join(r.each(b.Elements...), "") + "\n```"
	case "rich_text_list":
		return r.list(b)
	}
	return r.words(b)
}

const escapedQuote = "&gt; "

// words reads a block that has no layout of its own.
func (r *blockReader) words(b *block) string {
	parts := r.each(slices.Concat([]*block{b.Title, b.Subtitle, b.Caption, b.Text, b.Body, b.Output}, b.Fields, b.Elements, b.Tasks, b.Children)...)
	if b.Type == "task_card" {
		parts = append(parts, r.block(b.Details))
	}
	rows := make([][]string, len(b.Rows))
	for i, row := range b.Rows {
		rows[i] = r.each(row...)
	}
	text := markdown.JoinFilled("\n", append(parts, markdown.WriteTable(rows)))
	text = cmp.Or(text, r.block(b.Value), r.block(b.Fallback), escape(cmp.Or(b.Label, b.AltText)))
	if link := escape(cmp.Or(b.URL, b.ImageURL, b.VideoURL)); link != "" && text != "" && text != link {
		text += " (" + link + ")"
	} else if link != "" {
		text = link
	}
	if !slices.Contains(readBlocks, b.Type) {
		r.attached = append(r.attached, channels.Attachment{Kind: b.Type, Unreadable: true})
	}
	return text
}

func (r *blockReader) list(b *block) string {
	items := r.each(b.Elements...)
	for i, item := range items {
		marker := "- "
		if b.Style != nil && b.Style.plain == "ordered" {
			marker = strconv.Itoa(b.Offset+i+1) + ". "
		}
		items[i] = strings.Repeat("   ", min(max(b.Indent, 0), 8)) + marker + item
	}
	return strings.Join(items, "\n")
}
