package modelsearch

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/modelapi"
)

// openRouterTool names an engine that only searches. A model's native one may also open addresses.
const openRouterTool = `[{"type":"openrouter:web_search","parameters":{"engine":"exa","max_uses":1,"max_results":%d}}]`

type openRouterAnswer struct {
	Choices []struct {
		Message struct {
			Content     string
			Annotations []struct {
				Cited struct{ Title, URL, Content string } `json:"url_citation"`
			}
		}
	}
	Usage struct {
		Input  int `json:"prompt_tokens"`
		Output int `json:"completion_tokens"`
		Cost   float64
	}
}

func (s *search) askOpenRouter(ctx context.Context) error {
	answer, err := modelapi.Post[openRouterAnswer](ctx, s.service, "chat/completions", s.APIKey, encode(struct {
		Model     string          `json:"model"`
		MaxTokens int             `json:"max_tokens"`
		Messages  []message       `json:"messages"`
		Tools     json.RawMessage `json:"tools"`
	}{s.modelName(), maxTokens, []message{{"system", instructions}, {"user", s.query}}, fmt.Appendf(nil, openRouterTool, s.limit)}))
	// Its cost is the whole price, so the tokens add nothing to it.
	s.spend.Usage, s.spend.Fee, s.spend.Free = model.Usage{Input: answer.Usage.Input, Output: answer.Usage.Output}, answer.Usage.Cost, answer.Usage.Cost > 0
	for _, c := range answer.Choices {
		s.found.Summary += c.Message.Content
		for _, a := range c.Message.Annotations {
			s.found.Pages = append(s.found.Pages, Page{a.Cited.Title, a.Cited.URL, a.Cited.Content})
		}
	}
	return err
}

// askGLM uses a plain search, with no model.
func (s *search) askGLM(ctx context.Context) error {
	answer, err := modelapi.Post[struct {
		Results []struct{ Title, Link, Content string } `json:"search_result"`
	}](ctx, s.service, "web_search", s.APIKey, encode(struct {
		Query  string `json:"search_query"`
		Engine string `json:"search_engine"`
		Intent bool   `json:"search_intent"`
		Count  int    `json:"count"`
	}{Query: s.query, Engine: "search_std", Count: s.limit}))
	if err != nil {
		return err
	}
	s.spend.Fee = glmFee
	for _, r := range answer.Results {
		s.found.Pages = append(s.found.Pages, Page{r.Title, r.Link, r.Content})
	}
	return nil
}
