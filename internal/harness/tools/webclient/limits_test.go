package webclient

import (
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/ohmo-dev/ohmo/internal/harness/settings"
)

func TestAPageMayReachEachLimitAndNotPassIt(t *testing.T) {
	n := newNetwork(t, settings.Web{}, func(w http.ResponseWriter, r *http.Request) {
		if left, _ := strconv.Atoi(r.URL.Path[1:]); left > 0 {
			http.Redirect(w, r, fmt.Sprint("/", left-1), http.StatusFound)
		}
	})
	for over := range 2 {
		page, err := fetchServed(t, "text/plain", strings.Repeat("a", 5<<20+over))
		if err != nil || page.Cut != (over == 1) || len(page.Text) != 5<<20 {
			t.Errorf("%d bytes over gave %d, cut %t, %v", over, len(page.Text), page.Cut, err)
		}
		if _, cut := simplify(strings.Repeat("<p>a", 30_000+over)); cut != (over == 1) {
			t.Errorf("with %d elements over, cut is %t", over, cut)
		}
		if _, err := n.fetch(fmt.Sprint("http://site.test/", 5+over)); (err != nil) != (over == 1) {
			t.Errorf("%d redirects over gave %v", over, err)
		}
	}
}

func TestAFeedThatIsCutKeepsItsWholeEntries(t *testing.T) {
	r := response{address: &url.URL{}, contentType: "application/rss+xml", cut: true, body: []byte("<rss><channel><item><title>New</title></item><item><title>Ol")}
	if page, err := r.page(t.Context(), false); err != nil || page.Text != "- New" || !page.Cut {
		t.Errorf("%+v, %v", page, err)
	}
}

func FuzzAnyPageOrFeedGivesText(f *testing.F) {
	f.Add("text/html", `<title>a</title><ol start=3><li><a href="b">c</a></ol><table><tr><th colspan=2>d<tr><td rowspan=2><pre><code>e</table>`)
	f.Add("text/xml", `<?xml version="1.0" encoding="gbk"?><feed><entry><title>a &amp; b</title><link href="c"/></entry></feed>`)
	f.Fuzz(func(t *testing.T, contentType, body string) {
		r := response{address: &url.URL{Scheme: "https", Host: "site.test"}, contentType: contentType, body: []byte(body)}
		if page, err := r.page(t.Context(), false); err == nil && !utf8.ValidString(page.Title+page.Text) {
			t.Errorf("%+q", page.Title+page.Text)
		}
	})
}

func TestAFeedOfCountlessEntriesIsCut(t *testing.T) {
	page, err := fetchServed(t, "application/rss+xml", "<rss><channel><item/>"+strings.Repeat("<a/>", maxFeedTags)+"<item/></channel></rss>")
	if err != nil || !page.Cut || page.Text != "- " {
		t.Errorf("%.100q, cut %t, %v", page.Text, page.Cut, err)
	}
}
