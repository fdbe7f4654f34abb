package wire

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/modelapi"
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
		failure.RetryAfter = cmp.Or(failure.RetryAfter, retryAfter(refusal.Header, time.Now()))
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
	advice := lang.From(ctx).T("The answer from %s broke off.", c.host)
	if errors.Is(err, errWebPage) {
		advice = lang.From(ctx).T("%s sent a web page in place of an answer; check the base URL in `ohmo config`.", c.host)
	}
	return &model.Error{Kind: model.Unavailable, Advice: advice, Err: err}
}

func (c *Client) explain(l lang.Lang, p *problem) *model.Error {
	kind := p.kind()
	p.code, p.message = Printable(p.code, c.endpoint.APIKey), Printable(p.message, c.endpoint.APIKey)
	return &model.Error{Kind: kind, Advice: c.advice(l, kind, p), RetryAfter: max(time.Until(p.renewed), 0), Err: p}
}

// Printable makes a service's words fit for a log. Some repeat the key.
func Printable(text, key string) string {
	var secrets redact.Secrets
	secrets.Add(key)
	return clip.Line(clip.Valid(secrets.Remove(text)), 500)
}

func (c *Client) advice(l lang.Lang, kind model.Failure, p *problem) string {
	e := c.endpoint
	switch kind {
	case model.Unauthorized:
		if e.Login != "" {
			return l.T("The model service at %s did not accept the login%s; sign in again with `ohmo config`.", c.host, quote(p.message))
		}
		if e.APIKey == "" {
			return l.T("The model service at %s needs an API key; add one with `ohmo config`.", c.host)
		}
		key := l.T("the API key")
		if e.KeySource != "" {
			key = l.T("the API key from %s", e.KeySource)
		}
		if p.status == http.StatusForbidden {
			return l.T("The model service at %s denied access%s; check what %s may use, or run `ohmo config`.", c.host, quote(p.message), key)
		}
		return l.T("The model service at %s rejected %s; replace it there or run `ohmo config`.", c.host, key)
	case model.OutOfQuota:
		if e.Login != "" {
			return l.T("The subscription at %s has reached its usage limit; wait for it to reset, or choose another profile with /provider.", c.host)
		}
		return l.T("The account at %s is out of credit or quota; add some, or choose another profile with `ohmo config`.", c.host)
	case model.RateLimited:
		return l.T("The model service at %s is limiting the rate of requests.", c.host)
	case model.UnknownModel:
		return l.T("The model %q was not found at %s; check the model and the base URL with `ohmo config`.", e.Model, c.host)
	case model.TooLong:
		return l.T("This conversation is too long for %s; send /compact to shorten it, or /new to start a fresh one.", e.Model)
	case model.Refused:
		return l.T("The model service at %s refused the request%s; if that goes on, send /new or check the model with `ohmo config`.", c.host, quote(p.message))
	}
	return l.T("The model service at %s is having trouble.", c.host)
}

// quote returns the first sentence of a service's message in brackets, unless it
// is JSON or markup.
func quote(message string) string {
	message, _, _ = strings.Cut(message, ". ")
	if message == "" || strings.ContainsAny(message, "{}<") {
		return ""
	}
	return " (" + clip.Line(strings.TrimSuffix(message, "."), 160) + ")"
}
