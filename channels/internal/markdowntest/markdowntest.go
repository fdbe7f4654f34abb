// Package markdowntest makes awkward Markdown for every channel's property tests.
package markdowntest

import (
	"flag"
	"fmt"
	"regexp"
	"strings"

	"pgregory.net/rapid"
)

// Seed makes the property tests repeatable. Call it from TestMain; the flags
// -rapid.seed and -rapid.checks still override it.
func Seed() {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "500", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}

// Each "%" becomes a word of its own.
var pieces = []string{
	"%", "% % %", " ", " ", "\n", "\n", "\n\n", "\r\n", "\t", "    ", "  \n", "\\", "\\\n",
	"*", "**", "_", "__", "~", "~~", "`", "``", "**%**", "*% **%** %*", "`%`", "~~%~~",
	"\n```\n", "\n```go\n", "\n~~~", "\n```% %\n", "\n# ", "\n---\n", "\n===\n",
	"\n> ", "\n> > ", ">", "\n- ", "\n  - ", "\n\t- ", "\n1. ", "\n   12) ", "- ", "\n- [x] ",
	"[", "]", "(", ")", "![", "](", "[%](https://example.test/%)", `[%](tg://% "%")`, "![%](https://example.test/%?a=\"&b)",
	"\n[%]: https://example.test/%\n", "https://example.test/@a_b/%", "<https://example.test/%>", "<desk@example.test>",
	"|", " | ", "\\|", "\n| % | % |\n|---|:-:|\n", "\n| % | % | % |",
	"<", "<b>", "</b>", "<!-- % -->", "<script>", "&", "&amp;", "&#64;", "&#0;", "&nbsp;",
	"@", "@someone", "@everyone", "😀", "👩‍💻", "你好", "e\u0301", "\u200b",
}

// Source generates Markdown, most of it broken.
func Source() *rapid.Generator[string] {
	return rapid.Custom(func(t *rapid.T) string {
		var b strings.Builder
		least := rapid.IntRange(0, 40).Draw(t, "least")
		for _, r := range strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), least, 80).Draw(t, "pieces"), "") {
			if r == '%' {
				fmt.Fprintf(&b, "ω%dω", b.Len())
			} else {
				b.WriteRune(r)
			}
		}
		return b.String()
	})
}

var word = regexp.MustCompile(`ω[0-9]+ω`)

// Words returns the words in text from Source. No two are the same, and none is markup.
func Words(text string) []string { return word.FindAllString(text, -1) }
