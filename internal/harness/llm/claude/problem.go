package claude

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/wire"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// problem is what the program said of a run that gave no message.
type problem struct {
	status                int
	code, reason, message string
	limit                 limit
}

// limit is the state of the plan's allowance.
type limit struct {
	Status   string  `json:"status"`
	ResetsAt float64 `json:"resetsAt"`
}

// wait takes seconds or milliseconds, since the unit is not documented.
func (l limit) wait() time.Duration {
	if l.ResetsAt > 1e11 {
		l.ResetsAt /= 1000
	}
	return max(time.Until(time.Unix(int64(l.ResetsAt), 0)), 0)
}

func (p *problem) Error() string {
	return fmt.Sprintf("status %d, %q, %q: %s", p.status, p.code, p.reason, p.message)
}

func (p *problem) kind() model.Failure {
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(s string) bool { return strings.Contains(strings.ToLower(p.message), s) })
	}
	limited := p.code == "rate_limit" || p.status == http.StatusTooManyRequests
	switch {
	case p.code == "billing_error", limited && p.limit.Status == "rejected", says("you've hit your", "usage limit reached"):
		return model.OutOfQuota
	case limited:
		return model.RateLimited
	case p.reason == "prompt_too_long", p.reason == "blocking_limit", p.status == http.StatusRequestEntityTooLarge, says("prompt is too long"):
		return model.TooLong
	case p.code == "authentication_failed", p.status == http.StatusUnauthorized, p.status == http.StatusForbidden, says("/login"):
		return model.Unauthorized
	case p.code == "model_not_found", p.status == http.StatusNotFound:
		return model.UnknownModel
	case p.code == "invalid_request", p.status == http.StatusBadRequest:
		return model.Refused
	}
	return model.Unavailable
}

// explain turns the end of a run, and its standard error, into advice.
func (c *Client) explain(l lang.Lang, err error, stderr string) *model.Error {
	failure := &model.Error{Kind: model.Unavailable, Err: errors.New(wire.Printable(err.Error()+" "+stderr, c.endpoint.APIKey))}
	p, reported := errors.AsType[*problem](err)
	switch {
	case reported:
		failure.Kind = p.kind()
		failure.Advice = c.advice(l, failure.Kind)
		if failure.Kind == model.OutOfQuota {
			failure.RetryAfter = p.limit.wait()
		}
	case errors.Is(err, errSilent):
		failure.Advice = l.T("The `claude` program went silent.")
	case errors.Is(err, errNoTools):
		failure.Advice = l.T("The `claude` program could not reach my tools; check that no policy of yours blocks its MCP servers.")
	// These two are no fault of the conversation's, so they are not refusals.
	case errors.Is(err, errOwnTools):
		failure.Kind, failure.Advice = model.Unauthorized, l.T("The `claude` program kept tools of its own, so I stopped it; check that no wrapper or policy adds them.")
	case strings.Contains(stderr, "unknown option"), strings.Contains(stderr, "is invalid"):
		failure.Kind, failure.Advice = model.Unauthorized, l.T("The `claude` program is too old for me; run `claude update`.")
	default:
		failure.Advice = l.T("The `claude` program ended without an answer; try again, and check that it runs in a terminal.")
	}
	return failure
}

func (c *Client) advice(l lang.Lang, kind model.Failure) string {
	switch kind {
	case model.OutOfQuota:
		return l.T("Your Claude plan has reached its usage limit.")
	case model.RateLimited:
		return l.T("Claude is limiting the rate of requests.")
	case model.TooLong:
		return l.T("This conversation is too long for Claude; send /compact, or /new to start a fresh one.")
	case model.Unauthorized:
		if c.endpoint.KeySource != "" {
			return l.T("Claude rejected the token from %s; make a new one with `claude setup-token`, and see `ohmo auth claude-login --help`.", c.endpoint.KeySource)
		}
		return l.T("The `claude` program is not logged in; run `claude auth login`, or see `ohmo auth claude-login --help` for a server.")
	case model.UnknownModel:
		return l.T("Your Claude plan has no model %q; choose another with `ohmo config`.", c.endpoint.Model)
	case model.Refused:
		return l.T("Claude refused the request; if that goes on, send /new.")
	}
	return l.T("Claude is having trouble, or cannot be reached.")
}
