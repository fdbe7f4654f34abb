package builtin

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"net/url"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/webclient"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

var (
	//go:embed web_fetch.md
	webFetchDoc string
	//go:embed web_search.md
	webSearchDoc string
)

// maxErrorPage is how many characters are shown of a page that reports an error.
const maxErrorPage = 1000

type webTools struct{ client *webclient.Client }

type fetchArgs struct {
	URL      string `json:"url"`
	MaxChars *int   `json:"max_chars,omitempty" jsonschema:"500 to 50000; default 12000"`
}

func (t webTools) prepareFetch(ctx context.Context, _ tool.Env, a fetchArgs) (tool.Action, error) {
	limit := valueOr(a.MaxChars, 12_000)
	if err := checkBetween("max_chars", limit, 500, 50_000); err != nil {
		return tool.Action{}, err
	}
	address, err := webclient.ParseURL(a.URL)
	if err != nil {
		return tool.Action{}, fmt.Errorf(`invalid arguments: "url": %w`, err)
	}
	return tool.Action{
		Summary:  lang.From(ctx).T("Fetching %s", clip.Line(address.Host+address.Path, summaryLength)),
		ReadOnly: true, Outside: true, Fetches: a.URL,
		Run: func(ctx context.Context) (string, error) {
			page, err := t.client.Fetch(ctx, address)
			if err != nil {
				start, _ := firstChars(page.Text, min(limit, maxErrorPage))
				return start, fmt.Errorf("cannot fetch %s: %w", address.Redacted(), err)
			}
			return showPage(page, limit), nil
		},
	}, nil
}

func showPage(page webclient.Page, limit int) string {
	out := "URL: " + page.URL + "\n"
	if page.Title != "" {
		out += "Title: " + page.Title + "\n"
	}
	text, cut := firstChars(strings.TrimSpace(page.Text), limit)
	out += "\n" + cmp.Or(text, "(The page has no text; it may need JavaScript.)")
	switch {
	case cut:
		out += fmt.Sprintf("\n\n[Cut at max_chars, %d.]", limit)
	case page.Cut:
		out += "\n\n[The page is too large, so only its start was read.]"
	}
	return out
}

type searchArgs struct {
	Query      string `json:"query"`
	MaxResults *int   `json:"max_results,omitempty" jsonschema:"1 to 10; default 5"`
	SearchURL  string `json:"search_url,omitempty" jsonschema:"only if the user names a search service"`
}

func (t webTools) prepareSearch(ctx context.Context, _ tool.Env, a searchArgs) (tool.Action, error) {
	if strings.TrimSpace(a.Query) == "" {
		return tool.Action{}, emptyField("query")
	}
	limit := valueOr(a.MaxResults, 5)
	err := checkRange("max_results", limit, 10)
	if err != nil {
		return tool.Action{}, err
	}
	var service *url.URL
	if a.SearchURL != "" {
		if service, err = webclient.ParseURL(a.SearchURL); err != nil {
			return tool.Action{}, fmt.Errorf(`invalid arguments: "search_url": %w`, err)
		}
	}
	return tool.Action{
		Summary:  lang.From(ctx).T("Searching the web for %s", clip.Line(a.Query, summaryLength)),
		ReadOnly: true, Outside: true, Fetches: a.SearchURL,
		Run: func(ctx context.Context) (string, error) {
			results, err := t.client.Search(ctx, a.Query, limit, service)
			if err != nil {
				return "", fmt.Errorf("cannot search: %w", err)
			}
			var shown []string
			for i, r := range results {
				shown = append(shown, strings.TrimSpace(fmt.Sprintf("%d. %s\n   %s\n   %s", i+1, r.Title, r.URL, r.Snippet)))
			}
			return cmp.Or(strings.Join(shown, "\n"), "(no results)"), nil
		},
	}, nil
}
