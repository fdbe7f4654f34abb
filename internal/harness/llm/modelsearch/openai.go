package modelsearch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/openai/openai-go/v3/packages/ssestream"

	"github.com/ohmo-dev/ohmo/harness/model"
)

// openAITool is kept to OpenAI's index. With live access, a query could have it open an address, and so
// carry data to a site without the user being asked. The empty location stands in for the United States.
const openAITool = `[{"type":"web_search","external_web_access":false,"search_context_size":"low","user_location":{"type":"approximate"}}]`

type openAIRequest struct {
	Model        string          `json:"model"`
	Instructions string          `json:"instructions"`
	Input        []message       `json:"input"`
	Tools        json.RawMessage `json:"tools"`
	Include      []string        `json:"include"`
	Reasoning    json.RawMessage `json:"reasoning,omitempty"`
	MaxTokens    int             `json:"max_output_tokens,omitempty"`
	MaxCalls     int             `json:"max_tool_calls,omitempty"`
	Store        bool            `json:"store"`
	Stream       bool            `json:"stream"`
}

type openAIEvent struct {
	Type, Message string
	Item          struct {
		Type   string
		Action struct {
			Type    string
			Sources []Page
		}
		Content []struct {
			Text        string
			Annotations []Page
		}
	}
	Response struct {
		Error struct{ Message string }
		Usage struct {
			Input   int `json:"input_tokens"`
			Output  int `json:"output_tokens"`
			Details struct {
				Cached int `json:"cached_tokens"`
			} `json:"input_tokens_details"`
		}
	}
}

// askOpenAI streams, since a subscription's endpoint answers in no other way.
func (s *search) askOpenAI(ctx context.Context) error {
	req := openAIRequest{
		Model: s.modelName(), Instructions: instructions, Input: []message{{"user", s.query}}, Tools: json.RawMessage(openAITool),
		Include: []string{"web_search_call.action.sources"}, Stream: true,
	}
	if !strings.HasPrefix(s.Model, "gpt-4") {
		req.Reasoning = json.RawMessage(`{"effort":"low"}`)
	}
	if s.Login == "" {
		req.MaxTokens, req.MaxCalls = maxTokens, 2
	}
	res, err := s.service.Do(ctx, http.MethodPost, "responses", s.APIKey, encode(req))
	if err != nil {
		return err
	}
	defer res.Body.Close()
	var consulted []Page
	failure := errors.New("the answer broke off")
	events := ssestream.NewStream[openAIEvent](ssestream.NewDecoder(res), nil)
	for events.Next() {
		switch event := events.Current(); event.Type {
		case "response.output_item.done":
			if consulted = append(consulted, event.Item.Action.Sources...); event.Item.Type == "web_search_call" && event.Item.Action.Type == "search" {
				s.spend.Fee += openAIFee
			}
			for _, part := range event.Item.Content {
				if event.Item.Type == "message" {
					s.found.Summary, s.found.Pages = s.found.Summary+part.Text+" ", append(s.found.Pages, part.Annotations...)
				}
			}
		case "response.completed", "response.incomplete", "response.failed", "error":
			used := event.Response.Usage
			s.spend.Usage, failure = model.Usage{Input: used.Input, Cached: used.Details.Cached, Output: used.Output}, nil
			if said := cmp.Or(event.Message, event.Response.Error.Message); said != "" {
				failure = errors.New(said)
			}
		}
	}
	s.found.Pages = append(s.found.Pages, consulted...)
	return cmp.Or(events.Err(), failure)
}
