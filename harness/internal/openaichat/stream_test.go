package openaichat

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/standin/loopback"
	"github.com/ohmo-dev/ohmo/internal/standin/modeltest"
)

const testKey = "sk-test-0123456789"

var hello = model.Request{Messages: []model.Message{{Role: model.User, Text: "Hello"}}}

func connect(t testing.TB, baseURL, key string) *Client {
	t.Helper()
	c, err := New(settings.Endpoint{BaseURL: baseURL, APIKey: key, KeySource: "OPENAI_API_KEY", Model: "gpt-5.4", MaxTokens: 100}, loopback.Client())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

func standIn(t *testing.T, replies ...modeltest.Reply) (*modeltest.Server, *Client) {
	m := modeltest.New(t)
	m.Queue(replies...)
	return m, connect(t, m.BaseURL, m.Key)
}

// canned plays a service that departs from OpenAI's shapes.
func canned(t testing.TB, status int, body string) *Client {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}))
	t.Cleanup(server.Close)
	return connect(t, server.URL, testKey)
}

func events(data ...string) string { return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n" }

func ask(t *testing.T, c *Client, req model.Request) (model.Response, []string) {
	t.Helper()
	var pieces []string
	res, err := c.Stream(t.Context(), req, func(piece string) { pieces = append(pieces, piece) })
	if err != nil {
		t.Fatal(err)
	}
	return res, pieces
}

func failure(t *testing.T, c *Client) *model.Error {
	t.Helper()
	res, err := c.Stream(t.Context(), hello, func(string) {})
	failed, ok := errors.AsType[*model.Error](err)
	if !ok || res.Text != "" || res.Calls != nil {
		t.Fatalf("got %+v, %v; want only a model.Error", res, err)
	}
	return failed
}

func TestTextArrivesAsItIsStreamed(t *testing.T) {
	m, c := standIn(t)
	hold := m.Hold(1)
	m.Queue(modeltest.Reply{Pieces: []string{"Take ", "the bus."}, Hold: hold, Usage: modeltest.Usage{Input: 9, Cached: 4, Output: 3}})
	var pieces []string
	res, err := c.Stream(t.Context(), hello, func(piece string) {
		pieces = append(pieces, piece)
		hold.Release()
	})
	if err != nil || !slices.Equal(pieces, []string{"Take ", "the bus."}) || res.Text != "Take the bus." ||
		res.Usage != (model.Usage{Input: 9, Cached: 4, Output: 3}) || res.Cut || res.Opaque != nil {
		t.Errorf("got %q, %+v, %v", pieces, res, err)
	}
}

func TestThinkingIsNeverShown(t *testing.T) {
	_, c := standIn(t, modeltest.Reply{Pieces: []string{"<thi", "nk>weigh it</think>Take the bus."}, Reasoning: new("hmm")})
	if res, pieces := ask(t, c, hello); res.Text != "Take the bus." || !slices.Equal(pieces, []string{res.Text}) {
		t.Errorf("got %q, then %q", pieces, res.Text)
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
		res, _ := ask(t, canned(t, 200, events(append(tc.parts, "[DONE]")...)), hello)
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
		if res, _ := ask(t, canned(t, 200, body), hello); res.Text != "Hi" {
			t.Errorf("%s gave %+v", body, res)
		}
	}
}

func TestNullContentAndAnOutputLimitAreResponses(t *testing.T) {
	_, c := standIn(t, modeltest.Reply{}, modeltest.Reply{Pieces: []string{"Once"}, Finish: "length"})
	if res, pieces := ask(t, c, hello); res.Text != "" || res.Cut || pieces != nil {
		t.Errorf("null content gave %+v", res)
	}
	if res, _ := ask(t, c, hello); res.Text != "Once" || !res.Cut {
		t.Errorf("the output limit gave %+v", res)
	}
}

func TestABrokenStreamIsUnavailableAndNotRetried(t *testing.T) {
	for name, reply := range map[string]modeltest.Reply{
		"in a sentence":    modeltest.Say("Take the bus.").Cut("the"),
		"in a call":        modeltest.Use("write_file", `{"path":"plan.md","text":"Monday"}`).Cut(`"Mon`),
		"dropped":          {Pieces: []string{"Take"}, CutAfter: "Take", Drop: true},
		"before a reply":   {Drop: true},
		"with an error":    {Pieces: []string{"Take"}, Failure: &modeltest.Failure{Status: 500, Message: "Sorry."}},
		"finished wrongly": {Pieces: []string{"Take"}, Finish: "error"},
		"status 503":       modeltest.Fail(503, "", "Overloaded."),
	} {
		m, c := standIn(t, reply)
		if err := failure(t, c); err.Kind != model.Unavailable || len(m.Requests()) != 1 {
			t.Errorf("%s: %v after %d requests", name, err, len(m.Requests()))
		}
	}
}

func TestSilenceIsUnavailable(t *testing.T) {
	for pieces, shorten := range []func(*Client){
		func(c *Client) { c.endpoint.Timeout = 20 * time.Millisecond },
		func(c *Client) { c.endpoint.Timeout, c.stall = time.Hour, 20*time.Millisecond },
	} {
		m, c := standIn(t)
		m.Queue(modeltest.Say("a", "b").Held(m.Hold(pieces)))
		shorten(c)
		if err := failure(t, c); err.Kind != model.Unavailable || !errors.Is(err, errSilent) {
			t.Errorf("after %d pieces: %v", pieces, err)
		}
	}
}

func TestCancellingEndsTheRequestWithTheContextsError(t *testing.T) {
	m, c := standIn(t)
	for pieces := range 2 {
		hold := m.Hold(pieces)
		m.Queue(modeltest.Say("a", "b").Held(hold))
		ctx, cancel := context.WithCancel(t.Context())
		result := make(chan error)
		go func() {
			_, err := c.Stream(ctx, hello, func(string) {})
			result <- err
		}()
		hold.Wait()
		cancel()
		if err := <-result; !errors.Is(err, context.Canceled) || errors.As(err, new(*model.Error)) {
			t.Errorf("after %d pieces: %v", pieces, err)
		}
		hold.WaitAbandoned()
	}
}

// The figure includes the server's share, and a 40 KB history.
func BenchmarkStream(b *testing.B) {
	c := canned(b, 200, events(`{"choices":[{"delta":{"content":"Hi"}}]}`, `{"choices":[{"delta":{},"finish_reason":"stop"}]}`, "[DONE]"))
	req := model.Request{Messages: slices.Repeat([]model.Message{{Role: model.User, Text: strings.Repeat("word ", 200)}}, 40)}
	for b.Loop() {
		if _, err := c.Stream(b.Context(), req, nil); err != nil {
			b.Fatal(err)
		}
	}
}
