// Package openaichat speaks OpenAI's chat completions, as many services do.
package openaichat

import (
	"net/http"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/harness/llm/modelapi"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/wire"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
)

const (
	// emptyReasoning gives every assistant's message a reasoning_content, as
	// DeepSeek demands. With spaceForReasoning it is never empty, as Moonshot does.
	emptyReasoning = wire.OwnQuirk << iota
	spaceForReasoning
	noReasoning
	// signEveryStep gives Gemini's placeholder to calls that it did not sign.
	signEveryStep
	noStreamOptions
	// otherLimitName swaps max_tokens and max_completion_tokens.
	otherLimitName
	// shortIDs are nine letters and digits, as Mistral demands.
	shortIDs
	// noReasoningWithTools is the only way to call tools with a newer GPT where there is no Responses format.
	noReasoningWithTools
	noBreakpoints
)

var remedies = []wire.Remedy{
	wire.On(noReasoningWithTools, "use /v1/responses"),
	wire.On(noBreakpoints, "cache_control"),
	wire.On(noReasoning, "'reasoning_content' is unsupported"),
	wire.On(emptyReasoning, "reasoning_content"),
	wire.On(spaceForReasoning, "reasoning_content"),
	wire.On(noReasoning, "reasoning_content"),
	wire.On(signEveryStep, "missing a thought_signature", "missing a `thought_signature`"),
	wire.On(wire.Unsigned, "signature", "extra_content", "reasoning_details", "encrypted content"),
	wire.On(noStreamOptions, "stream_options", "include_usage"),
	wire.On(otherLimitName, "max_completion_tokens"),
	wire.On(wire.NoLimit, "max_tokens", "max_completion_tokens"),
	wire.On(shortIDs, "with a length of 9"),
}

// New returns a client that reaches the endpoint through httpClient, as [wire.New] describes.
func New(e settings.Endpoint, httpClient *http.Client) (*wire.Client, error) {
	presumed := wire.ImagesApart
	if e.EmptyReasoning {
		presumed |= emptyReasoning
	}
	// MiniMax's models lose the thread of a task without their earlier reasoning, and no refusal says so.
	keepsAll := strings.Contains(strings.ToLower(e.Model), "minimax")
	return wire.New(e, httpClient, wire.Format{
		Name: "openai-chat", VendorURL: wire.OpenAIURL, Dial: modelapi.OpenAI, Path: "chat/completions", ModelsPath: "models",
		Presumed: presumed, Remedies: remedies, Encode: encode,
		Decode: func(draft *wire.Draft) wire.Decoder { return newAnswer(draft, keepsAll) },
		// Any characters pass: some models want back their own, such as "functions.bash:0".
		TakesID: func(id string) bool { return len(id) <= 40 },
	})
}
