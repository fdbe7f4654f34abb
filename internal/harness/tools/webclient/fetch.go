package webclient

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

// Page is a document as text.
type Page struct {
	// URL is where the redirects ended.
	URL, Title, Text string
	// Cut means that the document goes on after Text.
	Cut bool
	// NeedsScripts means that the page has scripts and next to no text, or asks for JavaScript.
	NeedsScripts bool
}

// Fetch returns HTML as Markdown, a feed as a list, and other text as it is. With an error status
// it returns both the page, which may give the reason, and an error.
func (c *Client) Fetch(ctx context.Context, address *url.URL) (Page, error) {
	return c.fetch(ctx, address, false)
}

// FetchWhole is [Client.Fetch], but keeps what surrounds an article, such as a price beside it.
func (c *Client) FetchWhole(ctx context.Context, address *url.URL) (Page, error) {
	return c.fetch(ctx, address, true)
}

func (c *Client) fetch(ctx context.Context, address *url.URL, whole bool) (Page, error) {
	r, err := route{Client: c}.get(ctx, address, "text/markdown, text/html;q=0.9, */*;q=0.8", nil)
	if err != nil {
		return Page{}, err
	}
	page, err := r.page(ctx, whole)
	if r.status >= 300 {
		err = fmt.Errorf("the server answered %s", r.statusText())
	}
	return page, err
}

func (r response) page(ctx context.Context, whole bool) (Page, error) {
	declared, _, _ := mime.ParseMediaType(r.contentType)
	sniffed, _, _ := mime.ParseMediaType(http.DetectContentType(r.body))
	isText := strings.HasPrefix(sniffed, "text/") || strings.HasPrefix(declared, "text/")
	text, unsure := r.text()
	if !isText || strings.ContainsRune(clip.Head(text, 8000), 0) {
		return Page{}, fmt.Errorf("it is not text but %s; download it with a command, then use read_file if it is a picture or a PDF", sniffed)
	}
	page := Page{URL: r.address.Redacted(), Text: clip.Valid(text), Cut: r.cut}
	var err error
	kind := cmp.Or(declared, sniffed)
	if strings.HasSuffix(kind, "xml") || sniffed == "text/xml" {
		start := feedStart(r.body)
		cut := r.cut || len(start) < len(r.body)
		if title, entries, ok := readFeed(start, cut); ok {
			page.Title, page.Text, page.Cut = title, entries, cut
			return page, nil
		}
	}
	if kind == "text/html" || kind == "application/xhtml+xml" {
		err = page.toMarkdown(ctx, r.address, whole)
		asks := len(page.Text) < 1_000 && strings.Contains(page.Text, "JavaScript")
		page.NeedsScripts = (asks || len(page.Text) < 200) && strings.Contains(strings.ToLower(text), "<script")
	}
	if unsure {
		page.Text = unsureCharset + page.Text
	}
	return page, err
}

const unsureCharset = "[This is not UTF-8, and names no other charset in its header or first 1,024 bytes, so it was read as Windows-1252. " +
	"If it is garbled, download it with a command and convert it with iconv.]\n\n"

// text decodes the body as the HTML standard says: by its byte order mark, its header or
// a <meta> in its first 1,024 bytes. unsure means that it was left to read Windows-1252.
func (r response) text() (text string, unsure bool) {
	encoding, name, certain := charset.DetermineEncoding(r.body, r.contentType)
	// The library judges UTF-8 by those first bytes alone, which are often ASCII.
	whole := bytes.TrimRightFunc(r.body, func(last rune) bool { return r.cut && last == utf8.RuneError })
	if !certain && name != "iso-2022-jp" && utf8.Valid(whole) {
		return string(whole), false
	}
	decoded, _ := encoding.NewDecoder().Bytes(r.body) // Bad bytes become U+FFFD.
	return strings.TrimPrefix(string(decoded), "\uFEFF"), !certain && name == "windows-1252"
}
