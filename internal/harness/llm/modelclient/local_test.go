package modelclient_test

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/modelclient"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/subscriptiontest"
)

func connect(t *testing.T, e settings.Endpoint) model.Provider {
	t.Helper()
	p, err := modelclient.New(e)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// inFront serves some paths with fixed JSON, or with 404 for none, and leaves the rest to the stand-in.
func inFront(t *testing.T, m *modeltest.Server, answers map[string]string) (baseURL string) {
	target, err := url.Parse(m.URL)
	if err != nil {
		t.Fatal(err)
	}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch answer, fixed := answers[r.URL.Path]; {
		case !fixed:
			httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
		case answer == "":
			http.NotFound(w, r)
		default:
			fmt.Fprint(w, answer)
		}
	}))
	t.Cleanup(front.Close)
	return front.URL + "/v1"
}

func TestALocalServerIsAskedForItsWindow(t *testing.T) {
	ollama := func(more string) map[string]string {
		return map[string]string{
			"/v1/models": `{"data":[{"id":"small:latest"}]}`,
			"/api/show":  `{"capabilities":["completion","vision"],"model_info":{"general.architecture":"x","x.context_length":100000}` + more + `}`,
		}
	}
	vLLM := map[string]string{"/v1/models": `{"data":[{"id":"big","max_model_len":1},{"id":"small","max_model_len":9000}]}`}
	for name, tc := range map[string]struct {
		answers      map[string]string
		chosen, want int
	}{
		"vLLM":                       {vLLM, 0, 9000},
		"a choice beyond the server": {vLLM, 50_000, 9000},
		"a choice within it":         {vLLM, 8000, 8000},
		"LM Studio":                  {map[string]string{"/api/v0/models": `{"data":[{"id":"small","max_context_length":90000,"loaded_context_length":4096}]}`}, 0, 4096},
		"Ollama":                     {ollama(""), 0, 32_768},
		"a Modelfile":                {ollama(`,"parameters":"top_k 1\nnum_ctx   65536"`), 0, 65_536},
		"a choice beyond the model":  {ollama(""), 200_000, 100_000},
		"a silent server":            {nil, 0, 128_000},
	} {
		m := modeltest.New(t)
		e := endpoint(inFront(t, m, tc.answers), m.Key)
		e.Model, e.Window, e.WindowSet, e.MaxTokens = "small", cmp.Or(tc.chosen, 128_000), tc.chosen > 0, 16_384
		if info, _ := modelclient.Examine(t.Context(), e); info.Window != tc.want || info.MaxOutput > tc.want/4 || info.Blind {
			t.Errorf("%s: got %+v", name, info)
		}
	}
}

func TestAModelThatNeedsResponsesForToolsGetsThem(t *testing.T) {
	for want, missing := range map[string]map[string]string{"responses high": nil, "chat none": {"/v1/responses": ""}} {
		m := modeltest.New(t)
		m.Demand(modeltest.ResponsesForTools)
		e := endpoint(inFront(t, m, missing), m.Key)
		e.Effort = "high"
		p, req := connect(t, e), model.Request{Messages: []model.Message{{Role: model.User, Text: "Hello"}}, Tools: []model.Tool{{Name: "read"}}}
		for n := 1; n <= 2; n++ {
			if _, err := p.Stream(t.Context(), req, nil); err != nil || fmt.Sprint(m.Wait(n).Format, " ", m.Wait(n).Effort) != want || m.Refusals() != 1 {
				t.Fatalf("%s: %v, after %d refusals and %+v", want, err, m.Refusals(), m.Requests())
			}
		}
	}
}

func TestCheckFindsARetiredModel(t *testing.T) {
	m := modeltest.New(t)
	m.Queue(modeltest.Fail(http.StatusGone, "", "It has reached its end of life."))
	e := endpoint(m.BaseURL, m.Key)
	e.Model = "old"
	wantFailure(t, modelclient.Check(t.Context(), e), model.UnknownModel, "has been retired")
}

func TestCopilotServesEachModelInItsOwnFormat(t *testing.T) {
	for name, want := range map[string]modeltest.Format{
		"gpt-6.1-terra": modeltest.Responses, "gpt-9": modeltest.Responses, "claude-sonnet-5.5": modeltest.Anthropic, "gemini-4-neon": modeltest.Chat,
	} {
		m := modeltest.New(t)
		service := subscriptiontest.New(t, m)
		e := settings.Endpoint{Login: settings.CopilotLogin, BaseURL: service.BaseURL("copilot"), APIKey: service.Token("copilot"), Model: name}
		req := model.Request{Tools: []model.Tool{{Name: "read"}}, Messages: []model.Message{
			{Role: model.User, Text: "Hello"}, {Role: model.Assistant, Calls: []model.Call{{ID: "1", Name: "read"}}}, {Role: model.ToolResult, CallID: "1", Text: "Read."},
		}}
		if _, err := connect(t, e).Stream(t.Context(), req, nil); err != nil || m.Wait(1).Format != want || m.Wait(1).Header.Get("X-Initiator") != "agent" {
			t.Errorf("%s: %v, after %+v", name, err, m.Requests())
		}
	}
}
