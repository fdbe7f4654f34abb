package textfile_test

import (
	"bytes"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/ohmo-dev/ohmo/internal/files/textfile"
	"github.com/ohmo-dev/ohmo/internal/testing/savedtest"
)

func TestTextIsTheSameHoweverItWasSaved(t *testing.T) {
	savedtest.CheckRead(t, "file", "café\n你好\n", "café\n你好\n", func(path string) (string, error) {
		text, err := textfile.Read(path)
		return text.Content, err
	})
}

func TestWriteKeepsTheEncodingAndLineEnds(t *testing.T) {
	savedtest.CheckEdit(t, "file", "a\n", "é\n😀\n", func(path string) error { return textfile.Write(path, "é\n😀\n", 0o600) })
}

func TestWhatIsNotTextIsRefusedWithItsLine(t *testing.T) {
	for raw, want := range map[string]string{
		"a true \uFFFD\rcaf\xe9":                 "line 2 is not UTF-8",
		"\xff\xfe\x00\x00a\x00\x00\x00":          "line 1 has a NUL",
		"\xff\xfea\x00b":                         "damaged UTF-16",
		strings.Repeat("a", textfile.MaxBytes+1): "over 16 MB",
	} {
		path := savedtest.Write(t, "file", raw)
		if text, err := textfile.Read(path); err == nil || text.Content != "" || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("%.20q: got %v, want %s", raw, err, want)
		}
	}
}

func TestPlainChangesOnlyWhatWasMeantAsASCII(t *testing.T) {
	for typed, want := range map[string]string{
		"\u200b “ｐｌａｎ”\u00a0": "plan", "127。0。0。1：80": "127.0.0.1:80", "助手（测试）": "助手（测试）", "“a” or “b”": "“a” or “b”",
	} {
		if got := textfile.Plain(typed); got != want {
			t.Errorf("%q: got %q, want %q", typed, got, want)
		}
	}
}

func FuzzWhatIsReadIsWrittenBackAsItWas(f *testing.F) {
	for _, saved := range savedtest.Alike("```\né\n```\n") {
		f.Add([]byte(saved))
	}
	f.Add([]byte("a\rb\xe9"))
	f.Fuzz(func(t *testing.T, raw []byte) {
		text, err := textfile.Decode(raw)
		if err != nil {
			return
		}
		if !utf8.ValidString(text.Content) || strings.ContainsAny(text.Content, "\r\x00") {
			t.Fatalf("got %q", text.Content)
		}
		written := text.Encode(text.Content)
		if again, err := textfile.Decode(written); err != nil || again.Content != text.Content || !bytes.Equal(again.Encode(again.Content), written) {
			t.Fatalf("%q came back as %q, %v", text.Content, again.Content, err)
		}
		kept := strings.Split(textfile.Unfence(text.Content), "\n")
		for i, line := range strings.Split(text.Content, "\n") {
			if bare := strings.TrimSpace(line); bare != "" && !strings.HasPrefix(bare, "```") && (i >= len(kept) || kept[i] != line) {
				t.Fatalf("Unfence lost or moved line %d: %q", i+1, kept)
			}
		}
	})
}
