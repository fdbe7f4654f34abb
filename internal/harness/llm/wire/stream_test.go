package wire_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

func TestAReplyArrivesAsItIsStreamed(t *testing.T) {
	each(t, func(t *testing.T, f format) {
		m, c := f.standIn(t)
		reply := work(modeltest.Request{}).Held(m.Hold(1))
		reply.Usage = modeltest.Usage{Input: 90, Cached: 40, CacheWritten: 20, Output: 3}
		m.Queue(reply)
		var deltas []model.Delta
		res, err := c.Stream(t.Context(), *conversation(), func(d model.Delta) {
			if deltas = append(deltas, d); d.Text != "" {
				reply.Hold.Release()
			}
		})
		if err != nil || !slices.Equal(deltas, []model.Delta{{Reasoning: "thought <0>"}, {Text: "On "}, {Text: "it."}}) {
			t.Fatalf("got %q, %v", deltas, err)
		}
		calls := []model.Call{{ID: "call_r1p0", Name: "read", Args: `{"path":"a"}`}, {ID: "call_r1p1", Name: "read", Args: `{"path":"é"}`}}
		if res.Text != "On it." || !slices.Equal(res.Calls, calls) || res.Usage != (model.Usage{Input: 90, Cached: 40, CacheWritten: 20, Output: 3}) || res.Cut {
			t.Errorf("got %+v", res)
		}
		if got := m.Wait(1); got.Format != f.name || got.Effort != "high" || got.Text("system") != "Be brief." || got.Tools[0].Description != "Reads." ||
			!strings.HasPrefix(got.Header.Get("User-Agent"), "ohmo/") {
			t.Errorf("sent %v %s", got.Header, got.Body)
		}
	})
}

func TestARequestOnlyLowersTheLimit(t *testing.T) {
	each(t, func(t *testing.T, f format) {
		m, c := f.standIn(t)
		for asked, want := range map[int]int{0: 16_000, 50: 50, 99_000: 16_000} {
			if f.name == modeltest.Codex {
				want = 0
			}
			if ask(t, c, model.Request{Messages: hello.Messages, MaxTokens: asked}); latest(m).Limit() != want {
				t.Errorf("for %d, sent %s", asked, latest(m).Body)
			}
		}
	})
}

func TestEmptyAndCutRepliesAreResponses(t *testing.T) {
	each(t, func(t *testing.T, f format) {
		m, c := f.standIn(t, modeltest.Reply{})
		if res := ask(t, c, hello); res.Text != "" || res.Cut || res.Opaque != nil {
			t.Errorf("an empty reply gave %+v", res)
		}
		for _, finish := range []string{"length", "content_filter"} {
			m.Queue(modeltest.Reply{Pieces: []string{"Once"}, Calls: []modeltest.Call{{Name: "read", Args: `{"pa`}}, Finish: finish})
			if res := ask(t, c, hello); res.Text != "Once" || !res.Cut {
				t.Errorf("%s gave %+v", finish, res)
			}
		}
	})
}

func TestABrokenStreamIsUnavailableAndNotRetried(t *testing.T) {
	each(t, func(t *testing.T, f format) {
		for name, reply := range map[string]modeltest.Reply{
			"in a sentence":  modeltest.Say("Take the bus.").Cut("the"),
			"in a call":      modeltest.Use("write_file", `{"path":"plan.md","text":"Monday"}`).Cut(`"Mon`),
			"after a call":   modeltest.Use("write_file", `{}`).Cut(`}`),
			"dropped":        {Pieces: []string{"Take"}, CutAfter: "Take", Drop: true},
			"before a reply": {Drop: true},
			"with an error":  {Pieces: []string{"Take"}, Failure: &modeltest.Failure{Status: 500, Message: "Sorry."}},
			"status 503":     modeltest.Fail(503, "", "Overloaded."),
		} {
			m, c := f.standIn(t, reply)
			if err := failure(t, c); err.Kind != model.Unavailable || len(m.Requests()) != 1 {
				t.Errorf("%s: %v after %d requests", name, err, len(m.Requests()))
			}
		}
	})
	finishedWrongly := events(`{"choices":[{"delta":{"content":"Take"},"finish_reason":"error"}]}`, "[DONE]")
	if err := failure(t, chat.canned(t, 200, finishedWrongly)); err.Kind != model.Unavailable {
		t.Errorf("got %v", err)
	}
}

func TestAnEndpointMayAnswerWithoutStreaming(t *testing.T) {
	for _, f := range []format{responsesAPI, messagesAPI} {
		m := newServer(t)
		m.Script(work)
		direct := loopback.Client().Transport
		c := f.client(t, f.endpoint(m), &http.Client{Transport: transport(func(r *http.Request) (*http.Response, error) {
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(strings.NewReader(strings.Replace(string(body), `"stream":true`, `"stream":null`, 1)))
			return direct.RoundTrip(r)
		})})
		req := conversation()
		step(t, c, req)
		step(t, c, req)
		if got := latest(m); got.Stream || reasoningSent(got) != 1 || got.Text("assistant") != "On it." || len(got.ByRole("tool")) != 2 {
			t.Errorf("%s: sent %s", f.name, got.Body)
		}
	}
}

