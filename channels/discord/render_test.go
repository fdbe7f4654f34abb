package discord

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"

	"github.com/ohmo-dev/ohmo/channels/internal/markdown"
	"github.com/ohmo-dev/ohmo/channels/internal/markdowntest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/discordtest"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

func TestMarkdownBecomesDiscords(t *testing.T) {
	for source, want := range map[string]string{
		"# Hi\n*a* __b__ ~~c~~ `d`":                   "### Hi\n\n*a* **b** ~~c~~ `d`",
		"[a](https://a.test) (https://b.test/x_(y)).": "[a](<https://a.test>) (<https://b.test/x_(y)>).",
		"[a_b](https://a.test)":                       `a\_b (<https://a.test>)`,
		"> q\n> r\n\n```go\nx := 1\n```":              "> q\n> r\n\n```go\nx := 1\n```",
		"- a\n- b\n\n2024. c":                         "• a\n• b\n\n2024\\. c",
		"| a | b |\n|---|---|\n| 10 | 2 |":            "```\na  | b\n---+--\n10 | 2\n```",
		"```ansi\nx\n```":                             "```\nx\n```",
	} {
		same(t, source, render(markdown.Parse(source)), want)
	}
}

func TestAPromptShowsItsTextExactlyAndPingsNobody(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		const hostile = "@everyone @here <@1> <@&1> <#1> <t:1> :smile: *a* _b_ ||c|| ``` `d` \\ &amp; [safe](x) -# e"
		code := "  " + hostile + "\n```\n\n\trm x"
		m := f.outgoing(f.dm, md.Lines("-# "+hostile+"\n> "+hostile)+"\n\n"+md.Block("sh", code)+"\n\n"+md.Code(hostile))
		must(t, f.Edit(t.Context(), f.mustSend(m), m))
		got := f.discord.Messages(f.dm)[0]
		same(t, "the text", got.Text, "-# "+hostile+"\n> "+hostile+"\n\n"+code+"\n\n"+hostile)
		same(t, "the code", discordtest.Show(m.Part.Markup).Code, []string{code, hostile})
		same(t, "notifies", got.Notifies, false)
	})
}

func ink(text string) string {
	return strings.Join(strings.Fields(strings.NewReplacer("\u200b", "", "\u200d", "").Replace(text)), "")
}

// A mark that is left open or misread changes what is shown, so comparing that
// with the document also checks that a part is well formed.
func TestAnyMarkdownFitsIsWellFormedAndLosesNoText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		source := strings.Repeat(markdowntest.Source().Draw(t, "source")+"\n", rapid.SampledFrom([]int{1, 1, 1, 1, 1, 1, 1, 20}).Draw(t, "copies"))
		whole := markdown.Parse(source)
		documents := whole.Split(fits)
		var markup, text strings.Builder
		for i, part := range new(Channel).Split(source) {
			if n := len(utf16.Encode([]rune(part.Markup))); n > 2000 || strings.TrimSpace(part.Markup) == "" {
				t.Fatalf("%d units in %q", n, part.Markup)
			}
			d, shown := documents[i], discordtest.Show(strings.TrimSpace(part.Markup))
			if !showsAll(ink(shown.Text), shown.Links, d) {
				t.Fatalf("markup %q\n shows %q\n  want %q", part.Markup, shown.Text, d.Plain())
			}
			markup.WriteString(part.Markup)
			text.WriteString(d.Text())
		}
		if ink(text.String()) != ink(whole.Text()) {
			t.Fatalf("the parts hold %q\nwant %q", text.String(), whole.Text())
		}
		for _, word := range markdowntest.Words(source) {
			if !strings.Contains(markup.String(), word) {
				t.Fatalf("%s is lost from %q", word, markup.String())
			}
		}
	})
}

// showsAll reports whether shown is d's text, with each link either made or spelt out.
func showsAll(shown string, links []string, d markdown.Document) bool {
	for run := range d.Runs(markdown.SameLink) {
		var found bool
		if shown, found = strings.CutPrefix(shown, ink(run.Text())); !found {
			return false
		}
		target := run[0].Link
		if target == "" || run.Text() == strings.TrimPrefix(target, "mailto:") {
			continue
		}
		if shown, found = strings.CutPrefix(shown, "("+ink(target)+")"); !found && !slices.Contains(links, target) {
			return false
		}
	}
	return shown == ""
}
