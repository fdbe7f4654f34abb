package openaichat

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/wire"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

const testKey = "sk-test-0123456789"

var hello = model.Request{Messages: []model.Message{{Role: model.User, Text: "Hello"}}}

func connect(t testing.TB, baseURL, key, name string) *wire.Client {
	t.Helper()
	c, err := New(settings.Endpoint{BaseURL: baseURL, APIKey: key, KeySource: "OPENAI_API_KEY", Model: name, MaxTokens: 100}, loopback.Client())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

func standIn(t *testing.T, replies ...modeltest.Reply) (*modeltest.Server, *wire.Client) {
	m := modeltest.New(t)
	m.Queue(replies...)
	return m, connect(t, m.BaseURL, m.Key, "gpt-5.4")
}

// canned plays a service that departs from OpenAI's shapes.
func canned(t testing.TB, body string) *wire.Client {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, body)
	}))
	t.Cleanup(server.Close)
	return connect(t, server.URL, testKey, "gpt-5.4")
}

func events(data ...string) string { return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n" }

func ask(t *testing.T, c *wire.Client, req model.Request) (model.Response, []model.Delta) {
	t.Helper()
	var pieces []model.Delta
	res, err := c.Stream(t.Context(), req, func(piece model.Delta) { pieces = append(pieces, piece) })
	if err != nil {
		t.Fatal(err)
	}
	return res, pieces
}

func TestThinkSpansAreReasoningAndNotText(t *testing.T) {
	_, c := standIn(t, modeltest.Say("<thi", "nk>weigh it</think>Take the bus."))
	if res, pieces := ask(t, c, hello); res.Text != "Take the bus." || !slices.Equal(pieces, []model.Delta{{Reasoning: "weigh it"}, {Text: res.Text}}) {
		t.Errorf("got %q, then %q", pieces, res.Text)
	}
}

func TestUsageOfOtherServices(t *testing.T) {
	for _, usage := range []string{
		`{"prompt_tokens":9,"completion_tokens":3,"prompt_cache_hit_tokens":4}`,
		`{"prompt_tokens":9,"completion_tokens":1,"total_tokens":12,"cached_tokens":4}`,
	} {
		res, _ := ask(t, canned(t, events(`{"choices":[{"delta":{},"finish_reason":"stop","usage":`+usage+`}]}`)), hello)
		if res.Usage != (model.Usage{Input: 9, Cached: 4, Output: 3}) {
			t.Errorf("%s gave %+v", usage, res.Usage)
		}
	}
}

func TestARoutersReasoningDetailsAreJoinedAndKept(t *testing.T) {
	piece := func(shown, detail string) string {
		return fmt.Sprintf(`{"choices":[{"delta":{"reasoning":%q,"reasoning_details":[{%s}]}}]}`, shown, detail)
	}
	res, pieces := ask(t, canned(t, events(
		piece("a", `"type":"reasoning.text","text":"a"`), piece("b", `"type":"reasoning.text","text":"b"`),
		piece("", `"type":"reasoning.text","signature":"s"`), piece("", `"type":"reasoning.encrypted","data":"d"`), "[DONE]")), hello)
	const want = `[{"type":"reasoning.text","index":0,"text":"ab","signature":"s"},{"type":"reasoning.encrypted","index":0,"data":"d"}]`
	if len(pieces) != 2 || !strings.Contains(string(res.Opaque.Data), want) {
		t.Errorf("got %q and %s", pieces, res.Opaque.Data)
	}
	if sent := assistantMessage(&wire.Message{Kept: wire.Kept{Details: []byte(want)}}, 0); string(sent.Details) != want {
		t.Errorf("sent %+v", sent)
	}
}

func TestThinkSpansAreHiddenHoweverTheyAreSplit(t *testing.T) {
	for text, want := range map[string]string{
		"<think>a < b</think>\n\nBus.":           "Bus.",
		"A<think>x</think> B<think></think>!":    "A B!",
		"<<think></thin</think>b <thinker> <thi": "<b <thinker> <thi",
		"<think>never closed</thi":               "",
		"Use `<think>` tags.":                    "Use `<think>` tags.",
		"  indented":                             "  indented",
	} {
		for i := range len(text) {
			for j := i; j <= len(text); j++ {
				var f thinkFilter
				if got := f.write(text[:i]) + f.write(text[i:j]) + f.write(text[j:]) + f.flush(); got != want {
					t.Fatalf("%q split at %d and %d gave %q", text, i, j, got)
				}
			}
		}
	}
}

func TestCallsThatShareAnIndexStayApart(t *testing.T) {
	for _, ids := range [][2]string{{"a", "b"}, {"", ""}} {
		_, c := standIn(t, modeltest.Reply{Calls: []modeltest.Call{
			{ID: ids[0], NoID: true, Index: new(0), Name: "read_file", Args: `{"path":"a"}`},
			{ID: ids[1], NoID: true, Index: new(0), Name: "read_file", Args: `{"path":"b"}`},
		}})
		want := []model.Call{{ID: ids[0], Name: "read_file", Args: `{"path":"a"}`}, {ID: ids[1], Name: "read_file", Args: `{"path":"b"}`}}
		if res, _ := ask(t, c, hello); !slices.Equal(res.Calls, want) {
			t.Errorf("calls = %+v", res.Calls)
		}
	}
}

func TestCallFragmentsOfOtherServices(t *testing.T) {
	part := func(index int, id, name, args string) string {
		return fmt.Sprintf(`{"choices":[{"delta":{"tool_calls":[{"index":%d,"id":%q,"function":{"name":%q,"arguments":%s}}]}}]}`, index, id, name, args)
	}
	for name, tc := range map[string]struct {
		parts []string
		want  string
	}{
		"interleaved":          {[]string{part(0, "a", "f", `"{"`), part(1, "b", "g", `"["`), part(0, "", "", `"}"`), part(1, "", "", `"]"`)}, "[{a f {}} {b g []}]"},
		"id and name repeated": {[]string{part(0, "a", "f", `"{"`), part(0, "a", "f", `"}"`), part(0, "a", "f", `""`)}, "[{a f {}}]"},
		"repeated whole":       {[]string{part(0, "a", "f", `"{}"`), part(0, "a", "f", `"{}"`)}, "[{a f {}}]"},
		"one id for two":       {[]string{part(0, "a", "f", `"{}"`), part(1, "a", "f", `"{}"`)}, "[{a f {}} {a f {}}]"},
		"object as arguments":  {[]string{part(0, "a", "f", `{"n":1}`), part(1, "", "", "null")}, `[{a f {"n":1}}]`},
	} {
		res, _ := ask(t, canned(t, events(append(tc.parts, "[DONE]")...)), hello)
		if got := fmt.Sprint(res.Calls); got != tc.want {
			t.Errorf("%s: calls = %s", name, got)
		}
	}
}

func TestAnswersThatEndInOtherWaysAreWhole(t *testing.T) {
	for _, body := range []string{
		": ping\n\n" + events(`{"choices":[{"delta":{"content":"Hi"},"finish_reason":"stop"}],"error":null}`),
		events(`{"choices":[{"delta":{"refusal":"Hi"}}]}`, "[DONE]"),
		`{"choices":[{"message":{"content":"Hi"},"finish_reason":"stop"}]}`,
	} {
		if res, _ := ask(t, canned(t, body), hello); res.Text != "Hi" {
			t.Errorf("%s gave %+v", body, res)
		}
	}
}

// The figure includes the server's share, and a 40 KB history.
func BenchmarkStream(b *testing.B) {
	c := canned(b, events(`{"choices":[{"delta":{"content":"Hi"}}]}`, `{"choices":[{"delta":{},"finish_reason":"stop"}]}`, "[DONE]"))
	req := model.Request{Messages: slices.Repeat([]model.Message{{Role: model.User, Text: strings.Repeat("word ", 200)}}, 40)}
	for b.Loop() {
		if _, err := c.Stream(b.Context(), req, nil); err != nil {
			b.Fatal(err)
		}
	}
}
