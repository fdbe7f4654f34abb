package wire_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/anthropic"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/openaichat"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/responses"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/wire"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

const testKey = "sk-test-0123456789"

var (
	hello = model.Request{Messages: []model.Message{user("Hello")}}
	tools = []model.Tool{{Name: "read", Description: "Reads.", Schema: []byte(`{"type":"object","properties":{"path":{"type":"string"}}}`)}}
)

type format struct {
	name    modeltest.Format
	model   string
	connect func(settings.Endpoint, *http.Client) (*wire.Client, error)
}

func dialect(d responses.Dialect) func(settings.Endpoint, *http.Client) (*wire.Client, error) {
	return func(e settings.Endpoint, c *http.Client) (*wire.Client, error) { return responses.New(e, c, d) }
}

var (
	chat         = format{modeltest.Chat, "gpt-5.4", openaichat.New}
	responsesAPI = format{modeltest.Responses, "gpt-5.4", dialect(responses.Platform)}
	codex        = format{modeltest.Codex, "gpt-5.4", dialect(responses.Codex)}
	messagesAPI  = format{modeltest.Anthropic, "claude-opus-5-5", anthropic.New}
	formats      = []format{chat, responsesAPI, codex, messagesAPI}
)

func each(t *testing.T, test func(*testing.T, format)) {
	for _, f := range formats {
		t.Run(string(f.name), func(t *testing.T) { test(t, f) })
	}
}

func (f format) client(t *testing.T, e settings.Endpoint, httpClient *http.Client) *wire.Client {
	t.Helper()
	e.Model, e.MaxTokens, e.KeySource = f.model, 16_000, "OPENAI_API_KEY"
	c, err := f.connect(e, httpClient)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

func newServer(t *testing.T) *modeltest.Server {
	m := modeltest.New(t)
	m.Handle("POST /codex/responses", m.Handler(modeltest.Codex))
	return m
}

func (f format) endpoint(m *modeltest.Server) settings.Endpoint {
	e := settings.Endpoint{BaseURL: m.BaseURL, APIKey: m.Key, Effort: "high"}
	if f.name == modeltest.Codex {
		e.BaseURL = m.URL + "/codex"
	}
	return e
}

func (f format) at(t *testing.T, m *modeltest.Server) *wire.Client {
	return f.client(t, f.endpoint(m), loopback.Client())
}

func (f format) standIn(t *testing.T, replies ...modeltest.Reply) (*modeltest.Server, *wire.Client) {
	m := newServer(t)
	m.Queue(replies...)
	return m, f.at(t, m)
}

// canned plays a service that departs from its format.
func (f format) canned(t *testing.T, status int, body string) *wire.Client {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}))
	t.Cleanup(server.Close)
	return f.client(t, settings.Endpoint{BaseURL: server.URL, APIKey: testKey}, loopback.Client())
}

type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func events(data ...string) string { return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n" }

func user(text string) model.Message { return model.Message{Role: model.User, Text: text} }

func ask(t *testing.T, c *wire.Client, req model.Request) model.Response {
	t.Helper()
	res, err := c.Stream(t.Context(), req, nil)
	if err != nil {
		t.Fatal(err)
	}
	return res
}

func isKind(err error, kind model.Failure) bool {
	failed, ok := errors.AsType[*model.Error](err)
	return ok && failed.Kind == kind
}

func failure(t *testing.T, c *wire.Client) *model.Error {
	t.Helper()
	res, err := c.Stream(t.Context(), hello, nil)
	failed, ok := errors.AsType[*model.Error](err)
	if !ok || res.Text != "" || res.Calls != nil {
		t.Fatalf("got %+v, %v; want only a model.Error", res, err)
	}
	return failed
}

// step asks, and adds the reply to the conversation with a result for each call.
func step(t *testing.T, c *wire.Client, req *model.Request) {
	t.Helper()
	res := ask(t, c, *req)
	req.Messages = append(req.Messages, model.Message{Role: model.Assistant, Text: res.Text, Calls: res.Calls, Opaque: res.Opaque})
	for _, call := range res.Calls {
		req.Messages = append(req.Messages, model.Message{Role: model.ToolResult, CallID: call.ID, Text: "read " + call.Args})
	}
}

func conversation() *model.Request {
	return &model.Request{System: "Be brief.", Tools: tools, Messages: []model.Message{user("Hello")}}
}

// work reasons, speaks and makes two calls.
func work(r modeltest.Request) modeltest.Reply {
	return modeltest.Reply{Reasoning: new(fmt.Sprint("thought <", r.N, ">")), Pieces: []string{"On ", "it."}, Calls: []modeltest.Call{
		modeltest.Calling("read", `{"path":"a"}`), modeltest.Calling("read", `{"path":"é"}`),
	}}
}

func latest(m *modeltest.Server) modeltest.Request { return m.Wait(len(m.Requests())) }

// reasoningSent counts the assistant's messages that went back with their reasoning.
func reasoningSent(r modeltest.Request) (n int) {
	for _, m := range r.ByRole("assistant") {
		if m.Reasoning != nil {
			n++
		}
	}
	return n
}
