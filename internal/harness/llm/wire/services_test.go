package wire_test

import (
	"bytes"
	"image"
	"image/png"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/openaichat"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

func (f format) with(name string) format {
	f.model = name
	return f
}

func TestAModelThatRefusesPicturesGoesOnWithoutThem(t *testing.T) {
	each(t, func(t *testing.T, f format) {
		m, c := f.standIn(t)
		m.Demand(modeltest.TextOnly)
		req := model.Request{Messages: []model.Message{{Role: model.User, Text: "Look.", Images: []model.Image{onePixel(t)}}}}
		ask(t, c, req)
		ask(t, c, req)
		if !c.Info().Blind || m.Refusals() != 1 || !latest(m).Contains("takes none") {
			t.Errorf("got %+v after %d refusals", c.Info(), m.Refusals())
		}
	})
}

func onePixel(t *testing.T) model.Image {
	var encoded bytes.Buffer
	if err := png.Encode(&encoded, image.NewGray(image.Rect(0, 0, 1, 1))); err != nil {
		t.Fatal(err)
	}
	return model.Image{MediaType: "image/png", Data: encoded.Bytes()}
}

func TestTheReplysLimitGivesWayToAnAccountsTokensAMinute(t *testing.T) {
	m, c := chat.standIn(t)
	m.SetTokensPerMinute(8000)
	if ask(t, c, hello); latest(m).Limit() < 7500 || m.Refusals() != 1 {
		t.Errorf("the limit was %d, after %d refusals", latest(m).Limit(), m.Refusals())
	}
}

func TestAWindowThatARefusalNamesIsKept(t *testing.T) {
	m, c := chat.standIn(t)
	m.SetWindow(4096)
	if err := failure(t, c); err.Kind != model.TooLong || c.Info().Window != 4096 {
		t.Fatalf("got %+v, and then %+v", err, c.Info())
	}
	ask(t, c, hello)
}

func TestADelayInTheBodyIsPassedOn(t *testing.T) {
	for body, want := range map[string]time.Duration{
		`[{"error":{"code":429,"message":"Quota.","details":[{"@type":"type.googleapis.com/google.rpc.RetryInfo","retryDelay": "37s"}]}}]`: 37 * time.Second,
		`{"error":{"message":"Rate limit reached. Please try again in 1m4.5s. Need more?"}}`:                                               64500 * time.Millisecond,
		`{"error":{"message":"Try again in 5 minutes."}}`:                                                                                  0,
	} {
		if err := failure(t, chat.canned(t, 429, body)); err.Kind != model.RateLimited || err.RetryAfter != want {
			t.Errorf("%s gave %+v", body, err)
		}
	}
}

func TestAFiltersRefusalIsToldFromALongReply(t *testing.T) {
	each(t, func(t *testing.T, f format) {
		_, c := f.standIn(t, modeltest.Reply{Finish: "content_filter"}, modeltest.Reply{Finish: "length"})
		if declined, long := ask(t, c, hello), ask(t, c, hello); !declined.Declined || long.Declined || !long.Cut {
			t.Errorf("got %+v and %+v", declined, long)
		}
	})
}

func TestARejectedKeyMayBeTheOtherRegions(t *testing.T) {
	e := settings.Endpoint{Profile: "glm", BaseURL: "https://open.bigmodel.cn/api/paas/v4", APIKey: testKey, Model: "glm"}
	c, err := openaichat.New(e, &http.Client{Transport: transport(func(*http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: http.StatusUnauthorized, Body: io.NopCloser(strings.NewReader(""))}, nil
	})})
	if err != nil {
		t.Fatal(err)
	}
	if advice := failure(t, c).Advice; !strings.Contains(advice, "`ohmo config set profiles.glm.base_url https://api.z.ai/api/paas/v4`") {
		t.Error(advice)
	}
}

func TestClaudeBehindARouterGetsCacheMarks(t *testing.T) {
	m, c := chat.with("anthropic/claude-sonnet-5.6").standIn(t)
	m.Script(work)
	req := conversation()
	for _, want := range []int{2, 3, 3} {
		if step(t, c, req); latest(m).Breakpoints != want || !strings.Contains(latest(m).RawMessages[len(latest(m).RawMessages)-1], "cache_control") {
			t.Errorf("%d marks in %s", latest(m).Breakpoints, latest(m).Body)
		}
	}
}

func TestOnlyMiniMaxGetsItsTaggedReasoningBack(t *testing.T) {
	for name, want := range map[string]string{"MiniMax-M3": "<think>Plan.</think>\n\nOn it.", "qwen3": "On it."} {
		m, c := chat.with(name).standIn(t, modeltest.Say("<think>Pl", "an.</think>\n\nOn it."))
		req := conversation()
		step(t, c, req)
		if step(t, c, req); latest(m).LastText("assistant") != want || req.Messages[1].Text != "On it." {
			t.Errorf("%s: %s", name, latest(m).Body)
		}
	}
}

func TestContentMayBeAListOfParts(t *testing.T) {
	c, thought := chat.canned(t, 200, events(
		`{"choices":[{"delta":{"content":[{"type":"thinking","thinking":[{"type":"text","text":"Hm."}]}]}}]}`,
		`{"choices":[{"delta":{"content":[{"type":"text","text":"Par"},{"type":"reference","reference_ids":[1]}]}}]}`,
		`{"choices":[{"delta":{"content":"is."},"finish_reason":"stop"}]}`)), ""
	if res, err := c.Stream(t.Context(), hello, func(d model.Delta) { thought += d.Reasoning }); err != nil || res.Text != "Paris." || thought != "Hm." {
		t.Errorf("got %+v, %v, with the reasoning %q", res, err, thought)
	}
}

func TestAnOpenModelsMarkupIsACallAndIsNeverShown(t *testing.T) {
	pieces := []string{"I will look. <to", "ol_call>", `{"name": "read", "arguments": {"path": "a"}}`, "</tool_call>"}
	each(t, func(t *testing.T, f format) {
		m, c := f.with("qwen3").standIn(t, modeltest.Say(pieces...))
		req, shown := conversation(), ""
		res, err := c.Stream(t.Context(), *req, func(d model.Delta) { shown += d.Text })
		if err != nil || res.Text != "I will look." || shown != "I will look. " || len(res.Calls) != 1 || res.Calls[0].Args != `{"path": "a"}` {
			t.Errorf("it showed %q, and gave %+v, %v", shown, res, err)
		}
		// A closed model's service finds its calls, so this is only text.
		m.Queue(modeltest.Say(pieces...))
		if res := ask(t, f.at(t, m), *req); res.Calls != nil {
			t.Errorf("a closed model made the calls %+v", res.Calls)
		}
	})
}

func TestAServerThatDropsPartOfThePromptIsNoticed(t *testing.T) {
	for text, whole := range map[string]int{strings.Repeat("a short word ", 4000): 12_000, strings.Repeat("今天天气很好", 3000): 9000} {
		counted := func(n int) modeltest.Reply {
			return modeltest.Reply{Pieces: []string{"OK."}, Usage: modeltest.Usage{Input: n}}
		}
		_, c := chat.with("qwen3").standIn(t, counted(4096), counted(whole))
		req := model.Request{Messages: []model.Message{user(text)}}
		if cut, all := ask(t, c, req), ask(t, c, req); !cut.Truncated || all.Truncated {
			t.Errorf("%.20s: got %+v and %+v", text, cut, all)
		}
	}
}
