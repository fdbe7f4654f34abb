package openaichat

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/standin/modeltest"
)

func TestFailuresAreClassifiedAndExplainedInOneSentence(t *testing.T) {
	for _, tc := range []struct {
		status int
		body   string
		kind   model.Failure
		advice string
	}{
		{401, `{"error":{"message":"Incorrect API key provided: ` + testKey + `","code":"invalid_api_key"}}`, model.Unauthorized, "OPENAI_API_KEY"},
		{400, `[{"error":{"code":400,"message":"API key not valid. Please pass a valid API key."}}]`, model.Unauthorized, "ohmo config"},
		{403, `{"error":{"message":"Region not supported"}}`, model.Unauthorized, "(Region not supported)"},
		{429, `{"error":{"message":"You exceeded your current quota.","type":"insufficient_quota"}}`, model.OutOfQuota, "credit"},
		{402, `{"error":{"message":"Pay up"}}`, model.OutOfQuota, "ohmo config"},
		{429, `[{"error":{"code":429,"message":"You exceeded your current quota."}}]`, model.RateLimited, "wait"},
		{404, `{"error":"model 'x' not found"}`, model.UnknownModel, `"gpt-5.4"`},
		{403, `{"error":{"code":"model_not_found"}}`, model.UnknownModel, "ohmo config"},
		{400, `{"error":{"message":"Too much.","code":"context_length_exceeded"}}`, model.TooLong, "/new"},
		{400, `{"object":"error","message":"This model's maximum context length is 4096 tokens."}`, model.TooLong, "/new"},
		{413, ``, model.TooLong, "/new"},
		{400, `{"error":{"message":"Bad header ` + testKey + `. See the docs.\nThanks."}}`, model.Refused, "(Bad header [redacted])"},
		{422, `{"detail":[{"loc":["body"],"msg":"bad"}]}`, model.Refused, "refused the request;"},
		{502, `<html>Bad gateway</html>`, model.Unavailable, "try again"},
		{200, `<html>Welcome</html>`, model.Unavailable, "base URL"},
		{200, ``, model.Unavailable, "broke off"},
		{200, events(`{"choices":`), model.Unavailable, "broke off"},
		{200, events(`{"error":{"code":429,"message":"Slow down"}}`), model.RateLimited, "wait"},
		{200, `{"code":401,"message":"No"}`, model.Unauthorized, "rejected"},
	} {
		err := failure(t, canned(t, tc.status, tc.body))
		if err.Kind != tc.kind || !strings.Contains(err.Advice, tc.advice) {
			t.Errorf("%d %s: %s, %q", tc.status, tc.body, err.Kind, err.Advice)
		}
		if strings.ContainsAny(err.Advice, "{<\n") || strings.Contains(err.Advice, ". ") || strings.Contains(err.Advice+err.Error(), testKey) {
			t.Errorf("%q is not one plain sentence, or it or %q holds the key", err.Advice, err)
		}
	}
}

func TestRetryAfterIsPassedOn(t *testing.T) {
	_, c := standIn(t, modeltest.RateLimit(25))
	if err := failure(t, c); err.Kind != model.RateLimited || err.RetryAfter != 25*time.Second {
		t.Errorf("got %+v", err)
	}
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for value, want := range map[string]time.Duration{
		"1.5": 1500 * time.Millisecond, "Tue, 01 Jan 2030 00:01:00 GMT": time.Minute, "Mon, 01 Jan 2029 00:00:00 GMT": 0, "-3": 0, "soon": 0, "": 0,
	} {
		if got := retryAfter(http.Header{"Retry-After": {value}}, now); got != want {
			t.Errorf("%q gave %v", value, got)
		}
	}
}
