package modelsearch

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/modelapi"
)

// anthropicTool is the version that every model takes. Later ones also run code.
const anthropicTool = `[{"type":"web_search_20250305","name":"web_search","max_uses":1}]`

type anthropicAnswer struct {
	Content []struct {
		Type, Text string
		// Content is a search's list of pages, or an object with its error.
		Content   json.RawMessage
		Citations []struct {
			Title, URL string
			Quoted     string `json:"cited_text"`
		}
	}
	Usage struct {
		Input        int `json:"input_tokens"`
		Cached       int `json:"cache_read_input_tokens"`
		CacheWritten int `json:"cache_creation_input_tokens"`
		Output       int `json:"output_tokens"`
		Tools        struct {
			Searches float64 `json:"web_search_requests"`
		} `json:"server_tool_use"`
	}
}

func (s *search) askAnthropic(ctx context.Context) error {
	answer, err := modelapi.Post[anthropicAnswer](ctx, s.service, "v1/messages", s.APIKey, encode(struct {
		Model     string          `json:"model"`
		MaxTokens int             `json:"max_tokens"`
		System    string          `json:"system"`
		Messages  []message       `json:"messages"`
		Tools     json.RawMessage `json:"tools"`
	}{s.modelName(), maxTokens, instructions, []message{{"user", s.query}}, json.RawMessage(anthropicTool)}))
	u := answer.Usage
	s.spend.Usage = model.Usage{Input: u.Input + u.Cached + u.CacheWritten, Cached: u.Cached, CacheWritten: u.CacheWritten, Output: u.Output}
	s.spend.Fee = anthropicFee * u.Tools.Searches
	var listed []Page
	for _, block := range answer.Content {
		var pages []Page
		var failure struct {
			Code string `json:"error_code"`
		}
		switch {
		case block.Type == "text":
			s.found.Summary += block.Text
		case block.Type != "web_search_tool_result":
		case json.Unmarshal(block.Content, &pages) == nil:
			listed, s.found.Summary = append(listed, pages...), "" // What came before only announced the search.
		case json.Unmarshal(block.Content, &failure) == nil:
			err = fmt.Errorf("its search failed: %s", failure.Code)
		}
		for _, c := range block.Citations {
			s.found.Pages = append(s.found.Pages, Page{c.Title, c.URL, c.Quoted})
		}
	}
	if s.found.Pages = append(s.found.Pages, listed...); len(listed) > 0 {
		return nil // A second search is refused, which leaves the first good.
	}
	return err
}
