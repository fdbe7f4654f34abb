package jsonfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tailscale/hujson"
	"github.com/tidwall/jsonc"

	"github.com/ohmo-dev/ohmo/internal/files/textfile"
)

const (
	// maxDepth bounds nesting, which hujson would follow until the stack ran out.
	maxDepth = 100
	// maxTokens bounds memory, since each takes over 100 bytes.
	maxTokens = 1_000_000
	jsonSpace = " \t\r\n"
)

// parseValue returns the one value in text, or an error and its offset. The standard
// decoder checks the text first, since hujson bounds no depth and its errors quote secrets.
func parseValue(text string) (v hujson.Value, offset int, err error) {
	standard := jsonc.ToJSON([]byte(text)) // Comments become spaces, so offsets hold.
	decoder, lastKey := json.NewDecoder(bytes.NewReader(standard)), ""
	decoder.UseNumber()
	for depth, tokens := 0, 1; err == nil; tokens++ {
		var token json.Token
		token, err = decoder.Token()
		rest := bytes.TrimLeft(standard[decoder.InputOffset():], jsonSpace)
		offset = len(standard) - len(rest)
		switch name, isText := token.(string); {
		case tokens > maxTokens:
			return v, offset, fmt.Errorf("there may be at most %d keys, values and brackets", maxTokens)
		case isText && bytes.HasPrefix(rest, []byte(":")):
			lastKey = fmt.Sprintf(" after the key %.60q", name)
		case token == json.Delim('{') || token == json.Delim('['):
			if depth++; depth > maxDepth {
				return v, int(decoder.InputOffset()), fmt.Errorf("brackets may nest at most %d deep", maxDepth)
			}
		case token == json.Delim('}') || token == json.Delim(']'):
			depth--
		case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
			return v, len(text), fmt.Errorf("not valid JSON%s: the file ends too early; add the closing quote or bracket", lastKey)
		}
		if err == nil && depth == 0 {
			if len(rest) > 0 {
				break
			}
			if v, err = hujson.Parse([]byte(text)); err == nil {
				return v, 0, nil
			}
		}
	}
	before := strings.TrimRight(string(standard[:offset]), jsonSpace)
	return v, offset, fmt.Errorf("not valid JSON%s: %s", lastKey, syntaxFix(before, string(standard[offset:]), err == nil))
}

// syntaxFix says how to correct a fault that stands between before and rest, and
// quotes neither. complete means that before is a whole value.
func syntaxFix(before, rest string, complete bool) string {
	first, _ := utf8.DecodeRuneInString(rest)
	switch narrow := textfile.Plain(string(first)); {
	case strings.HasPrefix(rest, "```"):
		return "remove the lines of ``` and any text around the JSON"
	case strings.ContainsRune("“”„‘’", first):
		return fmt.Sprintf(`%c is a curly quote; type " in its place`, first)
	case narrow == "":
		return fmt.Sprintf("there is an unusual space here, %U; type an ordinary one in its place", first)
	case narrow != string(first) && !unicode.IsLetter(first) && !unicode.IsDigit(first):
		return fmt.Sprintf("%c is full-width; type %s in its place", first, narrow)
	case complete:
		return "remove what follows the last }"
	case first != '#' && before != "" && !strings.ContainsAny(before[len(before)-1:], "{[,:"):
		return "a comma, colon, quote or bracket is missing here or on the line before"
	case first == '"':
		return `close the quotes on the same line, and write a backslash as \\`
	}
	return "put keys and text in straight double quotes, write true, false and null in lower case, and start comments with //"
}
