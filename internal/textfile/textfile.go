// Package textfile reads text as people's editors save it.
package textfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text is a file's content.
type Text struct {
	// Content is UTF-8, with "\n" line ends and no byte-order mark.
	Content string
	// CRLF reports whether the file has Windows line ends.
	CRLF bool
	// BadLine is the first line that is not text in a supported encoding, or 0.
	BadLine int
}

var toUnix = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "\uFFFD")

// Read decodes a file of UTF-8, or of UTF-16 with a byte-order mark. A missing
// file is empty.
func Read(path string) (Text, error) {
	raw, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Text{}, nil
	}
	if err != nil {
		return Text{}, err
	}
	decoded, _, err := transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), string(raw))
	if err != nil {
		return Text{}, fmt.Errorf("read %s: %w", path, err)
	}
	text := Text{
		Content: toUnix.Replace(strings.ToValidUTF8(decoded, "\uFFFD")),
		CRLF:    strings.Contains(decoded, "\r\n"),
	}
	if before, _, bad := strings.Cut(text.Content, "\uFFFD"); bad && !strings.Contains(string(raw), "\uFFFD") {
		text.BadLine = 1 + strings.Count(before, "\n")
	}
	return text, nil
}
