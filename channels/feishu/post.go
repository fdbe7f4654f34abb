package feishu

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/text/md"
)

type post struct {
	Title   string          `json:"title,omitempty"`
	Content [][]postElement `json:"content"`
	// Richer is the same content with its Markdown, such as tables, where Feishu gives that too.
	Richer [][]postElement `json:"content_v2,omitempty"`
	Files  []postElement   `json:"files,omitempty"`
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

func (e envelope) readPost() (b body) {
	var p post
	_ = json.Unmarshal([]byte(e.content), &p)
	if p.Content == nil { // then the words are under the name of their language
		var versions map[string]post
		_ = json.Unmarshal([]byte(e.content), &versions)
		for _, language := range slices.Sorted(maps.Keys(versions)) {
			if v := versions[language]; v.Content != nil {
				p = post{v.Title, v.Content, v.Richer, append(p.Files, v.Files...)}
				break
			}
		}
	}
	return e.postBody(p)
}

// postTags lists the elements of a post that are understood. Any other is read for its text, or else named.
var postTags = []string{"text", "md", "a", "at", "code_block", "emotion", "hr", "img", "media"}

func (e envelope) postBody(p post) (b body) {
	var rows []string
	if p.Title != "" {
		rows = append(rows, p.Title)
	}
	for _, row := range p.Content {
		for _, part := range row {
			if part.ImageKey != "" || part.FileKey != "" || part.Text == "" && !slices.Contains(postTags, part.Tag) {
				b.attachments = append(b.attachments, e.attachment(part))
			}
		}
	}
	if len(p.Richer) > 0 {
		p.Content = p.Richer
	}
	for _, row := range p.Content {
		var line strings.Builder
		for _, part := range row {
			line.WriteString(e.words(part))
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

var mentionTag = regexp.MustCompile(`<at user_id="([^"]*)">([^<]*)</at>`)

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
	case "md":
		return mentionTag.ReplaceAllStringFunc(p.Text, func(tag string) string {
			found := mentionTag.FindStringSubmatch(tag)
			return e.words(postElement{Tag: "at", UserID: found[1], UserName: found[2]})
		})
	case "emotion":
		return "[" + p.Emoji + "]"
	case "hr":
		return "---"
	}
	return p.Text
}
