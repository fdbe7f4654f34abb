package openaichat

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/harness/model"
)

// problem is an error that the service reported.
type problem struct {
	// status is 0 for an error in a stream that gives none.
	status        int
	code, message string
}

func (p *problem) Error() string {
	return fmt.Sprintf("status %d, code %q: %s", p.status, p.code, p.message)
}

// parseProblem reads OpenAI's {"error":{…}}, and the variants of other services:
// a string for the error, no wrapper, or an array around it.
func parseProblem(body []byte) *problem {
	var fields struct {
		Error   json.RawMessage `json:"error"`
		Code    looseText       `json:"code"`
		Type    looseText       `json:"type"`
		Message looseText       `json:"message"`
		Detail  looseText       `json:"detail"`
	}
	var list []json.RawMessage
	var text string
	switch {
	case json.Unmarshal(body, &list) == nil && len(list) > 0:
		return parseProblem(list[0])
	case json.Unmarshal(body, &text) == nil:
		return &problem{message: text}
	case json.Unmarshal(body, &fields) != nil:
		return &problem{message: string(bytes.TrimSpace(body))}
	case !isNull(fields.Error):
		return parseProblem(fields.Error)
	}
	p := &problem{
		code:    strings.TrimSpace(string(fields.Code + " " + fields.Type)),
		message: cmp.Or(string(fields.Message), string(fields.Detail), string(body)),
	}
	if status, err := strconv.Atoi(string(fields.Code)); err == nil && status >= 400 && status < 600 {
		p.status = status
	}
	return p
}

func (p *problem) kind() model.Failure {
	text := strings.ToLower(p.code + " " + p.message)
	says := func(phrases ...string) bool {
		for _, phrase := range phrases {
			if strings.Contains(text, phrase) {
				return true
			}
		}
		return false
	}
	switch {
	// The word "quota" alone is not enough: Gemini uses it for its limit per minute.
	case p.status == http.StatusPaymentRequired,
		says("insufficient_quota", "exceeded_current_quota", "billing_hard_limit", "insufficient balance", "credit balance", "arrearage"):
		return model.OutOfQuota
	case p.status == http.StatusTooManyRequests, p.status == 0 && says("rate_limit", "rate limit"):
		return model.RateLimited
	case p.status == http.StatusRequestEntityTooLarge,
		says("context_length", "context length", "context window", "context size", "prompt is too long", "input is too long",
			"input token count", "range of input length", "exceeded model token limit"):
		return model.TooLong
	case p.status >= 500, p.status == http.StatusRequestTimeout, p.status == http.StatusConflict:
		return model.Unavailable
	case p.status == http.StatusNotFound,
		says("model_not_found", "model not exist", "model does not exist", "unknown model", "invalid model", "not a valid model"):
		return model.UnknownModel
	case p.status == http.StatusUnauthorized, p.status == http.StatusForbidden, says("invalid_api_key", "api key not valid", "valid api key"):
		return model.Unauthorized
	case p.status == 0 && !says("invalid_request"):
		return model.Unavailable
	}
	return model.Refused
}

func retryAfter(header http.Header, now time.Time) time.Duration {
	if wait, err := time.ParseDuration(header.Get("Retry-After-Ms") + "ms"); err == nil {
		return max(wait, 0)
	}
	value := header.Get("Retry-After")
	if wait, err := time.ParseDuration(value + "s"); err == nil {
		return max(wait, 0)
	}
	if at, err := http.ParseTime(value); err == nil {
		return max(at.Sub(now), 0)
	}
	return 0
}
