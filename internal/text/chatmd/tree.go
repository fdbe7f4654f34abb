package chatmd

import (
	"bytes"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
)

// maxDepth bounds the nesting of a tree. What lies deeper keeps its text, and loses its look.
const maxDepth = 24

// Node is an element of a page, or with no Tag a piece of text. Its JSON form is part of the API.
type Node struct {
	Tag  string `json:"tag,omitempty"`
	Text string `json:"text,omitempty"`
	// Href is an http, https or mailto address.
	Href string `json:"href,omitempty"`
	// Info is a code block's language, a list's first number or a cell's alignment.
	Info     string `json:"info,omitempty"`
	Children []Node `json:"children,omitempty"`
}

// Tree parses Markdown for a page. It has no HTML and loads nothing: an image is a link.
func Tree(markdown string) []Node {
	src := source(markdown)
	return src.children(Parse(src), 0)
}

// Words returns a tree's text without its look, with a space after each block.
func Words(nodes []Node) string {
	var words strings.Builder
	for _, n := range nodes {
		words.WriteString(n.Text + Words(n.Children))
		if !slices.Contains([]string{"", "a", "code", "em", "strong", "del"}, n.Tag) {
			words.WriteByte(' ')
		}
	}
	return words.String()
}

type source []byte

func (s source) children(parent ast.Node, depth int) (nodes []Node) {
	for child := parent.FirstChild(); child != nil; child = child.NextSibling() {
		n := s.node(child, depth+1)
		if n.Tag == "" && n.Text == "" || depth >= maxDepth && len(n.Children) > 0 {
			nodes = append(nodes, n.Children...)
		} else {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

func (s source) node(from ast.Node, depth int) Node {
	n := Node{Children: s.children(from, depth)}
	switch from := from.(type) {
	case *ast.Text:
		if n.Text = string(from.Value(s)); !from.IsRaw() {
			n.Text = Unescape(withCellBreaks(from, n.Text))
		}
		if from.SoftLineBreak() || from.HardLineBreak() {
			n.Text += "\n"
		}
	case *ast.String:
		n.Text = string(from.Value)
	case *ast.Link:
		return link(n.Children, Unescape(string(from.Destination)))
	case *ast.Image:
		return link(n.Children, Unescape(string(from.Destination)))
	case *ast.AutoLink:
		if target := string(from.URL(s)); linkable(target) {
			return link([]Node{{Text: string(from.Label(s))}}, target)
		}
		n.Text = string(from.Label(s))
	case *ast.FencedCodeBlock:
		n.Tag, n.Text, n.Info = "pre", string(from.Lines().Value(s)), string(from.Language(s))
	case *ast.CodeBlock:
		n.Tag, n.Text = "pre", string(from.Lines().Value(s))
	case *ast.Heading:
		n.Tag = "h" + strconv.Itoa(from.Level)
	case *ast.Emphasis:
		if n.Tag = "strong"; from.Level == 1 {
			n.Tag = "em"
		}
	case *ast.List:
		if n.Tag = "ul"; from.IsOrdered() {
			n.Tag, n.Info = "ol", strconv.Itoa(from.Start)
		}
	case *gfm.TaskCheckBox:
		if n.Text = "☐ "; from.IsChecked {
			n.Text = "☑ "
		}
	case *gfm.TableHeader, *gfm.TableRow:
		n.Tag, n.Children = "tr", append(n.Children, s.extraCells(from)...)
	case *gfm.TableCell:
		if n.Tag, n.Info = "td", from.Alignment.String(); from.Parent().Kind() == gfm.KindTableHeader {
			n.Tag = "th"
		}
	default:
		n.Tag = plainTag(from.Kind())
	}
	return n
}

var breakTag = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)(\\?)<br ?/?>`) })

// withCellBreaks reads <br> as a line's end within a table, which has no other way to write one.
func withCellBreaks(n ast.Node, written string) string {
	if !strings.Contains(written, "<") {
		return written
	}
	for n != nil && n.Kind() != gfm.KindTableCell {
		n = n.Parent()
	}
	if n == nil {
		return written
	}
	return breakTag().ReplaceAllStringFunc(written, func(tag string) string {
		if tag[0] == '\\' {
			return tag
		}
		return "\n"
	})
}

func plainTag(kind ast.NodeKind) string {
	switch kind {
	case ast.KindParagraph:
		return "p"
	case ast.KindBlockquote:
		return "blockquote"
	case ast.KindListItem:
		return "li"
	case ast.KindThematicBreak:
		return "hr"
	case ast.KindCodeSpan:
		return "code"
	case gfm.KindStrikethrough:
		return "del"
	case gfm.KindTable:
		return "table"
	}
	return ""
}

func (s source) extraCells(row ast.Node) []Node {
	if extra := ExtraCells(s, row); extra != "" {
		return []Node{{Tag: "td", Text: extra}}
	}
	return nil
}

// ExtraCells returns what a table's row holds beyond its columns, which the parser drops.
func ExtraCells(source []byte, row ast.Node) string {
	last := row.LastChild().Lines()
	if last.Len() == 0 {
		return ""
	}
	rest, _, _ := bytes.Cut(source[last.At(0).Stop:], []byte("\n"))
	return Unescape(string(bytes.Trim(rest, "| \t\r")))
}

// link spells out a target that may not be followed.
func link(label []Node, target string) Node {
	switch {
	case !linkable(target):
		return Node{Children: append(label, Node{Text: " (" + target + ")"})}
	case len(label) == 0:
		label = []Node{{Text: target}}
	}
	return Node{Tag: "a", Href: target, Children: label}
}

func linkable(target string) bool {
	u, err := url.Parse(target)
	return err == nil && ((u.Scheme == "http" || u.Scheme == "https") && u.Host != "" || u.Scheme == "mailto" && u.Opaque != "")
}
