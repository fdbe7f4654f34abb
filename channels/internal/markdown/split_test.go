package markdown

import (
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/ohmo-dev/ohmo/channels/internal/markdowntest"
)

func TestMain(m *testing.M) {
	markdowntest.Seed()
	os.Exit(m.Run())
}

func within(limit int) func(Document) bool {
	return func(d Document) bool { return utf8.RuneCountInString(d.Plain()) <= limit }
}

func TestWhereCutsFall(t *testing.T) {
	for _, tc := range []struct {
		name, source string
		want         []string
	}{
		{"nowhere", "twelve runes", []string{"twelve runes"}},
		{"paragraph", "one two\n\na\nb c d e", []string{"one two", "a\nb c d e"}},
		{"line", "one two\na b c d e", []string{"one two", "a b c d e"}},
		{"word", "a\nb two three four", []string{"a\nb two", "three four"}},
		{"character", "a 0123456789abc", []string{"a 0123456789", "abc"}},
		{"joined emoji", "0123456789👩‍💻", []string{"0123456789", "👩‍💻"}},
		{"line of code", "```\nif a {\n\n\tb(c, d)\n```", []string{"if a {\n", "\tb(c, d)"}},
		{"word of code", "```\nremove a/b /tmp/c\n```", []string{"remove a/b ", "/tmp/c"}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			var got []string
			for _, part := range Parse(tc.source).Split(within(12)) {
				got = append(got, part.Text())
			}
			if !slices.Equal(got, tc.want) {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}

// looks returns a span for each character that is not white space.
func looks(d Document) (characters []Span) {
	for _, s := range d {
		for _, r := range s.Text {
			if s.Text = string(r); !blank(s.Text) {
				characters = append(characters, s)
			}
		}
	}
	return characters
}

func TestPartsFitAndKeepEveryCharacterWithItsStyle(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		checkSplit(t, markdowntest.Source().Draw(t, "source"), rapid.IntRange(1, 100).Draw(t, "limit"))
	})
}

func FuzzPartsFitAndKeepEveryCharacterWithItsStyle(f *testing.F) {
	f.Add("# a\n> **b *c*** [d](https://example.test)\n\n1. ```go\n   e f\n|g|\n|-|\n|👩‍💻|", uint8(5))
	f.Fuzz(func(t *testing.T, source string, limit uint8) { checkSplit(t, source, 1+int(limit)) })
}

func checkSplit(t rapid.TB, source string, limit int) {
	whole := Parse(source)
	before := slices.Clone(whole)
	fits := within(limit + longestLink(whole))
	parts := whole.Split(fits)
	for _, part := range parts {
		if !fits(part) || blank(part.Text()) {
			t.Fatalf("a part is too long or blank: %#v", part)
		}
		checkWellFormed(t, part)
	}
	if got, want := looks(slices.Concat(parts...)), looks(before); !slices.Equal(got, want) {
		t.Fatalf("parts %#v\ndiffer from %#v", parts, before)
	}
}

func longestLink(d Document) (n int) {
	for _, s := range d {
		if s.Link != "" {
			n = max(n, len(s.Link)+len(" ()"))
		}
	}
	return n
}

func checkWellFormed(t rapid.TB, d Document) {
	for i, s := range d {
		if s.Text == "" || !utf8.ValidString(s.Text) {
			t.Fatalf("span %d is empty or broken: %#v", i, d)
		}
		if s.Style.Has(Block) && (s.Style&^Quote != Block || s.Link != "") {
			t.Fatalf("block %d has another style: %#v", i, d)
		}
		if i == 0 || !(s.Style ^ d[i-1].Style).Has(Block|Quote) {
			continue
		}
		if !strings.HasSuffix(d[i-1].Text, "\n") && !strings.HasPrefix(s.Text, "\n") {
			t.Fatalf("a block or quote begins or ends within a line, at span %d: %#v", i, d)
		}
	}
}
