package md

import (
	"bytes"
	"html"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
)

func TestUntrustedTextStaysText(t *testing.T) {
	parser := goldmark.New(goldmark.WithExtensions(extension.Strikethrough, extension.Table))
	for _, text := range []string{"**a** _b_ ~~c~~", "[a](b) <i>c</i> &amp; ![d](e)", "`a` ``` b", "``", `a\*b\`, "# a | b"} {
		for markdown, want := range map[string]string{
			Text(text):      "<p>" + text + "</p>",
			Code(text):      "<p><code>" + text + "</code></p>",
			Block("", text): "<pre><code>" + text + "\n</code></pre>",
		} {
			var out bytes.Buffer
			if err := parser.Convert([]byte(markdown), &out); err != nil {
				t.Fatal(err)
			}
			if got := html.UnescapeString(strings.TrimSpace(out.String())); got != want {
				t.Errorf("%q renders as %q, want %q", markdown, got, want)
			}
		}
	}
}

func TestHiddenCharactersAreSpeltOut(t *testing.T) {
	if got, want := Visible("rm\u202e a\rb\x1b[2J\n\t"), "rm<U+202E> a␍b<U+001B>[2J\n\t"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
