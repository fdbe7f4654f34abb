package webclient

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/html"

	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const (
	duckDuckGoURL = "https://html.duckduckgo.com/html/"
	braveURL      = "https://api.search.brave.com/res/v1/web/search"
)

// Result is one page that a search found.
type Result struct{ Title, URL, Snippet string }

// Config returns the settings that the client was made with.
func (c *Client) Config() settings.Web { return c.config }

// Search returns at most limit results. at, if not nil, replaces the configured
// service with a DuckDuckGo or SearXNG that is guarded like any page and gets no key.
func (c *Client) Search(ctx context.Context, query string, limit int, at *url.URL) ([]Result, error) {
	via, provider := route{Client: c}, ""
	if at == nil {
		var err error
		if at, err = c.searchAddress(); err != nil {
			return nil, err
		}
		provider, via.trusted = c.config.SearchProvider, at.Host
	}
	address, fields, accept, secret := *at, at.Query(), "application/json, text/html", http.Header{}
	fields.Set("q", query)
	switch {
	case provider == "brave":
		fields.Set("count", strconv.Itoa(limit))
		accept = "application/json"
		secret.Set("X-Subscription-Token", c.config.SearchKey)
	case provider == "duckduckgo", provider == "" && strings.HasSuffix("."+at.Hostname(), ".duckduckgo.com"):
		accept = "text/html"
	default:
		fields.Set("format", "json")
	}
	address.RawQuery = fields.Encode()
	r, err := via.get(ctx, &address, accept, secret)
	if err != nil {
		return nil, err
	}
	if r.status != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s%s", at.Host, r.statusText(), advice(provider, r.status))
	}
	read := readDuckDuckGo
	if json.Valid(r.body) {
		read = readJSON
	}
	found, err := read(r)
	return Tidy(found, r.address, limit), err
}

func (c *Client) searchAddress() (*url.URL, error) {
	switch w := c.config; {
	case w.SearchProvider == "brave" && w.SearchKey == "":
		return nil, errors.New("there is no key for Brave Search; the owner can set web.brave_api_key or BRAVE_API_KEY")
	case w.SearchProvider == "brave":
		return ParseURL(cmp.Or(w.SearchURL, braveURL))
	case w.SearchProvider == "searxng" && w.SearchURL == "":
		return nil, errors.New("there is no address for SearXNG; the owner can set web.search_url")
	}
	return ParseURL(cmp.Or(c.config.SearchURL, duckDuckGoURL))
}

const otherService = "try later, or the owner can set web.search_url to a SearXNG, or web.brave_api_key"

func advice(provider string, status int) string {
	switch {
	case provider == "brave" && (status == http.StatusUnauthorized || status == http.StatusForbidden || status == http.StatusUnprocessableEntity):
		return "; the query may be too long, or web.brave_api_key wrong"
	case status == http.StatusTooManyRequests:
		return "; there were too many searches, so try later"
	case status == http.StatusAccepted, provider == "duckduckgo" && status == http.StatusForbidden:
		return ", which is its check for robots; " + otherService
	case status == http.StatusForbidden:
		return `; a SearXNG must list "json" under search.formats in its settings.yml`
	}
	return ""
}

// readJSON reads the answers of both SearXNG and Brave.
func readJSON(r response) ([]Result, error) {
	type hit struct{ Title, URL, Content, Description string }
	var answer struct {
		Type         string
		Results      []hit
		Web          struct{ Results []hit }
		Unresponsive [][]string `json:"unresponsive_engines"`
	}
	if err := json.Unmarshal(r.body, &answer); err != nil || answer.Results == nil && answer.Type != "search" {
		return nil, fmt.Errorf("%s did not answer with search results", r.address.Host)
	}
	var found []Result
	for _, h := range answer.Results {
		found = append(found, Result{h.Title, h.URL, h.Content})
	}
	for _, h := range answer.Web.Results {
		found = append(found, Result{plain(h.Title), h.URL, plain(h.Description)})
	}
	if len(found) == 0 && len(answer.Unresponsive) > 0 {
		return nil, fmt.Errorf("nothing was found, and some engines failed: %s", clip.Line(fmt.Sprint(answer.Unresponsive), 200))
	}
	return found, nil
}

// plain removes the markup with which Brave stresses words.
func plain(text string) string {
	return html.UnescapeString(strings.NewReplacer("<strong>", "", "</strong>", "").Replace(text))
}

func readDuckDuckGo(r response) ([]Result, error) {
	text, _ := r.text()
	doc, _, err := parse(text)
	if err != nil {
		return nil, err
	}
	var found []Result
	recognised := false
	for n := range doc.Descendants() {
		switch {
		case attribute(n, "id") == "challenge-form":
			return nil, fmt.Errorf("%s answered with its check for robots; %s", r.address.Host, otherService)
		case hasClass(n, "result__a"), hasClass(n, "result-link"):
			found = append(found, Result{Title: textOf(n), URL: target(attribute(n, "href"))})
		case len(found) > 0 && (hasClass(n, "result__snippet") || hasClass(n, "result-snippet")):
			found[len(found)-1].Snippet = textOf(n)
		case hasClass(n, "no-results"), hasClass(n, "result--no-result"), hasClass(n, "results"):
			recognised = true
		}
	}
	if len(found) == 0 && !recognised {
		return nil, fmt.Errorf("%s did not answer with search results", r.address.Host)
	}
	return found, nil
}

// target returns where one of DuckDuckGo's links leads, or nothing for an advertisement.
func target(link string) string {
	if address, err := url.Parse(link); err == nil {
		link = cmp.Or(address.Query().Get("uddg"), link)
	}
	if strings.Contains(link, "duckduckgo.com/y.js") {
		return ""
	}
	return link
}

// Tidy keeps up to limit results with distinct web addresses, which may be relative to base.
func Tidy(found []Result, base *url.URL, limit int) []Result {
	var kept []Result
	seen := map[string]bool{"": true}
	for _, r := range found {
		address, err := base.Parse(r.URL)
		if err != nil || checkURL(address) != nil || seen[r.URL] || len(r.URL) > maxAttributeBytes {
			continue
		}
		seen[r.URL] = true
		address.User = nil // A relative link would show the service's password.
		if kept = append(kept, Result{clip.Line(r.Title, 200), address.String(), clip.Line(r.Snippet, 500)}); len(kept) == limit {
			break
		}
	}
	return kept
}
