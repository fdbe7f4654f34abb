package modeltest_test

import (
	"cmp"
	"net/http"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	anthropicoption "github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/modelclient"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

// wantRefusals posts each body, and wants a complaint with the words beside it.
func wantRefusals(t *testing.T, path string, cases [][2]string) {
	t.Helper()
	caught := complaints{t, make(chan string, 1)}
	m := modeltest.New(caught)
	for _, tc := range cases {
		req, err := http.NewRequest(http.MethodPost, m.BaseURL+path, strings.NewReader("{"+tc[0]+"}"))
		if err != nil {
			t.Fatal(err)
		}
		req.Header = http.Header{"Authorization": {"Bearer " + m.Key}, "Content-Type": {"application/json"}, "Anthropic-Version": {"2023-06-01"}}
		res, err := loopback.Client().Do(req)
		if err != nil {
			t.Fatal(err)
		}
		res.Body.Close()
		if res.StatusCode != http.StatusBadRequest || len(caught.made) == 0 {
			t.Errorf("%s got status %d and %d complaints", tc[0], res.StatusCode, len(caught.made))
		} else if complaint := <-caught.made; !strings.Contains(complaint, tc[1]) {
			t.Errorf("%q does not say %q", complaint, tc[1])
		}
	}
}

func TestMalformedResponsesRequestsAreRefused(t *testing.T) {
	const (
		call   = `,{"type":"function_call","call_id":"c","name":"f","arguments":"{}"}`
		result = `,{"type":"function_call_output","call_id":"c","output":""}`
	)
	input := func(items string) string {
		return `"model":"gpt-5.4","store":false,"input":[{"role":"user","content":"a"}` + items + `]`
	}
	wantRefusals(t, "/responses", [][2]string{
		{input(call), "not followed by their results"},
		{input(result), "answers no open call"},
		{input(strings.ReplaceAll(call+result, `"c"`, `"f:0"`)), "call_id"},
		{input(strings.Replace(call, `"name"`, `"id":"toolu_1","name"`, 1) + result), "must begin with"},
		{input(strings.Replace(call, `"name"`, `"id":"fc_1rs_1","name"`, 1) + result), "required 'reasoning' item"},
		{input(`,{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"x"}`), "missing, changed"},
		{input(`,{"role":"assistant","content":[{"type":"input_text","text":"a"}]}`), "not allowed here"},
		{input("") + `,"max_output_tokens":5`, "at least 16"},
		{input("") + `,"max_tokens":50`, "unknown field"},
	})
}

func TestMalformedAnthropicRequestsAreRefused(t *testing.T) {
	const (
		text   = `{"type":"text","text":"a"}`
		marked = `{"type":"text","text":"a","cache_control":{"type":"ephemeral"}},`
		call   = `{"type":"tool_use","id":"c","name":"f","input":{}}`
		result = `{"type":"tool_result","tool_use_id":"c"}`
	)
	turns := func(contents ...string) string {
		for i, blocks := range contents {
			contents[i] = `{"role":"` + []string{"user", "assistant"}[i%2] + `","content":[` + blocks + `]}`
		}
		return `"model":"claude-haiku-4-5","max_tokens":2000,"tools":[{"name":"f","input_schema":{"type":"object","properties":{}}}],` +
			`"messages":[` + strings.Join(contents, ",") + `]`
	}
	wantRefusals(t, "/messages", [][2]string{
		{turns(text, call, text+","+result), "not followed by their results"},
		{turns(text, strings.Replace(call, `"c"`, `"f:0"`, 1), result), "needs an id"},
		{turns(`{"type":"text","text":" "}`), "non-whitespace"},
		{turns(strings.Repeat(marked, 5) + text), "maximum of 4"},
		{turns(text, text), "must end with"},
		{turns(text, `{"type":"thinking","thinking":"a","signature":"x"},`+call, result), "invalid signature"},
		{turns(text, call, result) + `,"thinking":{"type":"enabled","budget_tokens":1024}`, "must start with a thinking block"},
		{turns(text) + `,"thinking":{"type":"enabled","budget_tokens":2000}`, "less than max_tokens"},
		{turns(text) + `,"thinking":{"type":"adaptive"}`, "does not support thinking"},
		{turns(text) + `,"output_config":{"effort":"low"}`, "does not support effort"},
		{turns(`{"type":"text","text":"a","colour":1}`), "unknown field"},
	})
}

var thoughtful = modeltest.Reply{Reasoning: new("hmm"), Pieces: []string{"On ", "it."}, Calls: []modeltest.Call{{Name: "f", Args: `{"n":1}`}}}

func TestOpenAIsSDKReadsAResponse(t *testing.T) {
	m := modeltest.New(t)
	m.Queue(thoughtful)
	service := responses.NewResponseService(option.WithBaseURL(m.BaseURL), option.WithAPIKey(m.Key), option.WithHTTPClient(loopback.Client()))
	stream := service.NewStreaming(t.Context(), responses.ResponseNewParams{
		Model: "gpt-5.4", Store: openai.Bool(false),
		Input: responses.ResponseNewParamsInputUnion{OfInputItemList: responses.ResponseInputParam{responses.ResponseInputItemParamOfMessage("Hello", "user")}},
	})
	var got responses.Response
	for stream.Next() {
		got = stream.Current().Response
	}
	if stream.Err() != nil || got.OutputText() != "On it." || got.Output[2].AsFunctionCall().Arguments != `{"n":1}` || got.Usage.InputTokens == 0 {
		t.Errorf("got %s, %v", got.RawJSON(), stream.Err())
	}
}

func TestAnthropicsSDKReadsAMessageAndSendsItBack(t *testing.T) {
	m := modeltest.New(t)
	m.Queue(modeltest.Reply{Reasoning: thoughtful.Reasoning, Pieces: thoughtful.Pieces}, thoughtful)
	service := anthropic.NewMessageService(anthropicoption.WithBaseURL(m.URL), anthropicoption.WithAPIKey(m.Key), anthropicoption.WithHTTPClient(loopback.Client()))
	params := anthropic.MessageNewParams{Model: "claude-sonnet-4-6", MaxTokens: 100}
	var got anthropic.Message
	for range 2 {
		params.Messages, got = append(params.Messages, anthropic.NewUserMessage(anthropic.NewTextBlock("Hello"))), anthropic.Message{}
		stream := service.NewStreaming(t.Context(), params)
		for stream.Next() {
			if err := got.Accumulate(stream.Current()); err != nil {
				t.Fatal(err)
			}
		}
		if err := stream.Err(); err != nil {
			t.Fatal(err)
		}
		params.Messages = append(params.Messages, got.ToParam())
	}
	if got.Content[1].Text != "On it." || string(got.Content[2].Input) != `{"n":1}` || got.StopReason != "tool_use" || *m.Wait(2).Messages[1].Reasoning != "hmm" {
		t.Errorf("got %+v", got)
	}
}

func TestOurRequestsIntroduceThemselvesAsTheSDKsDo(t *testing.T) {
	m := modeltest.New(t)
	m.Script(func(modeltest.Request) modeltest.Reply { return modeltest.Say("Hi.") })
	for format, viaSDK := range map[settings.Format]func() error{
		settings.AnthropicFormat: func() error {
			service := anthropic.NewMessageService(anthropicoption.WithBaseURL(m.URL), anthropicoption.WithAPIKey(m.Key), anthropicoption.WithHTTPClient(loopback.Client()))
			return service.NewStreaming(t.Context(), anthropic.MessageNewParams{
				Model: "m", MaxTokens: 100, Messages: []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock("Hello"))},
			}).Close()
		},
		settings.ChatFormat: func() error {
			service := openai.NewChatCompletionService(option.WithBaseURL(m.BaseURL), option.WithAPIKey(m.Key), option.WithHTTPClient(loopback.Client()))
			return service.NewStreaming(t.Context(), openai.ChatCompletionNewParams{
				Model: "m", Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage("Hello")},
			}).Close()
		},
	} {
		ours, err := modelclient.New(settings.Endpoint{Format: format, BaseURL: m.BaseURL, APIKey: m.Key, Model: "m"})
		if err == nil {
			_, err = ours.Stream(t.Context(), model.Request{Messages: []model.Message{{Role: model.User, Text: "Hello"}}}, nil)
		}
		if err := cmp.Or(err, viaSDK()); err != nil {
			t.Fatal(err)
		}
		sent := m.Requests()
		for name := range sent[len(sent)-1].Header {
			got, want := sent[len(sent)-2].Header.Get(name), sent[len(sent)-1].Header.Get(name)
			if got != want && !strings.HasPrefix(name, "X-Stainless") && name != "User-Agent" && name != "Content-Length" {
				t.Errorf("%s: %s is %q, and the SDK's is %q", format, name, got, want)
			}
		}
	}
}
