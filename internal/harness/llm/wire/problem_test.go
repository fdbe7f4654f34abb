package wire_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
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
		{429, `[{"error":{"code":429,"message":"You exceeded your current quota."}}]`, model.RateLimited, "limiting the rate"},
		{404, `{"error":"model 'x' not found"}`, model.UnknownModel, `"gpt-5.4"`},
		{403, `{"error":{"code":"model_not_found"}}`, model.UnknownModel, "ohmo config"},
		{400, `{"error":{"message":"Too much.","code":"context_length_exceeded"}}`, model.TooLong, "/new"},
		{400, `{"object":"error","message":"This model's maximum context length is 4096 tokens."}`, model.TooLong, "/compact"},
		{400, `{"type":"error","error":{"type":"invalid_request_error","message":"Your credit balance is too low."}}`, model.OutOfQuota, "credit"},
		{429, `{"error":{"type":"rate_limit_error","message":"This request would exceed your account's monthly spend limit."}}`, model.OutOfQuota, "credit"},
		{400, `{"detail":"The 'gpt-5.4' model is not supported when using Codex with a ChatGPT account."}`, model.UnknownModel, "ohmo config"},
		{200, events(`{"error":{"code":"subscription_sharing_usage_limit_exceeded"}}`), model.OutOfQuota, "quota"},
		{200, events(`{"error":{"code":"invalid_prompt","message":"Flagged."}}`), model.Refused, "(Flagged)"},
		{529, `{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`, model.Unavailable, "having trouble"},
		{413, ``, model.TooLong, "/new"},
		{400, `{"error":{"message":"Bad header ` + testKey + `. See the docs.\nThanks."}}`, model.Refused, "(Bad header [redacted]; See the docs; Thanks)"},
		{401, `{"error":{"message":"Incorrect API key provided: sk-te****6789."}}`, model.Unauthorized, "provided: [redacted])"},
		{410, `{"type":"about:blank","title":"Gone","status":410,"detail":"It is no longer available."}`, model.UnknownModel, "retired at"},
		{400, `{"errors":{"message":"Model id : x , has no provider supported"}}`, model.UnknownModel, "(Model id : x , has no provider supported)"},
		{200, `{"base_resp":{"status_code":2049,"status_msg":"invalid api key"}}`, model.Unauthorized, "(invalid api key)"},
		{429, `{"error":{"message":"Provider returned error","metadata":{"raw":"{\"error\":{\"message\":\"Busy upstream\"}}"}}}`, model.RateLimited, "(Busy upstream)"},
		{429, `[{"error":{"message":"No.","details":[{"violations":[{"quotaId":"GenerateRequestsPerDayPerProjectPerModel"}]}]}}]`, model.OutOfQuota, "quota"},
		{500, `{"error":"model requires more system memory (9 GiB) than is available"}`, model.Unavailable, "more system memory"},
		{500, `{"error":{"message":"Failed to load image or audio file"}}`, model.Refused, "(Failed to load image"},
		{500, `{"error":{"message":"Jinja Exception: No user query found in messages."}}`, model.Refused, "No user query"},
		{413, `{"error":{"message":"Request too large for x on tokens per minute (TPM): Limit 800, Requested 90000"}}`, model.TooLong, "only 800 tokens a minute"},
		{422, `{"detail":[{"loc":["body"],"msg":"bad"}]}`, model.Refused, "refused the request;"},
		{502, `<html>Bad gateway</html>`, model.Unavailable, "having trouble"},
		{200, `<html>Welcome</html>`, model.Unavailable, "base URL"},
		{200, ``, model.Unavailable, "broke off"},
		{200, events(`{"choices":`), model.Unavailable, "broke off"},
		{200, events(`{"error":{"code":429,"message":"Slow down"}}`), model.RateLimited, "limiting the rate"},
		{200, `{"code":401,"message":"No"}`, model.Unauthorized, "rejected"},
	} {
		err := failure(t, chat.canned(t, tc.status, tc.body))
		if err.Kind != tc.kind || !strings.Contains(err.Advice, tc.advice) {
			t.Errorf("%d %s: %s, %q", tc.status, tc.body, err.Kind, err.Advice)
		}
		if strings.ContainsAny(err.Advice, "{<\n") || strings.Contains(err.Advice, ". ") || strings.Contains(err.Advice+err.Error(), testKey) {
			t.Errorf("%q is not one plain sentence, or it or %q holds the key", err.Advice, err)
		}
	}
}

func TestRetryAfterIsPassedOn(t *testing.T) {
	each(t, func(t *testing.T, f format) {
		m, c := f.standIn(t)
		for value, want := range map[string]time.Duration{
			"25": 25 * time.Second, "1.5": 1500 * time.Millisecond, "Mon, 01 Jan 2001 00:00:00 GMT": 0, "-3": 0, "soon": 0,
			time.Now().Add(time.Hour).UTC().Format(http.TimeFormat): time.Hour,
		} {
			m.Queue(modeltest.Reply{Failure: &modeltest.Failure{Status: 429, RetryAfter: value}})
			if err := failure(t, c); err.Kind != model.RateLimited || err.RetryAfter > want || err.RetryAfter < want*9/10 {
				t.Errorf("%q gave %+v", value, err)
			}
		}
	})
}

func TestAQuotaSaysWhenItIsRenewed(t *testing.T) {
	renewed := time.Now().Add(48 * time.Hour).UTC()
	for _, body := range []string{
		`{"error":{"type":"usage_limit_reached","resets_in_seconds":172800}}`,
		fmt.Sprintf(`{"error":{"type":"usage_limit_reached","resets_at":%d}}`, renewed.Unix()),
		`{"error":{"message":"You have reached your specified API usage limits. You will regain access on ` + renewed.Format("2006-01-02 at 15:04") + ` UTC."}}`,
	} {
		if err := failure(t, responsesAPI.canned(t, 429, body)); err.Kind != model.OutOfQuota || err.RetryAfter.Round(time.Hour) != 48*time.Hour {
			t.Errorf("%s gave %+v", body, err)
		}
	}
}

func TestEachFormatsRefusalOfALongRequestIsKnown(t *testing.T) {
	each(t, func(t *testing.T, f format) {
		m, c := f.standIn(t)
		m.SetWindow(5)
		if err := failure(t, c); err.Kind != model.TooLong || m.TooLong() != 1 {
			t.Errorf("got %+v after %d refusals", err, m.TooLong())
		}
		m.SetWindow(1000)
		ask(t, c, model.Request{Messages: hello.Messages, MaxTokens: 500})
		if _, err := c.Stream(t.Context(), model.Request{Messages: hello.Messages, MaxTokens: 999}, nil); f.name != modeltest.Codex && !isKind(err, model.TooLong) {
			t.Errorf("with no room for the reply: %v", err)
		}
	})
}
