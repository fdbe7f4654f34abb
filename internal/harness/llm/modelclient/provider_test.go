package modelclient_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/modelclient"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

func endpoint(baseURL, key string) settings.Endpoint {
	return settings.Endpoint{Profile: "mine", Format: "openai", BaseURL: baseURL, Model: "gpt-5.4", APIKey: key, KeySource: "MY_KEY"}
}

func wantFailure(t *testing.T, err error, kind model.Failure, advice string) {
	t.Helper()
	if failed, ok := errors.AsType[*model.Error](err); !ok || failed.Kind != kind || !strings.Contains(failed.Advice, advice) {
		t.Errorf("got %#v, want %s with %q", err, kind, advice)
	}
}

var formats = map[settings.Format]modeltest.Format{
	settings.ChatFormat: modeltest.Chat, settings.ResponsesFormat: modeltest.Responses, settings.AnthropicFormat: modeltest.Anthropic,
}

func inFormat(format settings.Format, baseURL, key string) settings.Endpoint {
	e := endpoint(baseURL, key)
	e.Format = format
	return e
}

func sayHello(t *testing.T, e settings.Endpoint) (model.Response, error) {
	t.Helper()
	p, err := modelclient.New(e)
	if err != nil {
		t.Fatal(err)
	}
	return p.Stream(t.Context(), model.Request{Messages: []model.Message{{Role: model.User, Text: "Hello"}}}, nil)
}

func TestEachFormatIsSpokenWithoutTheVendorsVariables(t *testing.T) {
	for format, spoken := range formats {
		m := modeltest.New(t)
		for _, name := range []string{"OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"} {
			t.Setenv(name, m.Key)
		}
		t.Setenv("OPENAI_ORG_ID", "org-leaked")
		t.Setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Extra: leaked")
		_, err := sayHello(t, inFormat(format, m.BaseURL, ""))
		wantFailure(t, err, model.Unauthorized, "needs an API key")
		res, err := sayHello(t, inFormat(format, m.URL, m.Key+"\n"))
		if err != nil || res.Text != "OK." || m.Wait(1).Format != spoken || strings.Contains(fmt.Sprint(m.Wait(1).Header), "leaked") {
			t.Errorf("%s: got %+v, %v after %v", format, res, err, m.Requests())
		}
	}
}

func TestAnUnusableEndpointIsExplained(t *testing.T) {
	for want, spoil := range map[string]func(*settings.Endpoint){
		`format "morse"`: func(e *settings.Endpoint) { e.Format = "morse" },
		"base URL":       func(e *settings.Endpoint) { e.BaseURL = "models.test/v1" },
		"no model":       func(e *settings.Endpoint) { e.Model = "" },
		"line break":     func(e *settings.Endpoint) { e.APIKey = "a\nb" },
		"proxy":          func(e *settings.Endpoint) { e.Proxy = "ftp://proxy.test" },
	} {
		e := endpoint("https://models.test", "key")
		spoil(&e)
		_, err := modelclient.New(e)
		wantFailure(t, err, model.Refused, want)
	}
}

func TestCheckIsFreeWhereTheListNeedsTheKey(t *testing.T) {
	m := modeltest.New(t)
	for format := range formats {
		if err := modelclient.Check(t.Context(), inFormat(format, m.BaseURL, m.Key)); err != nil || len(m.Requests()) != 0 {
			t.Errorf("%s: %v, after %d completions", format, err, len(m.Requests()))
		}
		wantFailure(t, modelclient.Check(t.Context(), inFormat(format, m.BaseURL, "sk-wrong-123")), model.Unauthorized, "MY_KEY")
	}
}

func TestCheckAsksForTokensWhereTheListProvesNothing(t *testing.T) {
	for name, list := range map[string]http.HandlerFunc{
		"missing": http.NotFound,
		"public": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, `{"data":[]}`)
		},
	} {
		m := modeltest.New(t)
		target, err := url.Parse(strings.TrimSuffix(m.BaseURL, "/v1"))
		if err != nil {
			t.Fatal(err)
		}
		routes := http.NewServeMux()
		routes.Handle("/", httputil.NewSingleHostReverseProxy(target))
		routes.Handle("/v1/models", list)
		front := httptest.NewServer(routes)
		t.Cleanup(front.Close)
		for format, spoken := range formats {
			wantFailure(t, modelclient.Check(t.Context(), inFormat(format, front.URL, "sk-wrong-123")), model.Unauthorized, "MY_KEY")
			err := modelclient.Check(t.Context(), inFormat(format, front.URL, m.Key))
			if err != nil || m.WaitFor(func(r modeltest.Request) bool { return r.Format == spoken }).Limit() != 16 {
				t.Errorf("%s, %s list: %v", format, name, err)
			}
		}
	}
}

func TestRequestsGoThroughTheProfilesProxy(t *testing.T) {
	proxy := loopback.Proxy(t)
	e := endpoint("https://models.test", "key")
	e.Proxy = proxy.URL
	wantFailure(t, modelclient.Check(t.Context(), e), model.Unavailable, "could not reach models.test")
	if !slices.Equal(proxy.Asked(), []string{"models.test:443"}) {
		t.Errorf("the proxy was asked for %q", proxy.Asked())
	}
}
