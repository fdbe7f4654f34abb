package wire

import (
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/modelapi"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/network/httpclient"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/redact"
)

// requestFailure explains a request that got no response, or an HTTP error.
func (c *Client) requestFailure(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if own, ok := errors.AsType[*model.Error](err); ok {
		return own
	}
	if refusal, ok := errors.AsType[*modelapi.Refusal](err); ok {
		p := parseProblem(refusal.Body)
		p.status = refusal.Status
		failure := c.explain(lang.From(ctx), p)
		failure.RetryAfter = max(failure.RetryAfter, retryAfter(refusal.Header, time.Now()))
		return failure
	}
	err = httpclient.Cause(err)
	advice := lang.From(ctx).T("I could not reach %s; check the network, and the base URL and proxy in `ohmo config`.", c.host)
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		advice = lang.From(ctx).T("The certificate of %s is not trusted; check the base URL in `ohmo config`, and this machine's clock and certificates.", c.host)
	} else if errors.Is(err, errSilent) {
		advice = lang.From(ctx).T("The model service at %s did not answer in time; try again, or raise `timeout` in settings.json.", c.host)
	} else if errors.Is(err, modelapi.ErrRedirected) {
		advice = lang.From(ctx).T("%s redirects to another address, where I do not send its key; correct the base URL in `ohmo config`.", c.host)
	}
	return &model.Error{Kind: model.Unavailable, Advice: advice, Err: err}
}

// streamFailure explains a response that began well.
func (c *Client) streamFailure(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if own, ok := errors.AsType[*model.Error](err); ok {
		return own
	}
	if p, ok := errors.AsType[*problem](err); ok {
		return c.explain(lang.From(ctx), p)
	}
	// Asking again would pay for another such answer.
	if errors.Is(err, errTooLarge) {
		return &model.Error{Kind: model.Refused, Advice: lang.From(ctx).T("The answer from %s was far too large, so I ended it.", c.host), Err: err}
	}
	advice := lang.From(ctx).T("The answer from %s broke off.", c.host)
	if errors.Is(err, errWebPage) {
		advice = lang.From(ctx).T("%s sent a web page in place of an answer; check the base URL in `ohmo config`.", c.host)
	}
	return &model.Error{Kind: model.Unavailable, Advice: advice, Err: err}
}

func (c *Client) explain(l lang.Lang, p *problem) *model.Error {
	kind := p.kind()
	p.code, p.message = c.printable(p.code), c.printable(p.message)
	return &model.Error{Kind: kind, Advice: c.advice(l, kind, p), RetryAfter: max(time.Until(p.renewed), p.delay()), Err: p}
}

// partlyMasked matches a key that a service repeats with only its middle hidden.
var partlyMasked = pattern(`[\w-]*\*{3,}[\w-]*`)

// printable also removes what the base URL may hold of secrets.
func (c *Client) printable(text string) string {
	password, _ := c.service.Base.User.Password()
	secrets := []string{c.endpoint.APIKey, password}
	for name, values := range c.service.Base.Query() {
		if containsAny(strings.ToLower(name), "key", "token", "secret", "sig") {
			secrets = append(secrets, values...)
		}
	}
	return partlyMasked().ReplaceAllLiteralString(Printable(text, secrets...), redact.Mask)
}

// Printable makes a service's words fit for a log. Some repeat the key.
func Printable(text string, keys ...string) string {
	var secrets redact.Secrets
	secrets.Add(keys...)
	return clip.Line(clip.Valid(secrets.Remove(text)), 500)
}

func (c *Client) advice(l lang.Lang, kind model.Failure, p *problem) string {
	e, said := c.endpoint, quote(p.message)
	switch {
	case kind == model.Unauthorized:
		return c.keyAdvice(l, p.status, said)
	case kind == model.OutOfQuota && e.Login != "":
		return l.T("The subscription at %s has reached its usage limit%s; wait for it to reset, or choose another profile with /provider.", c.host, said)
	case kind == model.OutOfQuota:
		return l.T("The account at %s is out of credit or quota%s; add some, or choose another profile with `ohmo config`.", c.host, said)
	case kind == model.RateLimited:
		return l.T("The model service at %s is limiting the rate of requests%s.", c.host, said)
	case kind == model.UnknownModel && p.isRetired():
		return l.T("The model %q has been retired at %s%s; choose another with `ohmo config`.", e.Model, c.host, said)
	case kind == model.UnknownModel:
		return l.T("The model %q was not found at %s%s; check the model and the base URL with `ohmo config`.", e.Model, c.host, said)
	case kind == model.TooLong && p.allowance() > 0:
		return l.T("The account at %s may use only %d tokens a minute, and this one request needs more; send /new, raise the account's limit, or choose another model with `ohmo config`.",
			c.host, p.allowance())
	case kind == model.TooLong:
		return l.T("This conversation is too long for %s%s; send /compact to shorten it, or /new to start a fresh one.", e.Model, said)
	case kind == model.Refused:
		return l.T("The model service at %s refused the request%s; if that goes on, send /new or check the model with `ohmo config`.", c.host, said)
	}
	return l.T("The model service at %s is having trouble%s.", c.host, said)
}

func (c *Client) keyAdvice(l lang.Lang, status int, said string) string {
	e, key := c.endpoint, l.T("the API key")
	if e.KeySource != "" {
		key = l.T("the API key from %s", e.KeySource)
	}
	switch other := settings.OtherRegion(e.BaseURL); {
	case e.Login != "":
		return l.T("The model service at %s did not accept the login%s; sign in again with `ohmo config`.", c.host, said)
	case e.APIKey == "":
		return l.T("The model service at %s needs an API key; add one with `ohmo config`.", c.host)
	case status == http.StatusForbidden:
		return l.T("The model service at %s denied access%s; check what %s may use, or run `ohmo config`.", c.host, said, key)
	case other != "":
		return l.T("The model service at %s rejected %s%s; if it is for the vendor's other region, run `ohmo config set profiles.%s.base_url %s`, or else replace it.",
			c.host, key, said, e.Profile, other)
	}
	return l.T("The model service at %s rejected %s%s; replace it there or run `ohmo config`.", c.host, key, said)
}

// quote returns the start of a service's message in brackets, as one sentence, up to any JSON or markup.
func quote(message string) string {
	if end := strings.IndexAny(message, "{}<"); end >= 0 {
		message = message[:end]
	}
	if message = strings.TrimRight(message, " .:[\""); message == "" {
		return ""
	}
	return " (" + clip.Line(strings.ReplaceAll(message, ". ", "; "), 240) + ")"
}
