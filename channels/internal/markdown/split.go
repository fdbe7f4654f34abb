package markdown

import (
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"github.com/ohmo-dev/ohmo/channels"
)

// Split divides d into parts for which fits is true. A platform's fits renders
// the part and measures the result; it must accept any one character.
//
// A cut falls between paragraphs, or else lines, words or characters, whichever
// leaves the part at least half full. Only white space is dropped: the line
// breaks or the space at a cut, and a part that would show nothing. A space in
// code is kept.
func (d Document) Split(fits func(Document) bool) []Document {
	var parts []Document
	for text := d.Text(); text != ""; {
		end, resume := d.nextCut(text, fits)
		if !blank(text[:end]) {
			parts = append(parts, d.head(end))
		}
		_, d = d.cut(resume)
		text = text[resume:]
	}
	return parts
}

// Parts is a channel's Split, given how it renders a part and whether one fits a message.
func Parts(source string, render func(Document) string, fits func(Document) bool) []channels.Part {
	return RichParts(source, render, func(Document) string { return "" }, fits)
}

// RichParts is [Parts] for a platform that can show tables. rich renders a part that has one, or returns "".
func RichParts(source string, render, rich func(Document) string, fits func(Document) bool) (parts []channels.Part) {
	for _, d := range Parse(source).Split(fits) {
		part := channels.Part{Markup: render(d), Plain: d.Plain()}
		if slices.ContainsFunc(d, func(s Span) bool { return s.Table() != nil }) {
			part.Rich = rich(d)
		}
		parts = append(parts, part)
	}
	return parts
}

// nextCut returns where the first part of d ends and where the second begins.
func (d Document) nextCut(text string, fits func(Document) bool) (end, resume int) {
	room := longest(text, func(n int) bool { return fits(d.head(n)) })
	if room == len(text) {
		return room, room
	}
	for {
		end, resume = d.boundary(text, room)
		// Less text can need more room: half a label makes its link's target worth showing.
		if _, first := utf8.DecodeRuneInString(text); end <= first || fits(d.head(end)) {
			return end, resume
		}
		room = runeStart(text, end-1)
	}
}

// longest returns the most bytes of text that fit, and at least one character.
// It never tries much more than fits, so a long text is not rendered for each part.
func longest(text string, fits func(n int) bool) int {
	low, high := 0, runeStart(text, 4096)
	for fits(high) {
		if high == len(text) {
			return high
		}
		low, high = high, runeStart(text, 2*high)
	}
	more := sort.Search(high-low, func(i int) bool { return !fits(runeStart(text, low+i+1)) })
	_, first := utf8.DecodeRuneInString(text)
	return max(first, runeStart(text, low+more))
}

func runeStart(text string, at int) int {
	if at >= len(text) {
		return len(text)
	}
	for at > 0 && !utf8.RuneStart(text[at]) {
		at--
	}
	return at
}

// boundary finds the best cut within the first room bytes.
func (d Document) boundary(text string, room int) (end, resume int) {
	for _, separator := range []string{"\n\n", "\n", " "} {
		at := strings.LastIndex(text[:min(room+len(separator), len(text))], separator)
		if at <= 0 || at < room/2 {
			continue
		}
		last := d.head(at + 1)
		switch style := last[len(last)-1].Style; {
		case separator == " " && style.Has(Code|Block):
			return min(at+1, room), min(at+1, room)
		case separator == "\n\n" && style.Has(Block):
			// An empty line in code is a line like any other.
		default:
			return at, at + len(separator)
		}
	}
	// Keep an accent with its letter and an emoji with its modifiers, if they fit at all.
	for state := -1; ; {
		var character string
		character, _, _, state = uniseg.FirstGraphemeClusterInString(text[end:], state)
		if end+len(character) > room {
			break
		}
		end += len(character)
	}
	if end == 0 {
		end = room
	}
	return end, end
}
