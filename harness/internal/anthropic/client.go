// Package anthropic speaks Anthropic's Messages API, as some other services do too.
package anthropic

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/ohmo-dev/ohmo/harness/internal/wire"
	"github.com/ohmo-dev/ohmo/harness/settings"
)

const vendorHost = "api.anthropic.com"

const (
	// emptyThinking starts every assistant's message with thinking, as DeepSeek demands.
	emptyThinking = wire.OwnQuirk << iota
	noDisplay
	// otherThinking swaps adaptive thinking and a budget, for a model whose name misleads.
	otherThinking
	noThinking
	noOutputConfig
	noBreakpoints
)

var remedies = []wire.Remedy{
	wire.On(emptyThinking, "thinking mode must be passed back", "reasoning_content is missing"),
	wire.On(wire.Unsigned, "signature", "cannot be modified", "invalid `data`"),
	wire.On(noDisplay, "display"),
	wire.On(otherThinking, "adaptive"),
	wire.On(noThinking, "thinking", "budget_tokens"),
	wire.On(wire.LowerEffort, "effort"),
	wire.On(noOutputConfig, "effort", "output_config"),
	wire.On(noBreakpoints, "cache_control"),
}

// New returns a client that reaches the endpoint through httpClient, as [wire.New] describes.
func New(e settings.Endpoint, httpClient *http.Client) (*wire.Client, error) {
	m := parseModel(e.Model)
	return wire.New(e, httpClient, wire.Format{
		Name: "anthropic-messages", VendorURL: "https://" + vendorHost, Dial: m.dial, Path: "v1/messages", ModelsPath: "v1/models",
		Presumed: wire.CallsAsText, Remedies: remedies, TakesID: wire.IsName, Encode: m.encode, Decode: m.newAnswer,
	})
}

func (m modelName) dial(base url.URL, httpClient *http.Client) wire.Caller {
	base.Path = strings.TrimSuffix(strings.TrimRight(base.Path, "/"), "/v1") + "/"
	// sdk.NewClient would look for credentials in variables and files.
	client := &sdk.Client{Options: []option.RequestOption{
		option.WithBaseURL(base.String()), option.WithHTTPClient(httpClient), option.WithMaxRetries(0),
		option.WithHeader("User-Agent", wire.UserAgent()), option.WithoutOpenTelemetry(),
	}}
	if m.wantsLongContextBeta() {
		client.Options = append(client.Options, option.WithHeader("anthropic-beta", "context-1m-2025-08-07"))
	}
	return func(ctx context.Context, method, path, key string, body []byte) (res *http.Response, err error) {
		var options []option.RequestOption
		if key != "" {
			options = append(options, option.WithAPIKey(key))
		}
		if key != "" && base.Host != vendorHost {
			// The SDK sends a bearer token. Some compatible services read only this.
			options = append(options, option.WithHeader("X-Api-Key", key))
		}
		if body != nil {
			options = append(options, option.WithRequestBody("application/json", body))
		}
		err = client.Execute(ctx, method, path, nil, &res, options...)
		return res, err
	}
}
