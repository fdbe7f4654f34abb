package webclient

import (
	"compress/gzip"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"golang.org/x/net/html/charset"

	"github.com/ohmo-dev/ohmo/internal/harness/settings"
)

func fetchServed(t *testing.T, contentType, body string) (Page, error) {
	return newNetwork(t, settings.Web{}, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/old" {
			http.Redirect(w, r, "http://other.test/docs/page", http.StatusMovedPermanently)
			return
		}
		w.Header().Set("Content-Type", contentType)
		fmt.Fprint(w, body)
	}).fetch("http://site.test/old")
}

func wantText(t *testing.T, page Page, err error, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if err != nil || !strings.Contains(page.Text, want) {
			t.Errorf("no %q in %.2000q, %v", want, page.Text, err)
		}
	}
}

func TestAnArticleBecomesMarkdown(t *testing.T) {
	prose := "<p>" + strings.Repeat("Tides rise and fall twice a day, because the Moon pulls on the sea. ", 8) + "</p>"
	page, err := fetchServed(t, "text/html", `<title>Tides &amp; more</title><script>alert("<p>tracker")</script>`+strings.Repeat(`<nav><a href="/more">Menu of other stories</a></nav>`, 400)+`
		<nav><a href="/">Menu</a></nav><article>`+prose+`<h2>Tables</h2>
		<p>See <a href="../ports?a=1&amp;b=2">the ports</a>, <a href="javascript:x()">this</a> and <img alt="map" src="map.png">.</p>
		<pre><code class="language-go">if a &lt; b {}</code></pre>
		<table><tr><th>Port</th><th>Time</th></tr><tr><td>Oslo</td><td>6:10</td></tr></table>`+prose+`</article><footer>Cookies</footer>`)
	wantText(t, page, err, "## Tables", "[the ports](http://other.test/ports?a=1&b=2), this and ![map](http://other.test/docs/map.png)",
		"```go\nif a < b {}\n```", "| Oslo | 6:10 |")
	for _, clutter := range []string{"tracker", "Menu", "Cookies"} {
		if strings.Contains(page.Text, clutter) {
			t.Errorf("%q is in the text", clutter)
		}
	}
	if page.Title != "Tides & more" || page.URL != "http://other.test/docs/page" || page.Cut {
		t.Errorf("%q at %s, cut %v", page.Title, page.URL, page.Cut)
	}
}

func TestAnIndexKeepsItsLinks(t *testing.T) {
	page, err := fetchServed(t, "", `<html><base href="/v2/"><ul><li><a href="a">One</a><li><a href="//site.test/b">Two</a></ul>`)
	wantText(t, page, err, "- [One](http://other.test/v2/a)\n- [Two](http://site.test/b)")
}

func TestAnyCharsetIsRead(t *testing.T) {
	padding := "<!--" + strings.Repeat(" ", 2000) + "-->"
	chinese := strings.Repeat("我们的国家是一个有很多人的大国，这是中文的网页。", 10)
	for _, c := range []struct{ charset, contentType, before, text string }{
		{"gbk", "text/html; charset=GB2312", "", "潮汐表"},
		{"shift_jis", "text/html", `<meta charset="Shift_JIS">`, "潮の満ち引き"},
		{"iso-2022-jp", "text/html", `<meta charset="iso-2022-jp">`, "潮の満ち引き"},
		{"windows-1251", "text/html", `<meta http-equiv="Content-Type" content="text/html; charset=windows-1251">`, "Приливы"},
		{"utf-8", "text/html", padding, "Gezeiten für alle"},
		{"utf-16le", "text/html", "\uFEFF", "Marées"},
		{"gbk", "text/plain; charset=gbk", "", chinese},
		{"utf-8", "text/html", `<meta charset="gbk">`, chinese},
		{"utf-8", "application/json", "", `{"a": "<b>é</b>"}`},
	} {
		encoding, _ := charset.Lookup(c.charset)
		body, err := encoding.NewEncoder().String(c.before + c.text)
		if err != nil {
			t.Fatal(err)
		}
		page, err := fetchServed(t, c.contentType, body)
		wantText(t, page, err, c.text)
	}
}

