package feishu

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/markdown"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// body is what a message says. Mentions in its text are still placeholders.
type body struct {
	text        string
	attachments []channels.Attachment
}

type post struct {
	Title   string          `json:"title,omitempty"`
	Content [][]postElement `json:"content"`
	Files   []postElement   `json:"files,omitempty"`
}

// postElement also has the fields of the messages that are one element alone.
type postElement struct {
	Tag      string `json:"tag"`
	Text     string `json:"text"`
	Href     string `json:"href,omitempty"`
	UserID   string `json:"user_id,omitempty"`
	UserName string `json:"user_name,omitempty"`
	Language string `json:"language,omitempty"`
	Emoji    string `json:"emoji_type,omitempty"`
	ImageKey string `json:"image_key,omitempty"`
	FileKey  string `json:"file_key,omitempty"`
	FileName string `json:"file_name,omitempty"`
	IsFolder bool   `json:"is_folder,omitempty"`
}

// read takes what it can from the content, whose form Feishu keeps extending.
func (e envelope) read() (b body) {
	switch e.kind {
	case "system", "":
	case "post":
		b = e.readPost()
	case "interactive":
		var c card
		_ = json.Unmarshal([]byte(e.content), &c)
		if b.text = cardText(c.Body.Elements); b.text == "" {
			b.attachments = []channels.Attachment{{Kind: "card"}}
		}
	default:
		var alone postElement
		_ = json.Unmarshal([]byte(e.content), &alone)
		if alone.Tag = e.kind; e.kind == "text" {
			b.text = alone.Text
		} else {
			b.attachments = []channels.Attachment{e.attachment(alone)}
		}
	}
	return b
}

func (e envelope) attachment(p postElement) channels.Attachment {
	file := channels.Attachment{Name: p.FileName, Ref: refOf("file", e.id, p.FileKey)}
	switch p.Tag {
	case "image", "img":
		return channels.Attachment{Kind: channels.Photo, Ref: refOf("image", e.id, p.ImageKey)}
	case "audio":
		file.Kind, file.Name = channels.VoiceNote, "voice.ogg"
	case "media":
		file.Kind = "video"
	case "file":
		file.Kind = "file"
	case "merge_forward":
		return channels.Attachment{Kind: "forwarded message"}
	default: // Feishu hands over no sticker or folder
		return channels.Attachment{Kind: strings.ReplaceAll(p.Tag, "_", " "), Name: p.FileName}
	}
	return file
}

func (e envelope) readPost() (b body) {
	var p post
	_ = json.Unmarshal([]byte(e.content), &p)
	if p.Content == nil { // then the words are under the name of their language
		var versions map[string]post
		_ = json.Unmarshal([]byte(e.content), &versions)
		for _, language := range slices.Sorted(maps.Keys(versions)) {
			if v := versions[language]; v.Content != nil {
				p = post{v.Title, v.Content, append(p.Files, v.Files...)}
				break
			}
		}
	}
	var rows []string
	if p.Title != "" {
		rows = append(rows, p.Title)
	}
	for _, row := range p.Content {
		var line strings.Builder
		for _, part := range row {
			if part.ImageKey != "" || part.FileKey != "" {
				b.attachments = append(b.attachments, e.attachment(part))
			} else {
				line.WriteString(e.words(part))
			}
		}
		rows = append(rows, line.String())
	}
	for _, file := range p.Files {
		if file.Tag = "file"; file.IsFolder {
			file.Tag = "folder"
		}
		b.attachments = append(b.attachments, e.attachment(file))
	}
	b.text = strings.Join(rows, "\n")
	return b
}

func (e envelope) words(p postElement) string {
	switch p.Tag {
	case "a":
		if p.Text != "" && p.Text != p.Href {
			return p.Text + " (" + p.Href + ")"
		}
		return p.Href
	case "at":
		for _, at := range e.mentions {
			if p.UserID == at.key || p.UserID == at.id {
				return at.key
			}
		}
		if p.UserID == "all" || p.UserID == everyone {
			return everyone
		}
		return "@" + cmp.Or(p.UserName, p.UserID)
	case "code_block":
		fence := md.Fence(p.Text, 3)
		return fence + strings.ToLower(p.Language) + "\n" + strings.TrimSuffix(p.Text, "\n") + "\n" + fence
	case "emotion":
		return "[" + p.Emoji + "]"
	case "hr":
		return "---"
	}
	return p.Text
}

// cardText returns a card's words, less its buttons.
func cardText(elements []element) string {
	var texts []string
	for _, el := range elements {
		switch el.Tag {
		case "markdown":
			texts = append(texts, markdown.Parse(el.Content).Plain())
		case "div":
			texts = append(texts, value(el.Text).Content)
		}
	}
	return strings.Join(texts, "\n")
}
