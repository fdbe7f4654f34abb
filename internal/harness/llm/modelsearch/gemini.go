package modelsearch

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/modelapi"
)

type geminiPart struct {
	Text string `json:"text"`
}

type geminiContent struct {
	Parts []geminiPart `json:"parts"`
}

type geminiAnswer struct {
	Candidates []struct {
		Content           geminiContent
		GroundingMetadata struct {
			WebSearchQueries []string
			GroundingChunks  []struct{ Web struct{ URI, Title string } }
		}
	}
	UsageMetadata struct{ PromptTokenCount, CandidatesTokenCount, ThoughtsTokenCount int }
}

// askGemini uses Google's own API, since the OpenAI-compatible one has no search. That takes
// the key in a header of its own, and would take a bearer token for an OAuth one.
func (s *search) askGemini(ctx context.Context) error {
	service := s.service
	service.Base.Path, service.Header = "/v1beta", http.Header{"X-Goog-Api-Key": {s.APIKey}}
	path := "models/" + strings.TrimPrefix(s.modelName(), "models/") + ":generateContent"
	answer, err := modelapi.Post[geminiAnswer](ctx, service, path, "", encode(struct {
		System   geminiContent   `json:"systemInstruction"`
		Contents []geminiContent `json:"contents"`
		Tools    json.RawMessage `json:"tools"`
	}{geminiContent{[]geminiPart{{instructions}}}, []geminiContent{{[]geminiPart{{s.query}}}}, json.RawMessage(`[{"google_search":{}}]`)}))
	u := answer.UsageMetadata
	s.spend.Usage = model.Usage{Input: u.PromptTokenCount, Output: u.CandidatesTokenCount + u.ThoughtsTokenCount}
	for _, c := range answer.Candidates {
		s.spend.Fee += geminiFee * float64(len(c.GroundingMetadata.WebSearchQueries))
		for _, part := range c.Content.Parts {
			s.found.Summary += part.Text
		}
		for _, chunk := range c.GroundingMetadata.GroundingChunks {
			s.found.Pages = append(s.found.Pages, Page{Title: chunk.Web.Title, URL: chunk.Web.URI})
		}
	}
	return err
}