func TestAPageThatNamesNoCharsetInTimeSaysHowItWasRead(t *testing.T) {
	late := "<!--" + strings.Repeat(" ", 2000) + `--><meta charset="windows-1251">`
	for body, contentType := range map[string]string{"Mar\xe9es": "text/plain", late + "Mar\xe9es": "text/html"} {
		page, err := fetchServed(t, contentType, body)
		wantText(t, page, err, unsureCharset+"Marées")
	}
}

func TestBinaryFilesAreRefused(t *testing.T) {
	for contentType, body := range map[string]string{"application/pdf": "%PDF-1.7\n", "text/plain": "\x00\x01\x02", "": "\x89PNG\r\n\x1a\n"} {
		if _, err := fetchServed(t, contentType, body); !strings.Contains(fmt.Sprint(err), "not text") {
			t.Errorf("%q: %v", body, err)
		}
	}
}

func TestAnEndlessPageIsCut(t *testing.T) {
	page, err := newNetwork(t, settings.Web{}, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		packed, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
		for chunk := []byte(strings.Repeat("a", 1<<16)); ; {
			if _, err := packed.Write(chunk); err != nil {
				return
			}
		}
	}).fetch("http://site.test")
	if err != nil || !page.Cut || len(page.Text) != maxBodyBytes {
		t.Errorf("%d bytes, cut %v, %v", len(page.Text), page.Cut, err)
	}
}

// swelling are pages whose tree or Markdown is far larger than their source.
func swelling(n int) map[string]string {
	var unclosed strings.Builder
	for i := range 200 {
		fmt.Fprintf(&unclosed, `<b id=%d><font id=%[1]d><code id=%[1]d>`, i)
	}
	return map[string]string{
		"tags":     strings.Repeat("<p>a", 4*n),
		"unclosed": "<p>" + unclosed.String()[:3000] + "></p>" + strings.Repeat("<p>a</p>", n),
		"grid":     "<table><tr>" + strings.Repeat("<th>a", n) + strings.Repeat("<tr><td>a", n),
		"quotes":   strings.Repeat("<blockquote>", 400) + "<pre>" + strings.Repeat("a\n", n),
		"links":    `<p><a href="/` + strings.Repeat("a", 1900) + `"></p>` + strings.Repeat("<p>a</p>", n),
	}
}

func TestMarkupCannotSwell(t *testing.T) {
	for name, body := range swelling(2000) {
		if page, err := fetchServed(t, "text/html", body); err != nil || len(page.Text) > 400_000 || page.Text == "" {
			t.Errorf("%s: %d bytes, %v", name, len(page.Text), err)
		}
	}
	if _, cut := simplify(strings.Repeat("<p>", maxTags+1)); !cut {
		t.Error("too many tags were kept")
	}
}

func BenchmarkSwellingPage(b *testing.B) {
	address, _ := ParseURL("site.test")
	for name, body := range swelling(300_000) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := (&Page{Text: body}).toMarkdown(b.Context(), address, false); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestAFeedIsALineForEachEntry(t *testing.T) {
	for contentType, body := range map[string]string{
		"application/rss+xml": `<?xml version="1.0" encoding="ISO-8859-1"?><rss xmlns:i="urn:i"><channel><title>Tides</title><lastBuildDate>now</lastBuildDate>
			<item><title>Caf` + "\xe9" + ` &amp; more</title><i:title/><link> http://site.test/1 </link><pubDate>2031</pubDate>
			<description><![CDATA[<p>High&nbsp;water</p>]]></description></item></channel></rss>`,
		"application/atom+xml": "\uFEFF" + `<feed xmlns="http://www.w3.org/2005/Atom"><title>Tides</title><updated>now</updated><entry><title>Café &amp; more</title>
			<link rel="edit" href="http://site.test/edit"/><link href="http://site.test/1"/><published>2031</published><summary>High water</summary></entry></feed>`,
	} {
		page, err := fetchServed(t, contentType, body)
		if want := "- Café & more | 2031 | http://site.test/1 | High water"; err != nil || page.Title != "Tides" || page.Text != want {
			t.Errorf("%s gave %+v, %v", contentType, page, err)
		}
	}
	page, err := fetchServed(t, "application/xml", "<prices><kettle>20</kettle></prices>")
	wantText(t, page, err, "<kettle>20</kettle>")
}
