package slack

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/markdown"
	"github.com/ohmo-dev/ohmo/channels/internal/markdowntest"
	"github.com/ohmo-dev/ohmo/channels/internal/pace"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/slacktest"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

func TestMarkdownBecomesRichText(t *testing.T) {
	section := func(elements string) string { return `{"type":"rich_text_section","elements":[` + elements + `]}` }
	for source, want := range map[string]string{
		"# Hi\n*a*~~b~~`c`": section(`{"type":"text","text":"Hi","style":{"bold":true}},{"type":"text","text":"\n\n"},` +
			`{"type":"text","text":"a","style":{"italic":true}},{"type":"text","text":"b","style":{"strike":true}},{"type":"text","text":"c","style":{"code":true}}`),
		"[a](https://a.test) (https://b.test/x_(y)).": section(`{"type":"link","url":"https://a.test","text":"a"},{"type":"text","text":" ("},` +
			`{"type":"link","url":"https://b.test/x_(y)","text":"https://b.test/x_(y)"},{"type":"text","text":")."}`),
		"> q\n\n```\nhttps://a.test\n```": `{"type":"rich_text_quote","elements":[{"type":"text","text":"q"}]},` +
			`{"type":"rich_text_preformatted","elements":[{"type":"text","text":"https://a.test"}],"border":0}`,
	} {
		if got, want := render(markdown.Parse(source)), `{"type":"rich_text","elements":[`+want+`]}`; got != want {
			t.Errorf("%q\n got %s\nwant %s", source, got, want)
		}
	}
}

func TestCodeStaysExactAndNothingPings(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		const hostile = "<!channel> <@U00000007> @here *a* _b_ :smile: &amp; ``` <https://a.test|safe>"
		code := "\n  " + hostile + "\n\n\trm x\n"
		m := f.outgoing(f.dm, md.Text(hostile)+"\n\n"+md.Block("sh", code+"\n")+"\n\n"+md.Code(hostile))
		must(t, f.Edit(t.Context(), f.mustSend(m), m))
		if got := f.slack.Messages(f.dm)[0]; got.Text != hostile+"\n\n"+code+"\n\n"+hostile || got.Notifies {
			t.Errorf("got %+v", got)
		}
	})
}

func TestAnyMarkdownFitsIsWellFormedAndLosesNoText(t *testing.T) {
	f := newFixture(t, slacktest.New(t))
	f.posts = pace.New(pace.Rate{}, func(string) pace.Rate { return pace.Rate{} })
	f.edits = f.posts
	ink := func(text string) string {
		return strings.Join(strings.Fields(strings.NewReplacer("\u200b", "", "\u200d", "").Replace(text)), "")
	}
	buttons := [][]channels.Button{slices.Repeat([]channels.Button{{Label: strings.Repeat("好", 60), Data: strings.Repeat("x", 64)}}, 4)}
	id := f.mustSend(f.outgoing(f.dm, "to be edited"))
	rapid.Check(t, func(t *rapid.T) {
		source := strings.Repeat(markdowntest.Source().Draw(t, "source")+"\n", rapid.SampledFrom([]int{1, 1, 1, 1, 1, 1, 1, 20}).Draw(t, "copies"))
		// An edit has the stricter limits. With one form of the part, there is no other to fall back on.
		show := func(part channels.Part) chattest.Message {
			if err := f.Edit(t.Context(), id, channels.Outgoing{To: at(f.dm), Part: part, Buttons: buttons}); err != nil {
				t.Fatalf("%v for %+v", err, part)
			}
			return f.slack.Messages(f.dm)[0]
		}
		var shown, plain, markup strings.Builder
		for _, part := range f.Split(source) {
			shown.WriteString(show(channels.Part{Markup: part.Markup}).Text)
			plain.WriteString(show(channels.Part{Plain: part.Plain}).Text)
			markup.WriteString(part.Markup)
			if part.Rich != "" && (show(channels.Part{Rich: part.Rich}).Text == "" || strings.Count(part.Rich, "ω") < strings.Count(part.Plain, "ω")) {
				t.Fatalf("%s has lost words of %q", part.Rich, part.Plain)
			}
		}
		d := markdown.Parse(source)
		if ink(shown.String()) != ink(d.Text()) || f.slack.Messages(f.dm)[0].Notifies {
			t.Fatalf("shown %q\nwant %q, with no ping", shown.String(), d.Text())
		}
		for _, word := range markdowntest.Words(source) {
			if !strings.Contains(plain.String(), word) || !strings.Contains(markup.String(), word) {
				t.Fatalf("%s is lost from %q or %q", word, plain.String(), markup.String())
			}
		}
	})
}
