package cardmd

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// join writes a line's pieces, and escapes the literal ones.
func join(pieces []piece) string {
	var merged []piece
	for _, p := range pieces {
		if last := len(merged) - 1; last >= 0 && p.kind == literal && merged[last].kind == literal {
			merged[last].text += p.text
		} else if p.text != "" {
			merged = append(merged, p)
		}
	}
	var b strings.Builder
	for i, p := range merged {
		if p.kind != literal {
			b.WriteString(p.text)
			continue
		}
		var before, after pieceKind
		if i > 0 {
			before = merged[i-1].kind
		}
		if i+1 < len(merged) {
			after = merged[i+1].kind
		}
		b.WriteString(escape(p.text, before, after))
	}
	return b.String()
}

var (
	// blockStart ends at a character that could start a block, at the start of a line.
	blockStart = regexp.MustCompile(`^(?:[0-9]+[.)]|[-+=#:\s])`)
	emojiName  = regexp.MustCompile(`^:[A-Za-z]\w*:`)
)

// escape makes text literal with numeric entities, as Feishu documents. The
// neighbours are of kind literal at the ends of the line.
func escape(text string, before, after pieceKind) string {
	var b strings.Builder
	blockAt := -1
	if before == literal {
		// Only a space that does not break is sure to indent.
		rest := strings.TrimLeft(text, " ")
		b.WriteString(strings.Repeat("&nbsp;", len(text)-len(rest)))
		text = rest
		blockAt = len(blockStart.FindString(text)) - 1
	}
	for at, r := range text {
		special := at == blockAt || strings.ContainsRune("\\`*_~[]<>&|$\r", r) || r == ':' && emojiName.MatchString(text[at:])
		// A mark of emphasis needs no space inside it, and no letter outside it.
		if at == 0 {
			special = special || before == opening && unicode.IsSpace(r) || before == closing && r != ' '
		}
		if at+utf8.RuneLen(r) == len(text) {
			special = special || after == closing && unicode.IsSpace(r) || after == opening && r != ' ' || after == markup && r == '!'
		}
		if special {
			b.WriteString("&#" + strconv.Itoa(int(r)) + ";")
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
