package mailtext

import (
	"bytes"
	"cmp"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// maxLinkBytes leaves out the longest tracking links, which would be most of a newsletter.
const maxLinkBytes = 500

// htmlText returns what a reader sees, with the links' addresses. It builds no tree, and shows
// no table as a grid, since mail uses tables for layout.
func htmlText(source string) string {
	var p page
	// hidden is the element whose content is left out, and depth counts those of its kind that are open.
	var hidden atom.Atom
	depth := 0
	for tokens := html.NewTokenizer(strings.NewReader(source)); tokens.Next() != html.ErrorToken; {
		switch t := tokens.Token(); {
		case depth > 0:
			if t.DataAtom == hidden && t.Type == html.StartTagToken {
				depth++
			} else if t.DataAtom == hidden && t.Type == html.EndTagToken {
				depth--
			}
		case t.Type == html.TextToken:
			p.write(t.Data)
		case t.Type == html.StartTagToken && isHidden(t):
			hidden, depth = t.DataAtom, 1
		default:
			p.tag(t)
		}
	}
	return string(bytes.TrimSpace(p.text))
}

func isHidden(t html.Token) bool {
	switch t.DataAtom {
	case atom.Style, atom.Script, atom.Title, atom.Template, atom.Noscript:
		return true
	case atom.Div, atom.Span, atom.Table: // Others may lack an end tag.
		return strings.Contains(strings.ReplaceAll(strings.ToLower(attribute(t, "style")), " ", ""), "display:none")
	}
	return false
}

func attribute(t html.Token, key string) string {
	for _, a := range t.Attr {
		if a.Key == key {
			return strings.TrimSpace(a.Val)
		}
	}
	return ""
}

// page is text under way. Gaps wait until there is more to write, so that empty elements leave none.
type page struct {
	text   []byte
	breaks int
	gap    string
	bullet string
	quoted int
	inPre  bool
	// link is the address of the open link, whose text starts at linkStart.
	link      string
	linkStart int
}

func (p *page) write(text string) {
	for _, r := range text {
		switch {
		case r == '\n' && p.inPre:
			p.breaks++
		case unicode.IsSpace(r) && !p.inPre:
			p.gap = cmp.Or(p.gap, " ")
		case r == '\u200B' || r == '\u200C' && p.gap != "" || r == '\u034F' || r == '\u00AD' || r == '\uFEFF': // Newsletters pad with these.
		default:
			if p.breaks > 0 || len(p.text) == 0 {
				p.gap = strings.Repeat("\n", min(p.breaks, 2)) + strings.Repeat("> ", min(p.quoted, 5)) + p.bullet
			}
			p.text = append(append(p.text, p.gap...), string(r)...)
			p.breaks, p.gap, p.bullet = 0, "", ""
		}
	}
}

func (p *page) tag(t html.Token) {
	opens := t.Type != html.EndTagToken
	switch t.DataAtom {
	case atom.Br:
		p.breaks++
	case atom.P, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Hr:
		p.breaks = 2
	case atom.Div, atom.Tr, atom.Table, atom.Ul, atom.Ol, atom.Dt, atom.Dd, atom.Section, atom.Header, atom.Footer, atom.Center:
		p.breaks = max(p.breaks, 1)
	case atom.Li:
		if p.breaks, p.bullet = max(p.breaks, 1), ""; opens {
			p.bullet = "- "
		}
	case atom.Pre:
		p.breaks, p.inPre = max(p.breaks, 1), opens
	case atom.Blockquote:
		if p.breaks = max(p.breaks, 1); opens {
			p.quoted++
		} else {
			p.quoted = max(p.quoted-1, 0)
		}
	case atom.Td, atom.Th:
		p.gap = " | "
	case atom.Img:
		if alt := attribute(t, "alt"); alt != "" {
			p.write("[" + alt + "]")
		}
	case atom.A:
		p.anchor(attribute(t, "href"))
	}
}

// anchor ends the open link, and starts one if it is given an address.
func (p *page) anchor(address string) {
	if words := string(bytes.TrimSpace(p.text[p.linkStart:])); p.link != "" && words != "" && !strings.Contains(words, strings.TrimSuffix(p.link, "/")) {
		p.text = append(p.text, " <"+p.link+">"...)
	}
	p.link, p.linkStart = "", len(p.text)
	if address = strings.TrimPrefix(address, "mailto:"); len(address) <= maxLinkBytes && (strings.HasPrefix(address, "http") || strings.Contains(address, "@")) {
		p.link = oneLine(address)
	}
}
