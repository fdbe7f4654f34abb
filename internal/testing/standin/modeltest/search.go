package modeltest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// Each vendor's search finds one page, at FoundURL. Where a model runs it, that uses 1,000 tokens
// and writes 100, and its summary is "About " and the query.
const (
	FoundURL   = "https://example.com/found"
	foundTitle = "The page"
	// FailingQuery is one that no search carries out.
	FailingQuery = "unanswerable"
)

type said struct{ Role, Content string }

func (s *Server) searchOpenAI(w http.ResponseWriter, r *http.Request) {
	var asked struct {
		Model, Instructions string
		Input               []said
		Tools               []struct {
			Type     string
			Live     *bool                 `json:"external_web_access"`
			Size     string                `json:"search_context_size"`
			Location struct{ Type string } `json:"user_location"`
		}
		Include       []string
		Reasoning     *struct{ Effort string }
		MaxTokens     int `json:"max_output_tokens"`
		MaxCalls      int `json:"max_tool_calls"`
		Store, Stream bool
	}
	if !decode(w, r, &asked) {
		return
	}
	if len(asked.Input) == 0 || asked.Reasoning != nil && (strings.HasPrefix(asked.Model, "gpt-4") || asked.Reasoning.Effort == "minimal") {
		badRequest(w, "The input is missing, or this reasoning.effort cannot be used with this model and web_search.")
		return
	}
	if live := asked.Tools[0].Live; live == nil || *live {
		s.T.Error("the search may open any address")
	}
	w.Header().Set("Content-Type", "text/event-stream")
	event := func(format string, args ...any) { fmt.Fprintf(w, "data: "+format+"\n\n", args...) }
	if asked.Input[0].Content == FailingQuery {
		event(`{"type":"response.failed","response":{"error":{"code":"server_error","message":"The search is unavailable."}}}`)
		return
	}
	sources := ""
	if slices.Contains(asked.Include, "web_search_call.action.sources") {
		sources = fmt.Sprintf(`,"sources":[{"type":"url","url":%q},{"type":"api","name":"oai-weather"}]`, FoundURL)
	}
	event(`{"type":"response.output_item.done","item":{"type":"web_search_call","status":"completed","action":{"type":"search"%s}}}`, sources)
	event(`{"type":"response.output_item.done","item":{"type":"message","content":[{"type":"output_text","text":%q,"annotations":[{"type":"url_citation","url":%q,"title":%q}]}]}}`,
		"About "+asked.Input[0].Content, FoundURL, foundTitle)
	event(`{"type":"response.completed","response":{"error":null,"usage":{"input_tokens":1000,"output_tokens":100}}}`)
}

func (s *Server) searchAnthropic(w http.ResponseWriter, r *http.Request) {
	var asked struct {
		Model, System string
		MaxTokens     int `json:"max_tokens"`
		Messages      []said
		Tools         []struct {
			Type, Name string
			MaxUses    int `json:"max_uses"`
		}
	}
	switch {
	case !decode(w, r, &asked):
	case r.Header.Get("Anthropic-Version") == "" || asked.MaxTokens == 0 || len(asked.Messages) == 0 || asked.Tools[0].Name != "web_search" || strings.Contains(asked.Model, "["):
		badRequest(w, "anthropic-version, model, max_tokens, messages or the tool's name is missing or wrong")
	case asked.Messages[0].Content == FailingQuery: // A failed search is no HTTP error, and has no fee.
		writeJSON(w, `{"content":[{"type":"web_search_tool_result","content":{"type":"web_search_tool_result_error","error_code":"unavailable"}},`+
			`{"type":"text","text":"From memory."}],"usage":{"input_tokens":1000,"output_tokens":100}}`)
	default:
		writeJSON(w, `{"content":[{"type":"text","text":"I will search.","citations":null},{"type":"server_tool_use","name":"web_search","input":{}},`+
			`{"type":"web_search_tool_result","content":[{"type":"web_search_result","url":%[2]s,"title":%[3]s,"encrypted_content":"x"}]},`+
			`{"type":"text","text":%[1]s,"citations":[{"type":"web_search_result_location","url":%[2]s,"title":%[3]s,"cited_text":"Its words."}]}],`+
			`"usage":{"input_tokens":1000,"output_tokens":100,"server_tool_use":{"web_search_requests":1}}}`, "About "+asked.Messages[0].Content, FoundURL, foundTitle)
	}
}

func (s *Server) searchGemini(w http.ResponseWriter, r *http.Request) {
	type content struct{ Parts []struct{ Text string } }
	var asked struct {
		SystemInstruction content
		Contents          []content
		Tools             []struct {
			Search struct{} `json:"google_search"`
		}
	}
	switch {
	case r.Header.Get("X-Goog-Api-Key") != s.Key || r.Header.Get("Authorization") != "":
		Failure{Status: http.StatusUnauthorized, Message: "Request had invalid authentication credentials."}.Write(w, Chat)
	case !decode(w, r, &asked):
	case !strings.HasSuffix(r.PathValue("call"), ":generateContent") || len(asked.Tools) != 1 || len(asked.Contents) == 0 || len(asked.Contents[0].Parts) == 0:
		badRequest(w, "contents is not specified")
	default:
		writeJSON(w, `{"candidates":[{"content":{"parts":[{"text":%s}]},"groundingMetadata":{"webSearchQueries":["a","b"],"groundingChunks":[{"web":{"uri":%s,"title":%s}}]}}],`+
			`"usageMetadata":{"promptTokenCount":1000,"candidatesTokenCount":60,"thoughtsTokenCount":40}}`, "About "+asked.Contents[0].Parts[0].Text, FoundURL, foundTitle)
	}
}

func (s *Server) searchOpenRouter(w http.ResponseWriter, r *http.Request) {
	var asked struct {
		Model     string
		MaxTokens int `json:"max_tokens"`
		Messages  []said
		Tools     []struct {
			Type       string
			Parameters struct {
				Engine     string
				MaxUses    int `json:"max_uses"`
				MaxResults int `json:"max_results"`
			}
		}
	}
	switch {
	case !decode(w, r, &asked):
	case len(asked.Messages) == 0 || len(asked.Tools) != 1 || asked.Tools[0].Type != "openrouter:web_search":
		badRequest(w, "Invalid messages or tools")
	default:
		writeJSON(w, `{"choices":[{"message":{"content":%s,"annotations":[{"type":"url_citation","url_citation":{"url":%s,"title":%s,"content":"Its words."}}]}}],`+
			`"usage":{"prompt_tokens":1000,"completion_tokens":100,"cost":0.02}}`, "About "+asked.Messages[len(asked.Messages)-1].Content, FoundURL, foundTitle)
	}
}

func (s *Server) searchGLM(w http.ResponseWriter, r *http.Request) {
	var asked struct {
		Query  string `json:"search_query"`
		Engine string `json:"search_engine"`
		Intent *bool  `json:"search_intent"`
		Count  int
	}
	switch {
	case !decode(w, r, &asked):
	case asked.Query == "" || asked.Engine == "" || asked.Intent == nil:
		badRequest(w, "search_query, search_engine and search_intent are required")
	default:
		writeJSON(w, `{"search_result":[{"link":%s,"title":%s,"content":"Its words."}]}`, FoundURL, foundTitle)
	}
}
