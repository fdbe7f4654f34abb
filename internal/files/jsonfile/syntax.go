package jsonfile

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ohmo-dev/ohmo/internal/files/textfile"
)

// maxDepth bounds nesting, which the parser would follow until the stack ran out.
const maxDepth = 100

// checkDepth counts the brackets that stand outside strings and comments.
func (f *File) checkDepth() error {
	text, depth := f.text.Content, 0
	for at := 0; at < len(text); at++ {
		switch rest := text[at:]; {
		case rest[0] == '"':
			for at++; at < len(text) && text[at] != '"'; at++ {
				if text[at] == '\\' {
					at++
				}
			}
		case strings.HasPrefix(rest, "//"):
			at += strings.IndexByte(rest, '\n') // The text ends with one.
		case strings.HasPrefix(rest, "/*"):
			comment, _, _ := strings.Cut(rest[2:], "*/")
			at += len(comment) + 3
		case rest[0] == '{' || rest[0] == '[':
			if depth++; depth > maxDepth {
				return fmt.Errorf("%s: brackets may nest at most %d deep", f.placeAt(at), maxDepth)
			}
		case rest[0] == '}' || rest[0] == ']':
			depth--
		}
	}
	return nil
}

var (
	parserPosition = regexp.MustCompile(`(?s)^hujson: line (\d+), column (\d+): (.*)`)
	memberName     = regexp.MustCompile(`"([\w.:-]+)"\s*:`)
)

// syntaxError rewords the parser's error, which may quote a secret.
func (f *File) syntaxError(err error) error {
	match := parserPosition.FindStringSubmatch(err.Error())
	if match == nil {
		return fmt.Errorf("%s: this is not valid JSON", f.path)
	}
	line, _ := strconv.Atoi(match[1])
	column, _ := strconv.Atoi(match[2])
	lines := strings.SplitAfter(f.text.Content, "\n")
	offset := len(strings.Join(lines[:min(line-1, len(lines))], "")) + column - 1
	near := ""
	if names := memberName.FindAllStringSubmatch(f.text.Content[:min(offset, len(f.text.Content))], -1); names != nil {
		near = fmt.Sprintf(" after the key %q", names[len(names)-1][1])
	}
	fix := cmp.Or(lookAlike(f.text.Content[min(offset, len(f.text.Content)):]), syntaxFix(match[3]))
	return fmt.Errorf("%s:%d: not valid JSON%s: %s", f.path, min(line, len(lines)-1), near, fix)
}

// lookAlike names what a word processor, an input method or a chat has put at the
// start of rest, or returns "".
func lookAlike(rest string) string {
	first, _ := utf8.DecodeRuneInString(rest)
	switch narrow := textfile.Plain(string(first)); {
	case strings.HasPrefix(rest, "```"):
		return "remove the lines of ``` and any text around the JSON"
	case first <= unicode.MaxASCII:
		return ""
	case strings.ContainsRune("“”„‘’", first):
		return fmt.Sprintf(`%c is a curly quote; type " in its place`, first)
	case narrow == "":
		return fmt.Sprintf("there is an unusual space here, %U; type an ordinary one in its place", first)
	case narrow != string(first) && !unicode.IsLetter(first) && !unicode.IsDigit(first):
		return fmt.Sprintf("%c is full-width; type %s in its place", first, narrow)
	}
	return ""
}

func syntaxFix(cause string) string {
	switch {
	case strings.HasPrefix(cause, `invalid literal: "`):
		return `close the quotes on the same line, and write a backslash as \\`
	case strings.HasPrefix(cause, "invalid literal"), strings.Contains(cause, "at start of"):
		return `put keys and text in straight double quotes, write true, false and null in lower case, and start comments with //`
	case strings.Contains(cause, "unexpected EOF"):
		return "the file ends too early; add the closing quote or bracket"
	case strings.Contains(cause, "after object name"):
		return "put a colon between the key and its value"
	case strings.Contains(cause, "after top-level"):
		return "remove what follows the last }"
	}
	return "a comma, quote or bracket is missing here or on the line before"
}
