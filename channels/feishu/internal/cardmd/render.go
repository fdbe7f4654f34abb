// Package cardmd writes styled text in the Markdown of Feishu's cards.
package cardmd

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/channels/internal/markdown"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

// PingTag matches the start of a tag that notifies someone. Nothing can be
// escaped in code, and Feishu does not promise to leave the tag alone there.
var PingTag = regexp.MustCompile(`(?i)<at\b`)

// Render returns a card's Markdown, which is CommonMark with Feishu's own tags.
// It returns "" if d is safe and exact only as plain text.
func Render(d markdown.Document) string {
	var out []string
	quoting := false
	for _, line := range lines(d) {
		block := len(line) > 0 && line[0].Style.Has(markdown.Block)
		quoted := len(line) > 0 && line[0].Style.Has(markdown.Quote) && !block
		if quoting && !quoted && len(line) > 0 {
			out = append(out, "") // or the quotation would take this line in
		}
		switch quoting = quoted; {
		case block && PingTag.MatchString(line[0].Text):
			return ""
		case block:
			fence := md.Fence(line[0].Text, 3)
			out = append(out, fence+line[0].Language, line[0].Text, fence)
		case quoted:
			out = append(out, "> "+renderLine(line))
		default:
			out = append(out, renderLine(line))
		}
	}
	return strings.Join(out, "\n")
}

// lines divides d at its line breaks. A code block counts as one line.
func lines(d markdown.Document) []markdown.Document {
	all := []markdown.Document{nil}
	for _, s := range d {
		pieces := []string{s.Text}
		if !s.Style.Has(markdown.Block) {
			pieces = strings.Split(s.Text, "\n")
		}
		for i, piece := range pieces {
			last := all[len(all)-1]
			if i > 0 || piece != "" && len(last) > 0 && (last[0].Style|s.Style).Has(markdown.Block) {
				all = append(all, nil)
			}
			if s.Text = piece; piece != "" {
				all[len(all)-1] = append(all[len(all)-1], s)
			}
		}
	}
	return all
}

// piece is a stretch of a line: literal text, or markup that is written as it is.
type piece struct {
	text string
	kind pieceKind
}

type pieceKind int

const (
	literal pieceKind = iota
	markup
	opening // of bold, italic or struck text
	closing
)

type emphasis struct {
	style markdown.Style
	mark  string
}

// emphases nest in this order. No two share a character, so neighbours cannot merge.
var emphases = []emphasis{{markdown.Strike, "~~"}, {markdown.Bold | markdown.Heading, "**"}, {markdown.Italic, "_"}}

func renderLine(line markdown.Document) string {
	var pieces []piece
	for run := range line.Runs(markdown.SameLink) {
		switch link := run[0].Link; {
		case link == "":
			pieces = append(pieces, emphasise(run, emphases)...)
		case strings.HasPrefix(strings.ToLower(link), "http"):
			pieces = append(pieces, linked(emphasise(run, emphases), link)...)
		default: // a card links only to the web
			pieces = append(pieces, piece{text: run.Plain()})
		}
	}
	return join(pieces)
}

func emphasise(d markdown.Document, left []emphasis) (pieces []piece) {
	if len(left) == 0 {
		return leaves(d)
	}
	e := left[0]
	for run := range d.Runs(func(a, b markdown.Span) bool { return a.Style.Has(e.style) == b.Style.Has(e.style) }) {
		inner := emphasise(run, left[1:])
		if run[0].Style.Has(e.style) {
			inner = slices.Concat([]piece{{e.mark, opening}}, inner, []piece{{e.mark, closing}})
		}
		pieces = append(pieces, inner...)
	}
	return pieces
}

func leaves(d markdown.Document) (pieces []piece) {
	for run := range d.Runs(func(a, b markdown.Span) bool { return a.Style.Has(markdown.Code) == b.Style.Has(markdown.Code) }) {
		switch text, code := run.Text(), run[0].Style.Has(markdown.Code); {
		case run[0].Link != "" || code && (PingTag.MatchString(text) || strings.Contains(text, "\r")):
			pieces = append(pieces, piece{text: text})
		case code:
			ticks := md.Fence(text, 1)
			if strings.Trim(text, " `") != text && strings.Trim(text, " ") != "" {
				text = " " + text + " "
			}
			pieces = append(pieces, piece{ticks + text + ticks, markup})
		default:
			pieces = append(pieces, linkAddresses(text)...)
		}
	}
	return pieces
}

var webAddress = regexp.MustCompile(`https?://[\w-]+\.[\w.~:/?#@!$&*+,;=%-]*[\w/=]`)

// linkAddresses makes each URL a link, since escapes would keep Feishu from finding it.
func linkAddresses(text string) (pieces []piece) {
	done := 0
	for _, at := range webAddress.FindAllStringIndex(text, -1) {
		address := text[at[0]:at[1]]
		pieces = append(append(pieces, piece{text: text[done:at[0]]}), linked([]piece{{text: address}}, address)...)
		done = at[1]
	}
	return append(pieces, piece{text: text[done:]})
}

var escapeTarget = strings.NewReplacer("(", "%28", ")", "%29", "<", "%3C", ">", "%3E", `\`, "%5C", `"`, "%22", "`", "%60", "|", "%7C")

func linked(label []piece, target string) []piece {
	if strings.Contains(target, ";") { // it may hold what reads as an entity
		target = strings.ReplaceAll(target, "&", "&amp;")
	}
	return slices.Concat([]piece{{"[", markup}}, label, []piece{{"](" + escapeTarget.Replace(target) + ")", markup}})
}
