package webclient

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/gogs/chardet"
	"golang.org/x/net/html/charset"

	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

// Page is a document as text.
type Page struct {
	// URL is where the redirects ended.
	URL, Title, Text string
	// Cut means that the document goes on after Text.
	Cut bool
}

// Fetch returns HTML as Markdown, and other text as it is. With an error status
// it returns both the page, which may give the reason, and an error.
func (c *Client) Fetch(ctx context.Context, address *url.URL) (Page, error) {
	r, err := route{Client: c}.get(ctx, address, "text/markdown, text/html;q=0.9, */*;q=0.8", nil)
	if err != nil {
		return Page{}, err
	}
	page, err := r.page(ctx)
	if r.status >= 300 {
		err = fmt.Errorf("the server answered %s", r.statusText())
	}
	return page, err
}

func (r response) page(ctx context.Context) (Page, error) {
	declared, _, _ := mime.ParseMediaType(r.contentType)
	sniffed, _, _ := mime.ParseMediaType(http.DetectContentType(r.body))
	isText := strings.HasPrefix(sniffed, "text/") || strings.HasPrefix(declared, "text/")
	var text string
	if isText {
		text = r.text()
	}
	if !isText || strings.ContainsRune(clip.Head(text, 8000), 0) {
		return Page{}, fmt.Errorf("it is not text but %s; download it with a command, then use read_file if it is a picture or a PDF", sniffed)
	}
	page := Page{URL: r.address.Redacted(), Text: clip.Valid(text), Cut: r.cut}
	if kind := cmp.Or(declared, sniffed); kind != "text/html" && kind != "application/xhtml+xml" {
		return page, nil
	}
	err := page.toMarkdown(ctx, r.address)
	return page, err
}

var declaredCharset = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)<(?:meta[^>]+charset|\?xml[^>]+encoding)\s*=\s*["']?([\w-]+)`)
})

// text decodes the body by its byte order mark, its header, its own declaration
// or, failing those, a guess.
func (r response) text() string {
	encoding, _, certain := charset.DetermineEncoding(r.body, r.contentType)
	if !certain {
		if found, _ := charset.Lookup(r.charset()); found != nil {
			encoding = found
		}
	}
	decoded, _ := encoding.NewDecoder().Bytes(r.body) // Bad bytes become U+FFFD.
	return strings.TrimPrefix(string(decoded), "\uFEFF")
}

func (r response) charset() string {
	start, body := r.body[:min(len(r.body), 64<<10)], r.body
	if r.cut {
		body = bytes.TrimRightFunc(body, func(r rune) bool { return r == utf8.RuneError })
	}
	// Text in other encodings is hardly ever valid UTF-8, but for ISO-2022, with its escapes.
	if utf8.Valid(body) && !bytes.Contains(start, []byte("\x1b$")) {
		return "utf-8"
	}
	if match := declaredCharset().FindSubmatch(start); match != nil {
		return string(match[1])
	}
	guess, err := chardet.NewHtmlDetector().DetectBest(start)
	if err != nil {
		return ""
	}
	return strings.Replace(guess.Charset, "GB-", "GB", 1)
}
