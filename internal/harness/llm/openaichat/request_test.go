package openaichat

import (
	"slices"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

// answered is a conversation in which each of reply's calls has a result.
func answered(reply model.Message) model.Request {
	reply.Role = model.Assistant
	messages := append(slices.Clone(hello.Messages), reply)
	for _, call := range reply.Calls {
		messages = append(messages, model.Message{Role: model.ToolResult, CallID: call.ID})
	}
	return model.Request{Messages: messages}
}

func TestARequestStartsWithTheBytesOfTheOneBefore(t *testing.T) {
	m, c := standIn(t)
	first, second := hello, answered(model.Message{Text: "<b>", Calls: []model.Call{{ID: "a", Name: "bash", Args: `{ "command": "ls" }`}}})
	first.Tools = []model.Tool{{Name: "bash", Schema: []byte(`{"type":"object","properties":{"command":{"type":"string"},"cwd":{"type":"string"}}}`)}}
	first.System, second.System, second.Tools = "Be brief.", "Be brief.", first.Tools
	ask(t, c, first)
	ask(t, c, second)
	a, b := m.Wait(1), m.Wait(2)
	if !strings.HasPrefix(b.Body, strings.TrimSuffix(a.Body, "]}\n")) {
		t.Errorf("the requests differ:\n%s\n%s", a.Body, b.Body)
	}
	if !b.IncludeUsage || len(b.Tools) != len(first.Tools) || b.Text("system") != "Be brief." || b.Messages[2].Calls[0].Args != `{ "command": "ls" }` {
		t.Errorf("request = %s", b.Body)
	}
}

func TestReasoningAndSignaturesGoBack(t *testing.T) {
	const signature = `{"google":{"thought_signature":"c2ln"}}`
	for _, reasoning := range []string{"", "weigh it"} {
		m, c := standIn(t, modeltest.Reply{Reasoning: &reasoning, Calls: []modeltest.Call{
			{Name: "f", Args: "{}"}, {Name: "g", Args: "{}", ExtraContent: signature}, {Name: "h", Args: "{}"},
		}})
		res, _ := ask(t, c, hello)
		res.Calls[1].ID = "renamed"
		ask(t, c, answered(model.Message{Calls: res.Calls, Opaque: res.Opaque}))
		sent := m.Wait(2).Messages[1]
		if sent.Reasoning == nil || *sent.Reasoning != reasoning || sent.Calls[1].ExtraContent != signature || sent.Calls[0].ExtraContent+sent.Calls[2].ExtraContent != "" {
			t.Errorf("sent %s", m.Wait(2).Body)
		}
	}
}

func TestStoredOpaqueDataStillOpens(t *testing.T) {
	m, c := standIn(t)
	for format, want := range map[string]bool{"openai-chat": true, "another": false} {
		stored := &model.Opaque{Format: format, Data: []byte(`{"reasoning_content":"why","extra_content":[{"s":1},{"s":2}]}`)}
		ask(t, c, answered(model.Message{Calls: []model.Call{{ID: "a", Name: "f", Args: "{}"}}, Opaque: stored}))
		body := m.Wait(len(m.Requests())).Body
		if strings.Contains(body, `"reasoning_content":"why"`) != want || strings.Contains(body, `"extra_content":{"s":1}`) != want {
			t.Errorf("format %s: %s", format, body)
		}
	}
}

func TestTheTokenLimitHasTheNameThatTheModelTakes(t *testing.T) {
	for name, newer := range map[string]bool{"gpt-5.4": true, "openai/o3-mini": true, "O1": true, "gpt-4o": false, "openai/gpt-oss-120b": false} {
		m := modeltest.New(t)
		ask(t, connect(t, m.BaseURL, m.Key, name), hello)
		if got := m.Wait(1); got.MaxTokens+got.MaxCompletionTokens != 100 || (got.MaxTokens == 0) != newer {
			t.Errorf("sent %s", got.Body)
		}
	}
}

func TestOnlyAURLWithoutAPathGetsV1(t *testing.T) {
	m := modeltest.New(t)
	root := strings.TrimSuffix(m.BaseURL, "/v1")
	for _, path := range []string{"", "/", "/v1", "/v1/"} {
		ask(t, connect(t, root+path, m.Key, "m"), hello)
	}
	if _, err := connect(t, root+"/openai", m.Key, "m").Stream(t.Context(), hello, nil); err == nil || !strings.Contains(err.Error(), "POST /openai/chat/completions") {
		t.Error(err)
	}
}

func TestAServiceThatDemandsReasoningGetsItAfterASwitchOfModel(t *testing.T) {
	m, before := standIn(t, modeltest.Reply{Reasoning: new("why"), Pieces: []string{"Because."}})
	res, _ := ask(t, before, hello)
	req := answered(model.Message{Calls: []model.Call{{ID: "a", Name: "f", Args: "{}"}}})
	req.Messages = append(req.Messages, model.Message{Role: model.Assistant, Text: res.Text, Opaque: res.Opaque}, hello.Messages[0])
	m.Demand(modeltest.Reasoning)
	after := connect(t, m.BaseURL, m.Key, "deepseek-flash")
	ask(t, after, req)
	ask(t, after, req)
	if sent := m.Wait(3).ByRole("assistant"); *sent[0].Reasoning != "" || *sent[1].Reasoning != "why" || m.Refusals() != 1 {
		t.Errorf("after %d refusals, sent %s", m.Refusals(), m.Wait(3).Body)
	}
}

func TestAnotherModelsCallsGetThePlaceholderSignature(t *testing.T) {
	m, before := standIn(t, modeltest.Reply{Calls: []modeltest.Call{{Name: "f", Args: "{}", ExtraContent: `{"theirs":1}`}, {Name: "g", Args: "{}"}}})
	res, _ := ask(t, before, hello)
	m.Demand(modeltest.Signatures)
	ask(t, connect(t, m.BaseURL, m.Key, "gemini-3.7-flash"), answered(model.Message{Calls: res.Calls, Opaque: res.Opaque}))
	if sent := m.Wait(2).Messages[1].Calls; sent[0].ExtraContent != placeholderSignature || sent[1].ExtraContent != "" {
		t.Errorf("sent %+v", sent)
	}
}

func TestEachServicesComplaintChangesWhatItNames(t *testing.T) {
	req := answered(model.Message{
		Calls: []model.Call{{ID: "call_1", Name: "f", Args: "{}"}}, Opaque: &model.Opaque{Format: "openai-chat", Data: []byte(`{"reasoning_content":""}`)},
	})
	for complaint, mended := range map[string]func(modeltest.Request) bool{
		"thinking is enabled but reasoning_content is missing in assistant tool call message": func(r modeltest.Request) bool { return *r.Messages[1].Reasoning == " " },
		"for 'role:assistant' property 'reasoning_content' is unsupported":                    func(r modeltest.Request) bool { return r.Messages[1].Reasoning == nil },
		"Tool call id was call_1 but must be a-z, A-Z, 0-9, with a length of 9.":              func(r modeltest.Request) bool { return len(r.Last().CallID) == 9 },
		"Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.":           func(r modeltest.Request) bool { return r.MaxCompletionTokens == 100 },
		"Range of max_tokens should be [1, 64]":                                               func(r modeltest.Request) bool { return r.Limit() == 0 },
		"The toolConfig field must be defined when using toolUse content blocks.":             func(r modeltest.Request) bool { return r.Last().Role == "user" },
	} {
		m := modeltest.New(t)
		m.Queue(modeltest.Fail(400, "", complaint))
		if ask(t, connect(t, m.BaseURL, m.Key, "m"), req); mended(m.Wait(1)) || !mended(m.Wait(2)) {
			t.Errorf("%s: sent %s", complaint, m.Wait(2).Body)
		}
	}
}
