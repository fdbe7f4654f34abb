package modeltest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

// complaints catches the failures that the server reports.
type complaints struct {
	testing.TB
	made chan string
}

func (c complaints) Errorf(format string, args ...any) { c.made <- fmt.Sprintf(format, args...) }

func TestMalformedRequestsAreRefusedAndFailTheTest(t *testing.T) {
	const (
		user   = `{"role":"user","content":"a"}`
		call   = `{"role":"assistant","content":null,"tool_calls":[{"id":"c","type":"function","function":{"name":"f","arguments":"{}"}}]}`
		result = `{"role":"tool","tool_call_id":"c","content":""}`
	)
	history := func(messages ...string) string {
		return `"model":"gpt-5.4","messages":[` + strings.Join(messages, ",") + `]`
	}
	withTool := func(name, schema string) string {
		return history(user) + `,"tools":[{"type":"function","function":{"name":"` + name + `","parameters":` + schema + `}}]`
	}
	wantRefusals(t, "/chat/completions", [][2]string{
		{history(), "must not be empty"},
		{history(user, call), "not followed by their results"},
		{history(user, call, user, result), "not followed by their results"},
		{history(user, result), "answers no open call"},
		{history(user, call, result, result), "answers no open call"},
		{history(user, call, result, call, result), "duplicate call id"},
		{history(user, `{"role":"assistant","content":""}`), "content or calls"},
		{history(user, strings.Replace(call, `"{}"`, `"{"`, 1), result), "not JSON"},
		{history(`{"role":"user","content":"` + "\xff" + `"}`), "UTF-8"},
		{withTool("a.b", `{"type":"object","properties":{}}`), "unique name"},
		{withTool("f", `{}`), "object with properties"},
		{withTool("f", `{"type":"object","properties":{"a":{"type":"array"}}}`), "must have items"},
		{history(user) + `,"stream_options":{"include_usage":true}`, "only with stream"},
		{history(user) + `,"max_tokens":5`, "max_completion_tokens"},
		{history(user) + `,"colour":1`, "unknown field"},
	})
}

func TestTheSDKsOwnTypesReadTheReplies(t *testing.T) {
	m := modeltest.New(t)
	m.Queue(modeltest.Reply{Pieces: []string{"On ", "it."}, Calls: []modeltest.Call{modeltest.Calling("bash", map[string]string{"command": "ls"})}})
	m.Script(func(r modeltest.Request) modeltest.Reply { return modeltest.Say(r.LastText("user"), "!") })
	chat := openai.NewChatCompletionService(option.WithBaseURL(m.BaseURL), option.WithAPIKey(m.Key), option.WithHTTPClient(loopback.Client()))
	params := openai.ChatCompletionNewParams{Model: "gpt-5.4", Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage("Hello")}}

	var streamed openai.ChatCompletionAccumulator
	stream := chat.NewStreaming(t.Context(), params)
	for stream.Next() {
		streamed.AddChunk(stream.Current())
	}
	if err := stream.Err(); err != nil {
		t.Fatal(err)
	}
	if got := streamed.Choices[0]; got.Message.Content != "On it." || got.FinishReason != "tool_calls" || got.Message.ToolCalls[0].Function.Arguments != `{"command":"ls"}` {
		t.Errorf("streamed %+v", got)
	}
	whole, err := chat.New(t.Context(), params)
	if err != nil || whole.Choices[0].Message.Content != "Hello!" || whole.Usage.TotalTokens == 0 {
		t.Errorf("got %+v, %v", whole, err)
	}
	if got := m.WaitFor(func(r modeltest.Request) bool { return !r.Stream }); got.N != 2 || !got.Contains("Hello") {
		t.Errorf("recorded %+v", got)
	}
}
