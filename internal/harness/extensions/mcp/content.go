package mcp

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/files/picture"
)

const maxPictures = 8

// result is that of a tool, a resource or a prompt.
type result struct {
	Content    []content       `json:"content"`
	Structured json.RawMessage `json:"structuredContent"`
	IsError    bool            `json:"isError"`
	Contents   []content       `json:"contents"`
	Messages   []struct {
		Role    string  `json:"role"`
		Content content `json:"content"`
	} `json:"messages"`
}

// content is any kind of block, or a resource's contents.
type content struct {
	Type      string   `json:"type"`
	Text      string   `json:"text"`
	Data      string   `json:"data"`
	Blob      string   `json:"blob"`
	MediaType string   `json:"mimeType"`
	URI       string   `json:"uri"`
	Name      string   `json:"name"`
	Resource  *content `json:"resource"`
}

// render returns a result as text, and shows its pictures.
func render(env tool.Env, raw json.RawMessage) (text string, failed bool, err error) {
	var r result
	if err := json.Unmarshal(raw, &r); err != nil {
		return "", false, fmt.Errorf("the server answered, but not as the protocol says: %w", err)
	}
	p := page{env: env}
	for _, c := range slices.Concat(r.Content, r.Contents) {
		p.add(c)
	}
	for _, m := range r.Messages {
		if len(r.Messages) > 1 {
			p.parts = append(p.parts, "["+m.Role+"]")
		}
		p.add(m.Content)
	}
	// Servers are meant to repeat this as text, but some give only a sentence about it.
	if len(r.Structured) > 0 && string(r.Structured) != "null" && !repeats(r.Structured, r.Content) {
		p.parts = append(p.parts, string(r.Structured))
	}
	return strings.Join(p.parts, "\n"), r.IsError, nil
}

// repeats reports whether the blocks say what structured does: as JSON, or as the
// very text or media that it wraps.
func repeats(structured json.RawMessage, blocks []content) bool {
	var members map[string]json.RawMessage
	_ = json.Unmarshal(structured, &members) // Anything but an object has none.
	return slices.ContainsFunc(blocks, func(c content) bool {
		for _, member := range members {
			var text string
			if len(members) == 1 && json.Unmarshal(member, &text) == nil && text == c.Text {
				return true
			}
		}
		return json.Valid([]byte(c.Text)) || c.Data != "" && bytes.Contains(structured, []byte(c.Data))
	})
}

type page struct {
	env      tool.Env
	parts    []string
	pictures int
}

func (p *page) add(c content) {
	switch {
	case c.Resource != nil:
		p.parts = append(p.parts, "Resource "+c.Resource.URI+":")
		p.add(*c.Resource)
	case c.Type == "resource_link":
		p.parts = append(p.parts, fmt.Sprintf("Link to the resource %s: %s", c.Name, c.URI))
	case c.Data != "" || c.Blob != "":
		p.parts = append(p.parts, p.binary(c))
	case c.Type == "text" || c.Type == "":
		p.parts = append(p.parts, c.Text)
	default:
		p.parts = append(p.parts, fmt.Sprintf("(Content of the type %q is left out.)", c.Type))
	}
}

func (p *page) binary(c content) string {
	data, err := base64.StdEncoding.DecodeString(cmp.Or(c.Data, c.Blob))
	if err != nil {
		return "(Content that is not valid base64 is left out.)"
	}
	kind := http.DetectContentType(data)
	switch {
	case strings.HasPrefix(kind, "text/"):
		return string(data)
	case !picture.Supported(kind) || p.env.Show == nil || p.pictures >= maxPictures:
		return fmt.Sprintf("(%d bytes of %s are left out.)", len(data), cmp.Or(c.MediaType, kind))
	}
	if err := p.env.Show(model.Image{MediaType: kind, Data: data}); err != nil {
		return fmt.Sprintf("(A picture cannot be shown: %v.)", err)
	}
	p.pictures++
	return fmt.Sprintf("(A picture: %s, %d bytes.)", kind, len(data))
}
