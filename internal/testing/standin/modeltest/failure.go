package modeltest

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
)

func (f Failure) Error() string { return f.Message }

// Write sends the failure as a response.
func (f Failure) Write(w http.ResponseWriter, format Format) {
	w.Header().Set("Content-Type", "application/json")
	if f.RetryAfter != "" {
		w.Header().Set("Retry-After", f.RetryAfter)
	}
	w.WriteHeader(f.Status)
	_, _ = w.Write(f.body(format))
}

var anthropicErrors = map[int]string{
	400: "invalid_request_error", 401: "authentication_error", 402: "billing_error", 403: "permission_error",
	404: "not_found_error", 413: "request_too_large", 429: "rate_limit_error", 529: "overloaded_error",
}

func (f Failure) body(format Format) []byte {
	if format == Anthropic {
		return fmt.Appendf(nil, `{"type":"error","error":%s}`, f.inner(format))
	}
	return fmt.Appendf(nil, `{"error":%s}`, f.inner(format))
}

func (f Failure) inner(format Format) []byte {
	kind, code := "invalid_request_error", []byte("null")
	switch {
	case f.ResetsIn > 0:
		return fmt.Appendf(nil, `{"type":%q,"message":%s,"plan_type":"plus","resets_at":%d,"resets_in_seconds":%d}`,
			f.Code, loopback.JSON(f.Message), time.Now().Unix()+int64(f.ResetsIn), f.ResetsIn)
	case format == Anthropic && f.Code == "insufficient_quota":
		return fmt.Appendf(nil, `{"type":"billing_error","message":%s}`, loopback.JSON(f.Message))
	case format == Anthropic:
		return fmt.Appendf(nil, `{"type":%q,"message":%s}`, cmp.Or(anthropicErrors[f.Status], "api_error"), loopback.JSON(f.Message))
	case f.Status >= http.StatusInternalServerError:
		kind = "server_error"
	}
	if f.Code != "" {
		code = loopback.JSON(f.Code)
	}
	return fmt.Appendf(nil, `{"message":%s,"type":%q,"param":null,"code":%s}`, loopback.JSON(f.Message), kind, code)
}

// declined is a refusal that does not fail the test.
func declined(code, format string, args ...any) error {
	return Failure{Status: http.StatusBadRequest, Code: code, Message: fmt.Sprintf(format, args...)}
}

func (r *response) refuse(err error) {
	s := r.server
	failure, ok := errors.AsType[Failure](err)
	if !ok {
		s.T.Errorf("modeltest: refused a malformed request: %v\n%.4000s", err, r.req.Body)
		failure = Failure{Status: http.StatusBadRequest, Message: err.Error()}
	}
	s.Mu.Lock()
	if s.refusals++; failure.Code == tooLongCode {
		s.tooLong++
	}
	s.Mu.Unlock()
	if failure.Code == tooLongCode && r.req.Stream && (r.req.Format == Responses || r.req.Format == Codex) {
		// This format finds out only after it has answered with status 200.
		stream := r.speaker()
		stream.begin()
		stream.fail(failure)
		return
	}
	failure.Write(r.w, r.req.Format)
}