func TestSilenceEndsARequestButSignsOfLifeDoNot(t *testing.T) {
	each(t, func(t *testing.T, f format) {
		for pings, want := range map[int]time.Duration{-1: 30 * time.Second, 0: 5 * time.Minute, 3: 17 * time.Minute} {
			synctest.Test(t, func(t *testing.T) {
				quiet := transport(func(r *http.Request) (*http.Response, error) {
					if pings < 0 {
						<-r.Context().Done()
						return nil, r.Context().Err()
					}
					body, w := io.Pipe()
					go func() {
						for range pings {
							time.Sleep(4 * time.Minute)
							fmt.Fprint(w, ": ping\n\n")
						}
						<-r.Context().Done()
						w.CloseWithError(r.Context().Err())
					}()
					return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
				})
				start := time.Now()
				err := failure(t, f.client(t, settings.Endpoint{BaseURL: "https://models.test", Timeout: 30 * time.Second}, &http.Client{Transport: quiet}))
				if err.Kind != model.Unavailable || time.Since(start) != want {
					t.Errorf("with %d pings: %v after %v", pings, err, time.Since(start))
				}
			})
		}
	})
}

func TestCancellingEndsTheRequestWithTheContextsError(t *testing.T) {
	each(t, func(t *testing.T, f format) {
		m, c := f.standIn(t)
		for pieces := range 2 {
			hold := m.Hold(pieces)
			m.Queue(modeltest.Say("a", "b").Held(hold))
			ctx, cancel := context.WithCancel(t.Context())
			result := make(chan error)
			go func() {
				_, err := c.Stream(ctx, hello, nil)
				result <- err
			}()
			hold.Wait()
			cancel()
			if err := <-result; !errors.Is(err, context.Canceled) || errors.As(err, new(*model.Error)) {
				t.Errorf("after %d pieces: %v", pieces, err)
			}
			hold.WaitAbandoned()
		}
	})
}

func TestATransportSuppliesCredentialsOrItsOwnError(t *testing.T) {
	each(t, func(t *testing.T, f format) {
		m, direct := newServer(t), loopback.Client().Transport
		e := f.endpoint(m)
		e.APIKey = ""
		var expired *model.Error
		c := f.client(t, e, &http.Client{Transport: transport(func(r *http.Request) (*http.Response, error) {
			if expired != nil {
				return nil, expired
			}
			r = r.Clone(r.Context())
			r.Header.Set("Authorization", "Bearer "+m.Key)
			return direct.RoundTrip(r)
		})})
		ask(t, c, hello)
		expired = &model.Error{Kind: model.Unauthorized, Advice: "Sign in again."}
		if got := failure(t, c); got != expired || !errors.Is(c.Check(t.Context()), expired) {
			t.Errorf("got %+v", got)
		}
	})
}

func TestNothingFollowsARedirectToAnotherAddress(t *testing.T) {
	each(t, func(t *testing.T, f format) {
		elsewhere := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%v came", r.Header) }))
		t.Cleanup(elsewhere.Close)
		front := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
		t.Cleanup(front.Close)
		c := f.client(t, settings.Endpoint{BaseURL: front.URL, APIKey: testKey}, loopback.Client())
		if err := failure(t, c); !strings.Contains(err.Advice, "redirects") || c.Check(t.Context()) == nil {
			t.Errorf("got %+v", err)
		}
	})
}

func TestARefusedParameterIsDroppedAndStaysDropped(t *testing.T) {
	for _, tc := range []struct {
		format
		parameter string
	}{
		{chat, "reasoning_effort"},
		{chat, "stream_options"},
		{responsesAPI, "reasoning"},
		{responsesAPI, "include"},
		{responsesAPI, "prompt_cache_key"},
		{responsesAPI, "max_output_tokens"},
		{messagesAPI, "thinking"},
		{messagesAPI, "output_config"},
	} {
		m, c := tc.standIn(t)
		m.Reject(tc.parameter)
		ask(t, c, hello)
		if ask(t, c, hello); m.Refusals() != 1 {
			t.Errorf("%s %s: %d refusals", tc.name, tc.parameter, m.Refusals())
		}
	}
}

func TestTheHighestEffortStepsDownBeforeItIsDropped(t *testing.T) {
	each(t, func(t *testing.T, f format) {
		m := newServer(t)
		m.Queue(modeltest.Fail(400, "", "This model does not support effort level 'xhigh'."))
		e := f.endpoint(m)
		e.Effort = "xhigh"
		if ask(t, f.client(t, e, loopback.Client()), hello); m.Wait(1).Effort != "xhigh" || m.Wait(2).Effort != "high" {
			t.Errorf("asked for %q, then %q", m.Wait(1).Effort, m.Wait(2).Effort)
		}
	})
}

func TestARemedyThatDidNotHelpIsForgotten(t *testing.T) {
	refusal := modeltest.Fail(400, "", "Despite every effort, no.")
	m, c := chat.standIn(t, refusal, refusal)
	if err := failure(t, c); err.Kind != model.Refused || len(m.Requests()) != 2 {
		t.Errorf("got %v after %d requests", err, len(m.Requests()))
	}
	if ask(t, c, hello); latest(m).Effort != "high" {
		t.Errorf("sent %s", latest(m).Body)
	}
}
