package telegram

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/go-telegram/bot/models"
	"pgregory.net/rapid"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/markdowntest"
	"github.com/ohmo-dev/ohmo/channels/internal/pace"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/telegramtest"
)

func TestHTML(t *testing.T) {
	for source, want := range map[string]string{
		"# Title\n*a* ~~b~~ **c `d`**":                     "<b>Title</b>\n\n<i>a</i> <s>b</s> <b>c </b><code>d</code>",
		"<b> a & b":                                        "&lt;b&gt; a &amp; b",
		"[`a` **b**](https://example.test/?a=\"&b)":        `<a href="https://example.test/?a=&quot;&amp;b">a <b>b</b></a>`,
		"> a\n> > b\n> ```go\n> c < d":                     "<blockquote>a\n\nb\n\n<pre><code class=\"language-go\">c &lt; d</code></pre></blockquote>",
		"| a |\n|---|\n| b |":                              "<pre>a\n-\nb</pre>",
		"@some desk@example.test https://example.test/@a1": "<code>@some</code> desk@example.test https://example.test/@a1",
	} {
		if got := new(Channel).Split(source); len(got) != 1 || got[0].Markup != want {
			t.Errorf("%q\ngot  %q\nwant %q", source, got, want)
		}
	}
	if got := new(Channel).Split(" \n"); len(got) != 0 {
		t.Errorf("blank text gave %q", got)
	}
}

func TestACodeBlockAcrossTheLimitIsClosedAndReopened(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		var lines []string
		for i := range 450 {
			lines = append(lines, fmt.Sprintf("\tprint(%d < 😀 & *x*)", i))
		}
		code := strings.Join(lines, "\n")
		for _, part := range f.Split("```python\n" + code + "\n```") {
			f.mustSend(channels.Outgoing{To: in(alice), Part: part})
		}
		var shown []string
		for _, m := range f.tg.Messages(alice) {
			if !strings.HasPrefix(m.HTML, `<pre><code class="language-python">`) {
				t.Errorf("a part begins %.40q", m.HTML)
			}
			shown = append(shown, m.Text)
		}
		if len(shown) != 3 || strings.Join(shown, "\n") != code {
			t.Errorf("the code differs\n%v", f.tg)
		}
	})
}

func TestManyUsernamesNotifyNobody(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		for _, part := range f.Split(strings.Repeat("**@**someone ", 150)) {
			f.mustSend(channels.Outgoing{To: in(team), Part: part})
		}
		for _, m := range f.tg.WaitChat(team, "a message", func(shown []telegramtest.Message) bool { return len(shown) > 0 }) {
			if m.Mentions != nil {
				t.Errorf("message %d notifies %q", m.ID, m.Mentions)
			}
		}
	})
}

var linkTarget = regexp.MustCompile(`href="[^"]*"`)

func TestTelegramTakesEveryPartOfAnyMarkdownInEveryForm(t *testing.T) {
	tg := telegramtest.New(t)
	f := newFixture(t, tg)
	f.limits = noLimits()
	chat := int64(100)
	show := func(t *rapid.T, part channels.Part) telegramtest.Message {
		chat++
		tg.Open(chat)
		if _, err := f.Send(t.Context(), channels.Outgoing{To: in(chat), Part: part}); err != nil {
			t.Fatalf("%v: %q", err, part)
		}
		return tg.Messages(chat)[0]
	}
	rapid.Check(t, func(t *rapid.T) {
		source := markdowntest.Source().Draw(t, "source")
		// The filler moves the limit to any point in the source.
		filler := strings.Repeat("😀", rapid.IntRange(1800, 2048).Draw(t, "filler")) + " "
		var rich, plain strings.Builder
		var targets []string
		for _, part := range f.Split(rapid.SampledFrom([]string{"", filler}).Draw(t, "start") + source) {
			m := show(t, channels.Part{Markup: part.Markup})
			// The stand-in, unlike Telegram, finds usernames within URLs.
			if m.HTML == "" || m.Mentions != nil && !strings.Contains(m.Text, "://") {
				t.Fatalf("the markup was refused, or notifies %q: %q", m.Mentions, part.Markup)
			}
			if part.Rich != "" {
				table := show(t, channels.Part{Rich: part.Rich})
				if table.Mentions != nil || strings.Count(table.Rich, "ω") < strings.Count(m.HTML, "ω") {
					t.Fatalf("%s notifies, or has lost words of %q", table.Rich, m.HTML)
				}
			}
			rich.WriteString(m.Text)
			targets = append(targets, linkTarget.FindAllString(m.HTML, -1)...)
			plain.WriteString(show(t, channels.Part{Plain: part.Plain}).Text)
		}
		// Words are counted by their two ends, since a cut may fall within one.
		for form, text := range map[string]string{"HTML": rich.String() + strings.Join(targets, ""), "plain text": plain.String()} {
			if got, want := strings.Count(text, "ω"), 2*len(markdowntest.Words(source)); got < want {
				t.Fatalf("the %s has lost words: %q", form, text)
			}
		}
	})
}

// cannedReply is a transport that costs next to nothing.
type cannedReply string

func (r cannedReply) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(string(r)))}, nil
}

// echo answers each message.
type echo struct {
	channels.Receiver
	*Channel
}

func (e echo) Message(ctx context.Context, m channels.Message) error {
	_, err := e.Send(ctx, channels.Outgoing{To: m.In, Part: e.Split("You said **" + m.Text + "**.")[0]})
	return err
}

// BenchmarkUpdateToReply measures the adapter's own work, without the network's.
func BenchmarkUpdateToReply(b *testing.B) {
	const message = "{" + inPrivate + fromAlice + `"text":"what is on today?"}`
	c, err := New(Config{Token: "12:unused", HTTPClient: &http.Client{Transport: cannedReply(`{"ok":true,"result":` + message + "}")}})
	if err != nil {
		b.Fatal(err)
	}
	c.limits = noLimits()
	c.me.Store(&models.User{ID: 12})
	l := &listener{Channel: c, receiver: echo{Channel: c}}
	for b.Loop() {
		if err := l.handle(b.Context(), []byte(`{"update_id":1,"message":`+message+"}")); err != nil {
			b.Fatal(err)
		}
	}
}

func noLimits() *pace.Limits {
	return pace.New(pace.Rate{}, func(string) pace.Rate { return pace.Rate{} })
}
