package textfile_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/textfile"
)

func TestTextIsTheSameHoweverItWasSaved(t *testing.T) {
	for name, tc := range map[string]struct {
		raw  string
		want textfile.Text
	}{
		"UTF-8":           {"é\nb", textfile.Text{Content: "é\nb"}},
		"mark and CRLF":   {"\xef\xbb\xbfé\r\nb", textfile.Text{Content: "é\nb", CRLF: true}},
		"UTF-16 little":   {"\xff\xfe\xe9\x00\n\x00b\x00", textfile.Text{Content: "é\nb"}},
		"UTF-16 big":      {"\xfe\xff\x00\xe9\x00\n\x00b", textfile.Text{Content: "é\nb"}},
		"Latin-1":         {"a\n\xe9", textfile.Text{Content: "a\n\uFFFD", BadLine: 2}},
		"UTF-16, no mark": {"a\x00", textfile.Text{Content: "a\uFFFD", BadLine: 1}},
	} {
		path := filepath.Join(t.TempDir(), "file")
		if err := os.WriteFile(path, []byte(tc.raw), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := textfile.Read(path); err != nil || got != tc.want {
			t.Errorf("%s: got %+v, %v; want %+v", name, got, err, tc.want)
		}
	}
}
