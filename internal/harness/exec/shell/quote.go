package shell

import (
	"strings"
	"unicode"
)

// Quote makes text one word of a shell line. It uses only single quotes and drops
// control characters but for tabs and line ends, or no grant could cover the line
// and the sandbox would lend it no credentials.
func Quote(text string) string {
	text = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
