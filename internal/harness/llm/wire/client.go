package wire

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/modelapi"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
)

// defaultIdleTimeout is the longest silence, unless the endpoint's timeout says otherwise.
const defaultIdleTimeout = 5 * time.Minute

// Client is a [model.Provider]. Beyond the interface's one request, it asks again
// when a refusal names something that it can change, which costs no tokens.
type Client struct {
	endpoint settings.Endpoint
	format   Format
	// host names the service to the user. The whole URL may hold a secret.
	host string
	// origin marks the signed data that this model at this address can read.
	origin  string
	service modelapi.Service
	learnt  atomic.Uint32
	schemas schemaCache
	// window is the one that a refusal has named, if that is smaller than the endpoint's.
	window atomic.Int64
	// responses may be nil. Once diverted, it takes all requests.
	responses *Client
	diverted  atomic.Bool
}

// New returns a client that reaches the endpoint through httpClient, whose
// transport may add credentials of its own. It sees no request for another origin
// than the endpoint's, and a *[model.Error] from it reaches the caller unchanged.
func New(e settings.Endpoint, httpClient *http.Client, format Format) (*Client, error) {
	e.APIKey = strings.TrimSpace(e.APIKey)
	base, err := url.Parse(cmp.Or(strings.TrimSpace(e.BaseURL), format.VendorURL))
	fault := ""
	switch {
	case err != nil || base.Hostname() == "" || base.Scheme != "http" && base.Scheme != "https":
		fault = "a base URL that does not start with https:// or http:// and a host"
	case e.Model == "":
		fault = "no model"
	case strings.ContainsFunc(e.APIKey, unicode.IsControl):
		fault = "a key with a line break or another control character in it"
	}
	if fault != "" {
		return nil, &model.Error{Kind: model.Refused, Advice: fmt.Sprintf("The profile %q has %s; correct it with `ohmo config`.", e.Profile, fault)}
	}
	c := &Client{
		endpoint: e, format: format, host: base.Host, service: format.Dial(*base, httpClient),
		origin: Digest(base.Host, strings.TrimSuffix(base.Path, "/"), string(e.Login), strings.TrimSuffix(e.Model, "[1m]")),
	}
	c.learnt.Store(uint32(format.Presumed))
	return c, nil
}

// Close drops idle connections.
func (c *Client) Close() { c.service.HTTP.CloseIdleConnections() }

// Service returns the endpoint and the way to it, for requests of other kinds.
func (c *Client) Service() (settings.Endpoint, modelapi.Service) { return c.endpoint, c.service }

// DivertTo gives a client of chat completions one of the Responses format at the same address, for
// a model that turns out to need it. Call it before the first request.
func (c *Client) DivertTo(responses *Client) { c.responses = responses }

// Info implements [model.Provider].
func (c *Client) Info() model.Info {
	if c.diverted.Load() {
		return c.responses.Info()
	}
	return c.known().Info()
}

// known returns the endpoint with what refusals have taught of its model.
func (c *Client) known() settings.Endpoint {
	e := c.endpoint
	if window := c.window.Load(); window > 0 {
		e = e.WithWindow(int(window))
	}
	e.Blind = e.Blind || Quirks(c.learnt.Load()).Has(NoImages)
	return e
}

