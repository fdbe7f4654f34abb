package webclient

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

// A tree can take far more memory than its source, and Markdown more than its
// tree, so each has bounds of its own.
const (
	maxTags           = 30_000
	maxAttributeBytes = 2000
	maxDepth          = 64
	maxTableCells     = 50_000
)

// parse returns the tree of a document, or of its start if cut is set.
func parse(source string) (doc *html.Node, cut bool, err error) {
	source, cut = simplify(source)
	if doc, err = html.ParseWithOptions(strings.NewReader(source), html.ParseOptionEnableScripting(false)); err != nil {
		return nil, false, fmt.Errorf("the page cannot be read: %w", err)
	}
	kept := budget{nodes: 3 * maxTags, bytes: 2 << 20}
	kept.prune(doc, 0)
	for n := range doc.Descendants() {
		if n.DataAtom == atom.Samp {
			n.Data, n.DataAtom = "code", atom.Code
		}
	}
	return doc, cut || kept.spent, nil
}

// simplify drops the markup that Markdown has no use for, and all after maxTags.
func simplify(source string) (simple string, cut bool) {
	var out strings.Builder
	tokens, tags, inCode := html.NewTokenizer(strings.NewReader(source)), 0, false
	for {
		switch kind := tokens.Next(); kind {
		case html.ErrorToken:
			return out.String(), false
		case html.TextToken:
			if !inCode {
				out.Write(tokens.Raw())
			}
		case html.StartTagToken, html.SelfClosingTagToken, html.EndTagToken:
			name, hasAttributes := tokens.TagName()
			tag := html.Token{Type: kind, Data: string(name)}
			inCode = false
			switch tag.Data {
			case "script", "style":
				inCode = kind != html.EndTagToken
				continue
			case "font", "big", "small", "tt", "u", "nobr", "strike":
				continue
			case "noscript":
				tokens.NextIsNotRawText()
			case "b", "strong", "i", "em", "s":
				// Left open, these are copied into every later block, but only three alike.
				hasAttributes = false
			case "code":
				tag.Data = "samp" // It needs its class, and under this name is not copied.
			}
			for hasAttributes {
				var key, value []byte
				if key, value, hasAttributes = tokens.TagAttr(); isUseful(string(key), value) && len(tag.Attr) < 10 {
					tag.Attr = append(tag.Attr, html.Attribute{Key: string(key), Val: string(value)})
				}
			}
			if kind != html.EndTagToken || tag.Data == "p" || tag.Data == "br" {
				if tags++; tags > maxTags { // Those two end tags make an element if none is open.
					return out.String(), true
				}
			}
			out.WriteString(tag.String())
		}
	}
}

func isUseful(key string, value []byte) bool {
	switch key {
	case "href", "src", "alt", "class", "id", "role", "hidden", "style", "aria-hidden", "start":
		return len(value) <= maxAttributeBytes
	case "colspan", "rowspan":
		span, err := strconv.Atoi(string(value))
		return err == nil && span > 0 && span <= 100
	}
	return false
}

// budget is what may still be kept of a tree.
type budget struct {
	nodes, bytes int
	spent        bool
}

// prune removes what is over the budget, and reduces what is too deep to its text.
func (b *budget) prune(n *html.Node, depth int) {
	if depth == maxDepth && n.FirstChild != nil {
		text := &html.Node{Type: html.TextNode, Data: textOf(n), Parent: n}
		n.FirstChild, n.LastChild = text, text
	}
	if n.Type == html.TextNode && len(n.Data) > b.bytes {
		n.Data, b.spent = clip.Head(n.Data, b.bytes), true
	}
	b.nodes--
	b.bytes -= len(n.Data) + len(attribute(n, "href")) + len(attribute(n, "src"))
	for child := n.FirstChild; child != nil; {
		next := child.NextSibling
		if b.spent = b.spent || b.nodes <= 0 || b.bytes <= 0; b.spent {
			n.RemoveChild(child)
		} else {
			b.prune(child, depth+1)
		}
		child = next
	}
}

// flattenVastTables turns tables into plain blocks once the grids, in which
// every row is as wide as the widest, pass maxTableCells.
func flattenVastTables(root *html.Node) {
	cells := 0
	for table := range root.Descendants() {
		if table.Type != html.ElementNode || table.Data != "table" {
			continue
		}
		rows, width, widest := 0, 0, 0
		for n := range table.Descendants() {
			switch n.Data {
			case "tr":
				rows, width = rows+1, 0
			case "td", "th":
				across, _ := strconv.Atoi(attribute(n, "colspan"))
				down, _ := strconv.Atoi(attribute(n, "rowspan"))
				width += max(across, 1)
				widest, cells = max(widest, width), cells+max(across, 1)*down
			}
		}
		if cells += rows * widest; cells > maxTableCells {
			table.Data, table.DataAtom = "div", 0
		}
	}
}

func attribute(n *html.Node, key string) string {
	for _, a := range n.Attr {
		if a.Key == key {
			return a.Val
		}
	}
	return ""
}

func hasClass(n *html.Node, class string) bool {
	return slices.Contains(strings.Fields(attribute(n, "class")), class)
}

// first returns the first element under root that matches, or nil.
func first(root *html.Node, matches func(*html.Node) bool) *html.Node {
	for n := range root.Descendants() {
		if n.Type == html.ElementNode && matches(n) {
			return n
		}
	}
	return nil
}

// textOf returns the text under n, on one line.
func textOf(n *html.Node) string {
	var text strings.Builder
	for n := range n.Descendants() {
		if n.Type == html.TextNode {
			text.WriteString(n.Data)
		}
	}
	return strings.Join(strings.Fields(text.String()), " ")
}
