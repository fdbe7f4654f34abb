package builtin

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"math"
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

const tryBrowser = `[This page seems to need JavaScript. Load the tool "browser" with tool_search, and open it there.]`

type webTools struct{ client *webclient.Client }

type fetchArgs struct {
	URL      string `json:"url"`
	MaxChars *int   `json:"max_chars,omitempty" jsonschema:"500 to 50000; default 12000"`
}

// WebFetch is the tool web_fetch.
type WebFetch struct {
	tool.Tool
	web webTools
}

// Uncut returns a web_fetch for a reader other than the model, which gets all of a page.
func (t WebFetch) Uncut() tool.Tool {
	return tool.New("web_fetch", webFetchDoc, func(ctx context.Context, _ tool.Env, a fetchArgs) (tool.Action, error) {
		return prepareFetchWith(ctx, t.web.client.FetchWhole, a, math.MaxInt)
	})
}

func (t webTools) prepareFetch(ctx context.Context, _ tool.Env, a fetchArgs) (tool.Action, error) {
	limit := valueOr(a.MaxChars, 12_000)
	if err := checkBetween("max_chars", limit, 500, 50_000); err != nil {
		return tool.Action{}, err
	}
	return prepareFetchWith(ctx, t.client.Fetch, a, limit)
}

func prepareFetchWith(ctx context.Context, fetch func(context.Context, *url.URL) (webclient.Page, error), a fetchArgs, limit int) (tool.Action, error) {
	address, err := webclient.ParseURL(a.URL)
	if err != nil {
		return tool.Action{}, fmt.Errorf(`invalid arguments: "url": %w`, err)
	}
	return tool.Action{
		Summary:  lang.From(ctx).T("Fetching %s", clip.Line(address.Host+address.Path, summaryLength)),
		ReadOnly: true, Outside: true, Fetches: a.URL,
		Run: func(ctx context.Context) (string, error) {
			page, err := fetch(ctx, address)
			if err != nil {
				start, _ := firstChars(page.Text, min(limit, maxErrorPage))
				if page.NeedsScripts {
					start += "\n\n" + tryBrowser
				}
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
	out += "\n" + cmp.Or(text, "(The page has no text.)")
	switch {
	case page.NeedsScripts:
		out += "\n\n" + tryBrowser
	case cut:
		out += fmt.Sprintf("\n\n[Cut at max_chars, %d.]", limit)
	case page.Cut:
		out += "\n\n[The page is too large, so only its start was read.]"
	}
	return out
}
