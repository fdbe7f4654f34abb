package markdown

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ohmo-dev/ohmo/channels/internal/markdowntest"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

func TestWhatTheReaderSees(t *testing.T) {
	for _, tc := range []struct{ name, source, want string }{
		{"blank", " \n\u200b\t", ""},
		{"soft breaks", "one\ntwo\r\nthree\n\n\n\nfour", "one\ntwo\nthree\n\nfour"},
		{"raw HTML", "<div>\n<!-- note --> a<br>b\n</div>", "<div>\n<!-- note --> a<br>b\n</div>"},
		{"address and stray star", "From <desk@example.test> * 3 new", "From <desk@example.test> * 3 new"},
		{"bare addresses", "desk@example.test https://example.test/__init__.py", "desk@example.test https://example.test/__init__.py"},
		{"escapes", `\*a\* \&amp; &amp;lt; &copy; &#x41; &notit; C:\dir`, `*a* &amp; &lt; © A &notit; C:\dir`},
		{"escapes in code", "`\\* &amp;`", `\* &amp;`},
		{"impossible characters", "a\x00b\xffc&#xD800;", "a\uFFFDb\uFFFDc\uFFFD"},
		{"single tildes", "3~5 days, 4~6 ~~weeks~~", "3~5 days, 4~6 weeks"},
		{"link", `[the **docs**](https://example.test/a\_b "Manual")`, `the docs (https://example.test/a_b) "Manual"`},
		{"link to itself", "[https://example.test](https://example.test)", "https://example.test"},
		{"image with no label", "![](https://example.test/a.png)", "https://example.test/a.png"},
		{"reference", "See [1].\n\n[1]: https://example.test", "See [1].\n\n[1]: https://example.test"},
		{"lists", "- a\n  more\n  1. b\n- [x] c\n- [ ] d", "• a\n   more\n   1. b\n• ☑ c\n• ☐ d"},
		{"numbers stay", "1998. born\n2024. moved", "1998. born\n2024. moved"},
		{"numbers after tabs", "- a\n\t1. b\n\t19. c", "• a\n   1. b\n   19. c"},
		{"code in a list", "1. ```\n   x\n   ```", "1.\nx"},
		{"words after a fence", "```go main.go\nx\n```", "go main.go\nx"},
		{"bold in Chinese", "**注意：**这里的**“引号”**也是", "注意：这里的“引号”也是"},
		{"markup alone", "#", "#"},
		{"a star alone", "*", "*"},
		{
			"table", "| Name | Qty |\n|---|--:|\n| 茶 | 2 | spare | more |\n| `a\\|b` |",
			"Name | Qty\n-----+----\n茶   |   2 | spare | more\na|b  |",
		},
	} {
		t.Run(tc.name, func(t *testing.T) {
			if got := Parse(tc.source).Plain(); got != tc.want {
				t.Errorf("got  %q\nwant %q", got, tc.want)
			}
		})
	}
}

func TestStyles(t *testing.T) {
	got := Parse("# T\n> **a *b*** [`c`](mailto:d@example.test)\n>\n> > ~~e~~\n\n```go\nunclosed *f*\n")
	want := Document{
		{Text: "T", Style: Heading},
		{Text: "\n\n"},
		{Text: "a ", Style: Quote | Bold},
		{Text: "b", Style: Quote | Bold | Italic},
		{Text: " ", Style: Quote},
		{Text: "c", Style: Quote | Code, Link: "mailto:d@example.test"},
		{Text: "\n\n", Style: Quote},
		{Text: "e", Style: Quote | Strike},
		{Text: "\n\n"},
		{Text: "unclosed *f*", Style: Block, Language: "go"},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %#v\nwant %#v", got, want)
	}
}

func TestOtherTargetsAreSpeltOutAndNotLinked(t *testing.T) {
	for _, target := range []string{
		"javascript:void(0)", "tg://user?id=7", "docs/a.md", "http://localhost:3000", "https://example.test/" + strings.Repeat("x", maxLink),
	} {
		if got, want := Parse("[a]("+target+")"), (Document{{Text: "a (" + target + ")"}}); !slices.Equal(got, want) {
			t.Errorf("got %#v, want %#v", got, want)
		}
	}
}

func TestAsCodeCrossesStylesAndSparesLinks(t *testing.T) {
	got := Parse("a **b**c [d](https://example.test)").AsCode([][2]int{{2, 4}, {5, 6}})
	want := Document{{Text: "a "}, {Text: "b", Style: Bold | Code}, {Text: "c", Style: Code}, {Text: " "}, {Text: "d", Link: "https://example.test"}}
	if !slices.Equal(got, want) {
		t.Errorf("got  %#v\nwant %#v", got, want)
	}
}

// Approval prompts depend on this.
func TestQuotedTextComesOutExactly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := "x" + markdowntest.Source().Draw(t, "text") + "x"
		indented := rapid.SampledFrom([]string{"", "\t", "    ", "\n", "```\n"}).Draw(t, "start") + text
		got := Parse("Run?\n" + md.Block("sh", indented) + "\n" + md.Code(text) + "\n\nIn " + md.Text(text))
		want := Document{
			{Text: "Run?\n\n"},
			{Text: md.Visible(indented), Style: Block, Language: "sh"},
			{Text: "\n\n"},
			{Text: strings.ReplaceAll(md.Visible(text), "\n", `\n`), Style: Code},
			{Text: "\n\nIn " + md.Visible(strings.Join(strings.Fields(text), " "))},
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got  %#v\nwant %#v", got, want)
		}
	})
}

func TestNoWordIsLost(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		source := markdowntest.Source().Draw(t, "source")
		plain := Parse(source).Plain()
		for _, word := range markdowntest.Words(source) {
			if !strings.Contains(plain, word) {
				t.Fatalf("%q is missing from %q", word, plain)
			}
		}
	})
}

func FuzzQuotedTextComesOutExactly(f *testing.F) {
	f.Add("a\n```\n**b** `c` [d](e) &amp; \u202e\r")
	f.Fuzz(func(t *testing.T, text string) {
		text = "x" + text + "x"
		got := Parse(md.Block("sh", text) + "\n" + md.Code(text))
		want := Document{
			{Text: md.Visible(text), Style: Block, Language: "sh"},
			{Text: "\n\n"},
			{Text: strings.ReplaceAll(md.Visible(text), "\n", `\n`), Style: Code},
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got  %#v\nwant %#v", got, want)
		}
	})
}

func TestATableGrowsLittleWhenLaidOut(t *testing.T) {
	head := strings.Repeat("|"+strings.Repeat("a", maxColumn), 99) + "\n" + strings.Repeat("|-", 99) + "\n"
	for _, rows := range []string{strings.Repeat("b\n", 45_000), strings.Repeat(strings.Repeat("|b", 99)+"\n", 200)} {
		text := Parse(head + rows).Text()
		if len(text) > 3*len(head+rows) || strings.Count(text, "b") != strings.Count(rows, "b") {
			t.Errorf("%d bytes became %d, with %d of the cells", len(head+rows), len(text), strings.Count(text, "b"))
		}
	}
}
