package openaichat

import (
	"slices"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/harness/tool/builtin"
	"github.com/ohmo-dev/ohmo/internal/standin/modeltest"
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
	for _, core := range builtin.Core() {
		first.Tools = append(first.Tools, core.Declaration())
	}
	first.System, second.System, second.Tools = "Be brief.", "Be brief.", first.Tools
	ask(t, c, first)
	ask(t, c, second)
	a, b := m.Wait(1), m.Wait(2)
	if !strings.HasPrefix(b.Body, strings.TrimSuffix(a.Body, "]}\n")) {
		t.Errorf("the requests differ:\n%s\n%s", a.Body, b.Body)
	}
	if !b.IncludeUsage || len(b.Tools) != 7 || b.Text("system") != "Be brief." || b.Messages[2].Calls[0].Args != `{ "command": "ls" }` {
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

func TestAHistoryThatWouldBeRefusedIsMended(t *testing.T) {
	m, c := standIn(t)
	req := answered(model.Message{Text: "bad \xff", Calls: []model.Call{
		{ID: "a", Name: "functions.bash", Args: `{"command":"l`}, {ID: "b", Name: "", Args: ""}, {ID: "c", Name: "f", Args: "[1]"},
	}})
	req.Messages = append(req.Messages, model.Message{Role: model.Assistant}, hello.Messages[0])
	ask(t, c, req)
	for _, call := range m.Wait(1).Messages[1].Calls {
		if call.Args != "{}" {
			t.Errorf("call = %+v", call)
		}
	}
}

func TestTheTokenLimitHasTheNameThatTheModelTakes(t *testing.T) {
	for name, newer := range map[string]bool{"gpt-5.4": true, "openai/o3-mini": true, "O1": true, "gpt-4o": false, "openai/gpt-oss-120b": false} {
		m, c := standIn(t)
		c.endpoint.Model = name
		ask(t, c, hello)
		if got := m.Wait(1); got.MaxTokens+got.MaxCompletionTokens != 100 || (got.MaxTokens == 0) != newer {
			t.Errorf("sent %s", got.Body)
		}
	}
}

func TestOnlyAURLWithoutAPathGetsV1(t *testing.T) {
	m := modeltest.New(t)
	root := strings.TrimSuffix(m.BaseURL, "/v1")
	for _, path := range []string{"", "/", "/v1", "/v1/"} {
		ask(t, connect(t, root+path, m.Key), hello)
	}
	if err := failure(t, connect(t, root+"/openai", m.Key)); !strings.Contains(err.Error(), "POST /openai/chat/completions") {
		t.Error(err)
	}
}