// Stream implements [model.Provider].
func (c *Client) Stream(ctx context.Context, req model.Request, onDelta func(model.Delta)) (model.Response, error) {
	if c.diverted.Load() {
		return c.responses.Stream(ctx, req, onDelta)
	}
	quirks := Quirks(c.learnt.Load())
	body, err := c.encode(req, quirks)
	for mayDivert, mayShorten := c.responses != nil, true; body != nil; {
		draft := &Draft{onDelta: onDelta, Kept: Kept{Fresh: quirks.Has(Unsigned)}, open: c.endpoint.IsOpenModel()}
		if err = c.exchange(ctx, body, draft); err == nil {
			// The request has succeeded, which proves the quirks that the refusals pointed to, so they are
			// kept.
			c.learnt.Or(uint32(quirks &^ Unsigned))
			return draft.response(req, c.format.Name, c.origin), nil
		}
		refusal, ok := errors.AsType[*problem](err)
		if !ok || draft.shown {
			break
		}
		if mayDivert && refusal.wantsResponses() {
			if res, err := c.responses.Stream(ctx, req, onDelta); !lacksPath(err) {
				c.diverted.Store(err == nil)
				return res, err
			}
			mayDivert = false
		}
		c.learnWindow(refusal)
		switch room := c.roomForReply(req, quirks, refusal); {
		case mayShorten && room >= leastReply:
			req.MaxTokens, mayShorten = room, false
			body, err = c.encode(req, quirks)
		case refusal.kind() == model.Refused:
			quirks, body = c.remedy(req, quirks, body, refusal)
		default:
			body = nil
		}
	}
	return model.Response{}, err
}

func lacksPath(err error) bool {
	p, ok := errors.AsType[*problem](err)
	return ok && (&modelapi.Refusal{Status: p.status}).IsNotOffered()
}

// remedy adds the first quirk that fits the refusal and changes the body. With
// none, the body is nil.
func (c *Client) remedy(req model.Request, quirks Quirks, refused []byte, p *problem) (Quirks, []byte) {
	for _, r := range slices.Concat(c.format.Remedies, sharedRemedies) {
		if quirks.Has(r.Quirk) || !containsAny(p.words, r.Phrases...) {
			continue
		}
		if body, err := c.encode(req, quirks|r.Quirk); err == nil && !bytes.Equal(body, refused) {
			return quirks | r.Quirk, body
		}
	}
	return quirks, nil
}

func (c *Client) encode(req model.Request, quirks Quirks) ([]byte, error) {
	e := c.endpoint
	out := Request{Model: e.Model, Effort: e.Effort, MaxTokens: c.replyLimit(req, quirks), Messages: c.repairHistory(req, quirks), Quirks: quirks}
	if !isBlank(req.System) {
		out.System = req.System
	}
	switch {
	case quirks.Has(NoEffort):
		out.Effort = ""
	case quirks.Has(LowerEffort) && e.Effort == "xhigh":
		out.Effort = "high"
	}
	for _, tool := range req.Tools {
		tool.Schema = c.schemas.adapt(tool.Schema, quirks.Has(PlainSchemas))
		out.Tools = append(out.Tools, tool)
	}
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(c.format.Encode(out)); err != nil {
		return nil, &model.Error{Kind: model.Refused, Err: err, Advice: "The request to the model could not be written; send /new to start afresh."}
	}
	return body.Bytes(), nil
}

func (c *Client) exchange(ctx context.Context, body []byte, draft *Draft) error {
	watched, watch := newWatchdog(ctx, c.headerWait())
	defer watch.stop()
	res, err := c.service.Do(watched, http.MethodPost, c.format.Path, c.endpoint.APIKey, modelapi.JSON(body))
	if err != nil {
		return c.requestFailure(ctx, orCause(watched, err))
	}
	defer res.Body.Close()
	// A model may think in silence for much longer than its host takes to answer.
	watch.allow(max(c.headerWait(), min(10*c.headerWait(), defaultIdleTimeout)))
	decoder := c.format.Decode(draft)
	if err := read(res, watch, decoder, c.format.Lines); err != nil {
		return c.streamFailure(ctx, cmp.Or(context.Cause(watched), err))
	}
	decoder.Finish()
	return nil
}

func (c *Client) headerWait() time.Duration { return cmp.Or(c.endpoint.Timeout, defaultIdleTimeout) }

// orCause returns the reason why the request was cancelled in place of the error, unless the
// service had answered.
func orCause(ctx context.Context, err error) error {
	if _, answered := errors.AsType[*modelapi.Refusal](err); answered {
		return err
	}
	return cmp.Or(context.Cause(ctx), err)
}
