package markdown

import (
	"net/url"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"

	"github.com/ohmo-dev/ohmo/internal/text/chatmd"
)

func (b *builder) inlines(parent ast.Node, look Span) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		b.inline(n, look)
	}
}

func (b *builder) inline(node ast.Node, look Span) {
	switch n := node.(type) {
	case *ast.Text:
		text := string(n.Value(b.source))
		if !n.IsRaw() {
			text = chatmd.Unescape(text)
		}
		b.add(look, text)
		if n.SoftLineBreak() || n.HardLineBreak() {
			b.add(look, "\n"+b.indent)
		}
	case *ast.Link:
		b.link(n, look, n.Destination, n.Title)
	case *ast.Image:
		b.link(n, look, n.Destination, n.Title)
	case *ast.AutoLink:
		b.address(n, look)
	case *gfm.TaskCheckBox:
		if n.IsChecked {
			b.add(look, "☑ ")
		} else {
			b.add(look, "☐ ")
		}
	default:
		look.Style |= styleOf(n)
		b.inlines(n, look)
	}
}

func styleOf(node ast.Node) Style {
	switch n := node.(type) {
	case *ast.CodeSpan:
		return Code
	case *gfm.Strikethrough:
		return Strike
	case *ast.Emphasis:
		if n.Level == 1 {
			return Italic
		}
		return Bold
	}
	return 0
}

// link adds a link or an image. A target that cannot be a link is spelt out.
func (b *builder) link(n ast.Node, look Span, destination, title []byte) {
	target := chatmd.Unescape(string(destination))
	label := b.words(n)
	switch {
	case blank(label):
		b.inlines(n, look)
		b.add(look, target)
	case look.Link == "" && linkable(target):
		linked := look
		linked.Link = target
		b.inlines(n, linked)
	default:
		b.inlines(n, look)
		if target != "" && target != label {
			b.add(look, " ("+target+")")
		}
	}
	if len(title) > 0 {
		b.add(look, ` "`+chatmd.Unescape(string(title))+`"`)
	}
}

// words returns all the text under a node, without link targets.
func (b *builder) words(n ast.Node) string {
	var words strings.Builder
	_ = ast.Walk(n, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if text, ok := n.(*ast.Text); ok && entering {
			words.Write(text.Value(b.source))
		}
		return ast.WalkContinue, nil
	})
	return chatmd.Unescape(words.String())
}

// address adds a URL or an email address that stands for itself. It stays text,
// since platforms find those themselves and know better where they end.
func (b *builder) address(n *ast.AutoLink, look Span) {
	text := string(n.Label(b.source))
	if at := n.Pos(); at >= 0 && at < len(b.source) && b.source[at] == '<' {
		text = "<" + text + ">"
	}
	b.add(look, text)
}

// maxLink lets a link and some of its label fit the smallest platform's message.
const maxLink = 1000

func linkable(target string) bool {
	u, err := url.Parse(target)
	if err != nil || len(target) > maxLink || strings.ContainsFunc(target, unicode.IsSpace) {
		return false
	}
	switch u.Scheme {
	case "http", "https":
		// Telegram drops a link to a host such as localhost, target and all.
		return strings.Contains(u.Hostname(), ".")
	case "mailto":
		return u.Opaque != ""
	}
	return false
}
