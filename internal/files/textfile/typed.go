package textfile

import (
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// Trim removes the space around a value, with the invisible marks that come along
// when one is copied from a page or a chat.
func Trim(value string) string {
	return strings.TrimFunc(value, func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune("\u200B\u200E\u200F\u202A\u202C\u2060\uFEFF", r)
	})
}

// Unquote trims a value, and removes one pair of curly quotes that holds all of it.
func Unquote(value string) string {
	value = Trim(value)
	for _, pair := range [][2]string{{"“", "”"}, {"‘", "’"}, {"„", "“"}, {"”", "”"}} {
		inner, opened := strings.CutPrefix(value, pair[0])
		inner, closed := strings.CutSuffix(inner, pair[1])
		if opened && closed && !strings.ContainsAny(inner, pair[0]+pair[1]) {
			return Trim(inner)
		}
	}
	return value
}

// Plain is [Unquote] for an id, a number, an address or a keyword, which an input
// method may have made full-width. Text in another script stays as it is.
func Plain(value string) string {
	if value = Unquote(value); isASCII(value) {
		return value
	}
	if narrow := strings.ReplaceAll(width.Fold.String(value), "。", "."); isASCII(narrow) {
		return narrow
	}
	return value
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII })
}

// Keyword is [Plain] in lower case, and without a closing period.
func Keyword(value string) string { return strings.ToLower(strings.TrimSuffix(Plain(value), ".")) }

// Truth reads yes or no in any usual spelling.
func Truth(value string) (truth, ok bool) {
	switch Keyword(value) {
	case "true", "yes", "on", "1":
		return true, true
	case "false", "no", "off", "0":
		return false, true
	}
	return false, false
}

// IsComma reports whether r parts the entries of a list.
func IsComma(r rune) bool { return r == ',' || r == '，' || r == '、' || r == '；' }

// Unfence empties the two lines of a Markdown code fence that holds all of content,
// as when it was copied from a chat. The other lines keep their numbers.
func Unfence(content string) string {
	all := strings.TrimSpace(content)
	opening, rest, _ := strings.Cut(all, "\n")
	last := strings.LastIndexByte(rest, '\n') + 1
	closing := strings.TrimSpace(rest[last:])
	if len(closing) < 3 || strings.Trim(closing, "`") != "" || !strings.HasPrefix(opening, closing) {
		return content
	}
	return content[:strings.IndexByte(content, '`')] + "\n" + rest[:last]
}
