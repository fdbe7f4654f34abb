// Package savedtest saves a sample file again as people's editors do, for the tests of its reader.
package savedtest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
)

func in(e encoding.Encoding, text string) string {
	encoded, _ := encoding.ReplaceUnsupported(e.NewEncoder()).String(text) // It replaces what would fail.
	return encoded
}

// Alike returns, by name, files that must be read as content is.
func Alike(content string) map[string]string {
	windows := strings.ReplaceAll(content, "\n", "\r\n")
	return map[string]string{
		"plain": content, "CRLF": windows, "mark": "\uFEFF" + content, "mark and CRLF": "\uFEFF" + windows,
		"UTF-16LE": in(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), windows),
		"UTF-16BE": in(unicode.UTF16(unicode.BigEndian, unicode.UseBOM), content),
	}
}

// Refused returns files that must be refused, by the words that name the cause.
// content must have an é.
func Refused(content string) map[string]string {
	return map[string]string{
		"GBK": in(simplifiedchinese.GBK, content), "Latin-1": in(charmap.ISO8859_1, content),
		"UTF-16 without a byte-order mark": in(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), content),
	}
}

// Write puts content in a new folder, and returns its path.
func Write(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// CheckRead gives read every form of a file. Its result must be want, or an error with the cause.
func CheckRead(t *testing.T, name, content, want string, read func(path string) (string, error)) {
	t.Helper()
	for form, saved := range Alike(content) {
		if got, err := read(Write(t, name, saved)); got != want || err != nil {
			t.Errorf("%s, %s: got %q, %v; want %q", name, form, got, err, want)
		}
	}
	for cause, saved := range Refused(content) {
		if got, err := read(Write(t, name, saved)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s, %s: got %q, %v", name, cause, got, err)
		}
	}
}

// CheckEdit has edit turn every form of before into the same form of after.
func CheckEdit(t *testing.T, name, before, after string, edit func(path string) error) {
	t.Helper()
	for form, saved := range Alike(before) {
		path := Write(t, name, saved)
		err := edit(path)
		if got, _ := os.ReadFile(path); err != nil || string(got) != Alike(after)[form] {
			t.Errorf("%s, %s: got %q, %v", name, form, got, err)
		}
	}
}
