package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/tool"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/modelsearch"
	"github.com/ohmo-dev/ohmo/internal/harness/tools/webclient"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

const maxSummary = 1000

type searchArgs struct {
	Query      string `json:"query"`
	MaxResults *int   `json:"max_results,omitempty" jsonschema:"1 to 10; default 5"`
	SearchURL  string `json:"search_url,omitempty" jsonschema:"only if the user names a search service"`
}

func (t webTools) prepareSearch(ctx context.Context, env tool.Env, a searchArgs) (tool.Action, error) {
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
			var passedOver error
			if config := t.client.Config(); config.AskModel && service == nil {
				found, err := modelsearch.Search(ctx, env.Model, config.AnyModel, a.Query, limit, env.Spent)
				if shown := showFound(found, limit); shown != "" {
					return shown, nil
				} else if err != nil && (config.AnyModel || !errors.Is(err, modelsearch.ErrNone)) {
					passedOver = fmt.Errorf("before that, the model's provider was asked: %w", err)
				}
			}
			results, err := t.client.Search(ctx, a.Query, limit, service)
			if err != nil {
				return "", errors.Join(fmt.Errorf("cannot search: %w", err), passedOver)
			}
			return cmp.Or(showResults(results), "(no results)"), nil
		},
	}, nil
}

// showFound is empty if there are no pages: a summary without any may come from the model's memory.
func showFound(found modelsearch.Found, limit int) string {
	var results []webclient.Result
	for _, page := range found.Pages {
		results = append(results, webclient.Result(page))
	}
	shown := showResults(webclient.Tidy(results, &url.URL{}, limit))
	if summary := clip.Line(found.Summary, maxSummary); shown != "" && summary != "" {
		return tool.ModelWritten + summary + "\n" + shown
	}
	return shown
}

func showResults(results []webclient.Result) string {
	var shown []string
	for i, r := range results {
		shown = append(shown, strings.TrimSpace(fmt.Sprintf("%d. %s\n   %s\n   %s", i+1, r.Title, r.URL, r.Snippet)))
	}
	return strings.Join(shown, "\n")
}
