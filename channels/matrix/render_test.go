package matrix

import (
	"strings"
	"testing"
)

func TestMarkdownBecomesHTML(t *testing.T) {
	c := newChannel(t, Config{})
	for source, want := range map[string]string{
		"**a** *b* ~~c~~ `<d>`":             "<strong>a</strong> <em>b</em> <del>c</del> <code>&lt;d&gt;</code>",
		"<img src=x> & [a](https://x.test)": `&lt;img src=x&gt; &amp; <a href="https://x.test">a</a>`,
		"one\n\n```go\na\n  b\n```\n\ntwo":  "one<pre><code class=\"language-go\">a\n  b</code></pre>two",
		"> said\n\nso":                      "<blockquote>said</blockquote>so",
	} {
		if got := c.Split(source)[0].Markup; got != want {
			t.Errorf("%q gives %q, want %q", source, got, want)
		}
	}
}

func TestAnEditOfAnyPartFitsAnEncryptedEvent(t *testing.T) {
	for _, unit := range []string{"word ", `"<\`, "**好** ", "- a\n"} {
		parts := newChannel(t, Config{}).Split(strings.Repeat(unit, 40_000/len(unit)))
		for _, part := range parts {
			if size := len(encode(textOf(part, false))) * 4 / 3; size > 60_000 || len(parts) < 2 {
				t.Errorf("%q: one of %d parts takes %d bytes", unit, len(parts), size)
			}
		}
	}
}
