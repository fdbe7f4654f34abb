// Package responses speaks OpenAI's Responses API. Nothing is stored at the
// service: reasoning comes encrypted, and goes back with each request.
package responses

import (
	"net/http"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/harness/llm/modelapi"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/wire"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
)

// Dialect is a variant of the format.
type Dialect int

const (
	// Platform is the API as OpenAI documents it.
	Platform Dialect = iota
	// Codex is that of ChatGPT subscriptions: no limit on the reply, instructions
	// in every request, and a verbosity.
	Codex
)

const (
	// noSummary is for organisations that OpenAI has not verified.
	noSummary = wire.OwnQuirk << iota
	// noReasoning is for models that have none.
	noReasoning
	noInclude
	noVerbosity
	noCacheKey
)

var remedies = []wire.Remedy{
	wire.On(noInclude, "encrypted content is not supported", "parameter: 'include'", "parameter: include"),
	wire.On(wire.Unsigned, "encrypted", "required following item", "required 'reasoning' item"),
	wire.On(noSummary, "reasoning.summary", "reasoning summaries"),
	wire.On(noReasoning, "parameter: 'reasoning'", "parameter: reasoning"),
	wire.On(noVerbosity, "verbosity"),
	wire.On(noCacheKey, "prompt_cache_key"),
	wire.On(wire.NoLimit, "max_output_tokens"),
}

// New returns a client that reaches the endpoint through httpClient, as [wire.New]
// describes. It posts to "responses" under the base URL.
func New(e settings.Endpoint, httpClient *http.Client, dialect Dialect) (*wire.Client, error) {
	format := wire.Format{
		Name: "openai-responses", VendorURL: wire.OpenAIURL, Dial: modelapi.OpenAI, Path: "responses", ModelsPath: "models",
		Remedies: remedies, TakesID: wire.IsName, Encode: dialect.encode, Decode: newAnswer,
	}
	if dialect == Codex {
		format.Presumed = wire.NoLimit
	}
	if strings.HasPrefix(e.Model, "gpt-4") || strings.HasPrefix(e.Model, "gpt-3") {
		format.Presumed |= noReasoning | noInclude
	}
	return wire.New(e, httpClient, format)
}
