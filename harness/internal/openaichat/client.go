// Package openaichat speaks OpenAI's chat completions, as many services do.
//
// The SDK makes the requests and splits the events. The bodies are our own
// structs, because the SDK's cannot tell an empty reasoning_content from a
// missing one without a second parse, and hold a schema as an unordered map.
package openaichat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/harness/settings"
	"github.com/ohmo-dev/ohmo/internal/version"
)

const vendorURL = "https://api.openai.com/v1"

// Client is a [model.Provider].
type Client struct {
	endpoint settings.Endpoint
	// host names the service to the user. The whole URL may hold a secret.
	host    string
	http    *http.Client
	options []option.RequestOption
	chat    openai.ChatCompletionService
	// stall is the longest silence within a response.
	stall time.Duration
}

// New returns a client that reaches the endpoint through httpClient.
func New(e settings.Endpoint, httpClient *http.Client) (*Client, error) {
	e.APIKey = strings.TrimSpace(e.APIKey)
	base, err := url.Parse(cmp.Or(strings.TrimSpace(e.BaseURL), vendorURL))
	problem := ""
	switch {
	case err != nil || base.Hostname() == "" || base.Scheme != "http" && base.Scheme != "https":
		problem = "a base URL that does not start with https:// or http:// and a host"
	case e.Model == "":
		problem = "no model"
	case strings.ContainsFunc(e.APIKey, unicode.IsControl):
		problem = "a key with a line break or another control character in it"
	}
	if problem != "" {
		return nil, &model.Error{Kind: model.Refused, Advice: fmt.Sprintf("The profile %q has %s; correct it with `ohmo config`.", e.Profile, problem)}
	}
	if strings.Trim(base.Path, "/") == "" {
		base.Path = "/v1"
	}
	// Services are made directly, since openai.NewClient would read OPENAI_*
	// variables and send their keys to any endpoint.
	options := []option.RequestOption{
		option.WithBaseURL(base.String()),
		option.WithHTTPClient(httpClient),
		option.WithMaxRetries(0),
		option.WithHeader("User-Agent", "ohmo/"+version.Number),
		option.WithAPIKey(e.APIKey),
	}
	return &Client{
		endpoint: e, host: base.Host, http: httpClient, options: options,
		chat: openai.NewChatCompletionService(options...), stall: 5 * time.Minute,
	}, nil
}

// Close drops idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Info implements [model.Provider].
func (c *Client) Info() model.Info { return c.endpoint.Info() }

// Stream implements [model.Provider].
func (c *Client) Stream(ctx context.Context, req model.Request, onDelta func(model.Delta)) (model.Response, error) {
	return c.complete(ctx, req, c.endpoint.MaxTokens, func(piece string) {
		if onDelta != nil {
			onDelta(model.Delta{Text: piece})
		}
	})
}

func (c *Client) complete(ctx context.Context, req model.Request, maxTokens int, onText func(string)) (model.Response, error) {
	body, err := encodeRequest(c.endpoint.Model, maxTokens, req)
	if err != nil {
		return model.Response{}, &model.Error{Kind: model.Refused, Err: err, Advice: "A tool's schema is not valid JSON, so the model could not be asked; correct or remove that tool."}
	}
	watched, watch := newWatchdog(ctx, c.headerWait())
	defer watch.stop()
	var res *http.Response
	_, err = c.chat.New(watched, openai.ChatCompletionNewParams{},
		option.WithRequestBody("application/json", body), option.WithResponseBodyInto(&res))
	if err != nil {
		return model.Response{}, c.requestFailure(ctx, res, cmp.Or(context.Cause(watched), err))
	}
	defer res.Body.Close()
	watch.allow(c.stall)
	answer := newAnswer(onText)
	if err := answer.read(res, watch); err != nil {
		return model.Response{}, c.streamFailure(ctx, cmp.Or(context.Cause(watched), err))
	}
	return answer.response(), nil
}

func (c *Client) headerWait() time.Duration { return cmp.Or(c.endpoint.Timeout, c.stall) }

// Check tries the key on the list of models. Some services have no list, and
// some show it to anyone, so there it asks for a few tokens.
func (c *Client) Check(ctx context.Context) error {
	answered, err := c.listModels(ctx)
	if !answered {
		return c.requestFailure(ctx, nil, err)
	}
	if err == nil {
		if c.endpoint.APIKey == "" {
			return nil
		}
		_, err = c.listModels(ctx, option.WithAPIKey(""))
		if refusal, ok := errors.AsType[*openai.Error](err); ok && refusal.StatusCode == http.StatusUnauthorized {
			return nil
		}
	}
	_, err = c.complete(ctx, model.Request{Messages: []model.Message{{Role: model.User, Text: "Say OK."}}}, 16, nil)
	return err
}

func (c *Client) listModels(ctx context.Context, options ...option.RequestOption) (answered bool, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.headerWait(), errSilent)
	defer cancel()
	var res *http.Response
	var list struct{}
	models := openai.NewModelService(c.options...)
	_, err = models.List(ctx, append(options, option.WithResponseBodyInto(&list), option.WithResponseInto(&res))...)
	if err != nil && ctx.Err() != nil {
		return false, context.Cause(ctx)
	}
	return err == nil || res != nil, err
}
