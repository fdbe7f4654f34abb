package feishu

import (
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/feishu/internal/cardmd"
	"github.com/ohmo-dev/ohmo/channels/internal/markdown"
	"github.com/ohmo-dev/ohmo/channels/internal/markdowntest"
	"github.com/ohmo-dev/ohmo/internal/text/md"
)

const pings = `<at id=all></at> <AT user_id="all">x</at>`

func TestMarkdownBecomesACardsMarkdown(t *testing.T) {
	for source, want := range map[string]string{
		"# Hi\n*a* ~~b~~ `c`":                  "**Hi**\n\n_a_ ~~b~~ `c`",
		"**注意**这里":                             "**注意**&#36825;里",
		"[a](https://a.test) https://b.test/x": "[a](https://a.test) [https://b.test/x](https://b.test/x)",
		"> q\n\n```go\na < b\n```":             "> q\n\n```go\na < b\n```",
		`\<font> $5 :SMILE:`:                   "&#60;font&#62; &#36;5 &#58;SMILE:",
	} {
		equal(t, source, cardmd.Render(markdown.Parse(source)), want)
	}
}

func TestAPromptStaysExactAndNothingPings(t *testing.T) {
	for _, hostile := range []string{"*a* _b_ [c](https://a.test) &amp; ``` <font color=red>d</font> \\", pings} {
		for refusals := range 3 {
			bubble(t, func(t *testing.T, f *fixture) {
				code := "  " + hostile + "\n\n\trm x"
				m := f.outgoing(f.dm, md.Text(hostile)+"\n\n"+md.Block("sh", code)+"\n\n"+md.Code(hostile))
				m.Buttons = [][]channels.Button{{{Label: "Always allow " + hostile, Data: "a"}}}
				if m.Part.Markup == "" {
					refusals = min(refusals, 1)
				}
				f.feishu.Refuse("send", slices.Repeat([]int{codeBadCard}, refusals)...)
				f.mustSend(m)
				equal(t, "notifies", f.wantShown(f.dm, hostile+"\n\n"+code+"\n\n"+hostile)[0].Notifies, false)
			})
		}
	}
}

func TestAStreamPingsNobody(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		id := f.mustSend(f.preview("```\n" + pings))
		must(t, f.Edit(t.Context(), id, f.preview(pings+" `"+pings+"`")))
		equal(t, "notifies", f.wantShown(f.dm, pings+" "+pings)[0].Notifies, false)
	})
}

func TestAnyMarkdownFitsIsWellFormedAndLosesNoText(t *testing.T) {
	ink := func(text string) string {
		return strings.Join(strings.Fields(strings.NewReplacer("\u200b", "", "\u200d", "").Replace(text)), "")
	}
	buttons := slices.Repeat([][]channels.Button{{{Label: strings.Repeat("<", 60), Data: strings.Repeat("x", 64)}}}, 4)
	rapid.Check(t, func(rt *rapid.T) {
		source := markdowntest.Source().Draw(rt, "source") + rapid.SampledFrom([]string{"", "", "", pings}).Draw(rt, "ending")
		if rapid.IntRange(0, 49).Draw(rt, "length") == 25 {
			source = strings.Repeat(source+"\n", maxText/(len(source)+40))
		}
		var markup, shown, plain, posted string
		notifies := false
		bubble(t, func(t *testing.T, f *fixture) {
			// show has Feishu refuse a part's first forms, and take the next.
			show := func(part channels.Part, refusals int) string {
				pass(time.Second)
				f.feishu.Refuse("send", slices.Repeat([]int{codeBadCard}, refusals)...)
				before := len(f.feishu.Calls("send"))
				_, _ = f.Send(t.Context(), channels.Outgoing{To: at(f.dm), Part: part, Buttons: buttons})
				if call := f.feishu.Calls("send")[before+refusals]; call.Code != 0 {
					return "refused: " + call.Reason
				}
				all := f.feishu.Messages(f.dm)
				notifies = notifies || all[len(all)-1].Notifies
				return all[len(all)-1].Text
			}
			for _, part := range f.Split(source) {
				bare := channels.Part{Plain: part.Plain}
				markup, shown, plain, posted = markup+part.Markup, shown+show(part, 0), plain+show(bare, 0), posted+show(bare, 1)
			}
		})
		d := markdown.Parse(source)
		if notifies || ink(plain) != ink(posted) || !subsequence(ink(d.Text()), ink(plain)) {
			rt.Fatalf("plain %q\nposted %q\nwant %q, with no ping", plain, posted, d.Text())
		}
		// A link that a card cannot hold is spelt out, and nothing else may be added.
		if !subsequence(ink(d.Text()), ink(shown)) || !subsequence(ink(shown), ink(plain)) {
			rt.Fatalf("shown %q\nwant %q\nmarkup %q", shown, d.Text(), markup)
		}
		for _, word := range markdowntest.Words(source) {
			if !strings.Contains(plain, word) || !strings.Contains(shown+markup, word) {
				rt.Fatalf("%s is lost from %q or %q", word, plain, markup)
			}
		}
	})
}

// subsequence reports whether whole holds all the bytes of part, in order.
func subsequence(part, whole string) bool {
	for i := 0; i < len(whole) && part != ""; i++ {
		part = strings.TrimPrefix(part, whole[i:i+1])
	}
	return part == ""
}
