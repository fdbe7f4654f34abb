// Package anthropic speaks Anthropic's Messages API, as some other services do too.
package anthropic

import (
	"net/http"
	"net/url"

	"github.com/ohmo-dev/ohmo/internal/harness/llm/modelapi"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/wire"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
)

const (
	vendorHost = "api.anthropic.com"
	// apiVersion is that of Anthropic's SDK, which a test compares.
	apiVersion = "2026-10-21"
)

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

func (m modelName) dial(base url.URL, httpClient *http.Client) modelapi.Service {
	service := modelapi.Root(base, httpClient)
	service.Header = http.Header{"Anthropic-Version": {apiVersion}}
	if m.wantsLongContextBeta() {
		service.Header.Set("Anthropic-Beta", "context-1m-2025-08-07")
	}
	if base.Host != vendorHost {
		service.KeyHeader = "X-Api-Key" // Some compatible services read only this.
	}
	return service
}
