package modelsearch_test

import (
	"cmp"
	"errors"
	"math"
	"net/http"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/anthropic"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/modelsearch"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/openaichat"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

// toServer takes a request for any host to the stand-in.
type toServer struct{ *modeltest.Server }

func (s toServer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.URL.Scheme, r.URL.Host, r.Close = "http", strings.TrimPrefix(s.URL, "http://"), true
	return new(http.Transport).RoundTrip(r)
}

func search(t *testing.T, e settings.Endpoint, query string) (modelsearch.Found, model.Spend, error) {
	server, connect := modeltest.New(t), openaichat.New
	if e.APIKey, e.Model = server.Key, cmp.Or(e.Model, "some-model"); e.Format == settings.AnthropicFormat {
		connect = anthropic.New
	}
	provider, err := connect(e, &http.Client{Transport: toServer{server}})
	if err != nil {
		t.Fatal(err)
	}
	var spent model.Spend
	found, err := modelsearch.Search(t.Context(), provider, false, query, 5, func(s model.Spend) { spent = s })
	return found, spent, err
}

func TestEachVendorsSearchIsUsedAndPaidFor(t *testing.T) {
	for name, c := range map[string]struct {
		settings.Endpoint
		snippet string
		fee     float64
	}{
		"OpenAI":         {settings.Endpoint{}, "", 0.01},
		"an older model": {settings.Endpoint{Model: "gpt-4.1"}, "", 0.01},
		"a subscription": {settings.Endpoint{Login: settings.ChatGPTLogin, BaseURL: "https://chatgpt.com"}, "", 0},
		"Anthropic":      {settings.Endpoint{Format: settings.AnthropicFormat, Model: "claude-opus-4-6[1m]"}, "Its words.", 0.01},
		"Gemini":         {settings.Endpoint{BaseURL: "https://generativelanguage.googleapis.com/v1beta/openai"}, "", 0.028},
		"OpenRouter":     {settings.Endpoint{BaseURL: "https://openrouter.ai/api/v1"}, "Its words.", 0.02},
		"GLM":            {settings.Endpoint{BaseURL: "https://open.bigmodel.cn/api/paas/v4"}, "Its words.", 0.0014},
	} {
		found, spent, err := search(t, c.Endpoint, `"tides"`)
		summary, usage := `About "tides"`, model.Usage{Input: 1000, Output: 100}
		if name == "GLM" {
			summary, usage = "", model.Usage{}
		}
		page := modelsearch.Page{Title: "The page", URL: modeltest.FoundURL, Snippet: c.snippet}
		if err != nil || strings.TrimSpace(found.Summary) != summary || len(found.Pages) == 0 || found.Pages[0] != page {
			t.Errorf("%s found %+v, %v", name, found, err)
		}
		if spent.Purpose != "search" || spent.Usage != usage || math.Abs(spent.Fee-c.fee) > 1e-9 {
			t.Errorf("%s spent %+v", name, spent)
		}
	}
}

func TestNoSearchIsAskedOfAnUnknownService(t *testing.T) {
	for _, e := range []settings.Endpoint{
		{BaseURL: "https://api.deepseek.com/v1"}, {BaseURL: "https://llm.example.com", Format: settings.AnthropicFormat}, {Login: settings.CopilotLogin},
	} {
		if _, _, err := search(t, e, "tides"); !errors.Is(err, modelsearch.ErrNone) {
			t.Errorf("%+v: %v", e, err)
		}
	}
}

func TestAFailedSearchIsAnErrorAndNotAnAnswerFromMemory(t *testing.T) {
	for format, tokens := range map[settings.Format]int{settings.AnthropicFormat: 1000, settings.ChatFormat: 0} {
		found, spent, err := search(t, settings.Endpoint{Format: format}, modeltest.FailingQuery)
		if err == nil || !strings.Contains(err.Error(), "unavailable") || found.Summary != "" || spent.Fee != 0 || spent.Usage.Input != tokens {
			t.Errorf("%s found %+v and spent %+v, %v", format, found, spent, err)
		}
	}
}
