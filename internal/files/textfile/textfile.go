// Package textfile reads text as people's editors save it, and writes it back the same way.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/ohmo-dev/ohmo/internal/files/atomicfile"
)

// MaxBytes is the size of the largest file that is read.
const MaxBytes = 16 << 20

const byteOrderMark = "\uFEFF"

// Text is a file's content.
type Text struct {
	// Content is UTF-8, with "\n" line ends and no byte-order mark.
	Content string

	wide         encoding.Encoding
	marked, crlf bool
}

// UTF16 returns the encoding of text that starts with UTF-16's byte-order mark,
// and nil for any other. It treats the mark as a character.
func UTF16(start []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(start, []byte{0xFF, 0xFE}):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(start, []byte{0xFE, 0xFF}):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}

// Read is [Decode] for a file. One that is missing is empty.
func Read(path string) (Text, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Text{}, nil
	}
	if err != nil {
		return Text{}, err
	}
	defer file.Close()
	raw, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	if err != nil {
		return Text{}, err
	}
	text, err := Text{}, fmt.Errorf("the file is over %d MB", MaxBytes>>20)
	if len(raw) <= MaxBytes {
		text, err = Decode(raw)
	}
	if err != nil {
		return Text{}, &fs.PathError{Op: "read", Path: path, Err: err}
	}
	return text, nil
}

// Decode takes UTF-8, or UTF-16 with a byte-order mark. Other encodings cannot
// be told apart for sure, so they are refused.
func Decode(raw []byte) (Text, error) {
	t, content := Text{wide: UTF16(raw)}, string(raw)
	if t.wide != nil {
		content, _ = t.wide.NewDecoder().String(content) // Damage shows in the way back.
		if again, _ := t.wide.NewEncoder().String(content); again != string(raw) {
			return Text{}, errors.New("it is damaged UTF-16; save the file as UTF-8")
		}
	}
	t.marked, t.crlf = strings.HasPrefix(content, byteOrderMark), strings.Contains(content, "\r\n")
	t.Content = strings.ReplaceAll(strings.ReplaceAll(strings.TrimLeft(content, byteOrderMark), "\r\n", "\n"), "\r", "\n")
	if err := check(t.Content); err != nil {
		return Text{}, err
	}
	return t, nil
}

func check(content string) error {
	if before, _, found := strings.Cut(content, "\x00"); found {
		return fmt.Errorf("line %d has a NUL byte, as UTF-16 without a byte-order mark does; save the file as UTF-8", 1+strings.Count(before, "\n"))
	}
	if utf8.ValidString(content) {
		return nil
	}
	number := 0
	for line := range strings.Lines(content) {
		if number++; !utf8.ValidString(line) {
			break
		}
	}
	return fmt.Errorf("line %d is not UTF-8 text, but perhaps GBK or Latin-1; save the file as UTF-8", number)
}

// Encode returns other content in the encoding and with the line ends that t had.
func (t Text) Encode(content string) []byte {
	if t.crlf {
		content = strings.ReplaceAll(strings.ReplaceAll(content, "\r\n", "\n"), "\n", "\r\n")
	}
	if t.marked {
		content = byteOrderMark + content
	}
	if t.wide != nil {
		content, _ = t.wide.NewEncoder().String(content) // UTF-16 has every character.
	}
	return []byte(content)
}

// Write replaces a file atomically, and keeps its encoding and line ends. One that
// is new, or cannot be read, becomes plain UTF-8.
func Write(path, content string, perm fs.FileMode) error {
	var old Text
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		old, _ = Read(path)
	}
	return atomicfile.Write(path, old.Encode(content), perm)
}
