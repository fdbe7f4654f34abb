package clip

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestCutsFallBetweenCharacters(t *testing.T) {
	const text = "a😀é你b"
	for n := range len(text) + 2 {
		head, tail := Head(text, n), Tail(text, n)
		for _, cut := range []string{head, tail} {
			if !utf8.ValidString(cut) || len(cut) > n || len(cut) < min(n, len(text))-3 {
				t.Errorf("a cut to %d bytes gave %q", n, cut)
			}
		}
		if !strings.HasPrefix(text, head) || !strings.HasSuffix(text, tail) {
			t.Errorf("a cut to %d bytes gave %q and %q", n, head, tail)
		}
	}
	if got, want := Line(" one\n two 😀😀😀", 10), "one two 😀…"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
