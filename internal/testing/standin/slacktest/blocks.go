package slacktest

import (
	"encoding/json"
	"net/url"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
)

// node is a block or an element. It has only the fields that Slack would accept
// on the kinds known here; any other kind or field is refused.
type node struct {
	Type     string          `json:"type"`
	BlockID  string          `json:"block_id"`
	Elements []node          `json:"elements"`
	Text     json.RawMessage `json:"text"` // a string, or a node
	Emoji    bool            `json:"emoji"`
	URL      string          `json:"url"`
	Border   int             `json:"border"`
	ActionID string          `json:"action_id"`
	Value    string          `json:"value"`
	UserID   string          `json:"user_id"`
	Range    string          `json:"range"`
	Style    struct{ Bold, Italic, Strike, Code bool }
}

func strictly(data []byte, into any) bool { return loopback.DecodeStrictly(data, into) == nil }

var (
	ping     = regexp.MustCompile(`<(@|!(channel|here|everyone|subteam))`)
	bareName = regexp.MustCompile(`(^|\s)@\w`)
)

// show returns what a reader sees of a post or an edit, or the code that refuses it.
func show(r *request) (view chattest.Message, code string) {
	text := r.Get("text")
	// An edit looks for names unless it is told not to.
	linksNames := r.flag("link_names") || r.Get("parse") == "full" || r.method == "chat.update" && r.Get("parse") != "none"
	view.Notifies = ping.MatchString(text) || linksNames && bareName.MatchString(text)
	var blocks []node
	if r.Has("blocks") && !strictly([]byte(r.Get("blocks")), &blocks) || len(blocks) > 50 {
		return view, "invalid_blocks"
	}
	switch {
	case len(r.Get("blocks")) > 13_000:
		return view, "msg_blocks_too_long"
	case len(blocks) == 0 && text == "":
		return view, "no_text"
	case len(blocks) == 0:
		view.Text = unescape(text)
		return view, ""
	}
	p := page{Message: view, actions: map[string]bool{}}
	for _, b := range blocks {
		if !p.block(b) {
			return view, "invalid_blocks"
		}
	}
	p.Text = strings.Join(p.lines, "\n")
	return p.Message, ""
}

// page gathers what blocks show. Its methods report whether a node is valid.
type page struct {
	chattest.Message
	lines   []string
	actions map[string]bool
}

func (p *page) block(b node) bool {
	switch b.Type {
	case "section":
		text, ok := plainText(b.Text, 3000)
		p.lines = append(p.lines, text)
		return ok
	case "markdown":
		var text string
		ok := strictly(b.Text, &text) && text != "" && utf8.RuneCountInString(text) <= maxMarkdown
		p.lines, p.Notifies = append(p.lines, text), p.Notifies || pingInMarkdown.MatchString(text)
		return ok
	case "rich_text":
		return every(b.Elements, p.paragraph)
	case "actions":
		return len(b.Elements) <= 25 && every(b.Elements, p.button)
	}
	return false
}

func every(nodes []node, valid func(node) bool) bool {
	for _, n := range nodes {
		if !valid(n) {
			return false
		}
	}
	return len(nodes) > 0
}

func (p *page) paragraph(n node) bool {
	known := n.Type == "rich_text_section" && n.Border == 0 || n.Type == "rich_text_quote" || n.Type == "rich_text_preformatted"
	p.lines = append(p.lines, "")
	return known && every(n.Elements, p.inline)
}

func (p *page) inline(n node) bool {
	if n.Type == "user" || n.Type == "broadcast" {
		p.Notifies = true
		return true
	}
	var text string
	if !strictly(n.Text, &text) || text == "" {
		return false
	}
	p.lines[len(p.lines)-1] += text
	u, err := url.Parse(n.URL)
	return n.Type == "text" && n.URL == "" || n.Type == "link" && err == nil && u.Scheme != ""
}

func (p *page) button(n node) bool {
	label, ok := plainText(n.Text, 75)
	repeated := p.actions[n.ActionID]
	p.actions[n.ActionID] = true
	p.Buttons, p.Data = append(p.Buttons, label), append(p.Data, n.Value)
	return ok && n.Type == "button" && !repeated && len(n.Value) <= 2000
}

func plainText(raw json.RawMessage, limit int) (text string, ok bool) {
	var object node
	ok = strictly(raw, &object) && object.Type == "plain_text" && strictly(object.Text, &text)
	return unescape(text), ok && text != "" && utf8.RuneCountInString(text) <= limit
}
