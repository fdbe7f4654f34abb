package settings

import (
	"cmp"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/catalogue"
	"github.com/ohmo-dev/ohmo/internal/network/httpclient"
)

// Format is a wire format.
type Format = string

// The wire formats.
const (
	ChatFormat      Format = "openai"
	ResponsesFormat Format = "responses"
	AnthropicFormat Format = "anthropic"
	CopilotFormat   Format = "copilot"
)

// Login is a subscription, which takes the place of an API key.
type Login string

// The subscriptions.
const (
	// CodexLogin is the Codex CLI's, and ChatGPTLogin is our own.
	CodexLogin   Login = "codex"
	ChatGPTLogin Login = "chatgpt"
	// ClaudeLogin goes through the user's claude program.
	ClaudeLogin  Login = "claude"
	CopilotLogin Login = "copilot"
)

// Efforts lists the levels of reasoning effort, lowest first.
func Efforts() []string { return []string{"low", "medium", "high", "xhigh"} }

// Endpoint is a profile made ready for use: its key found, and the environment
// applied. Equal endpoints can share a provider.
type Endpoint struct {
	// Profile is the profile's name.
	Profile string
	Format  Format
	// BaseURL is empty for the vendor's own.
	BaseURL string
	Model   string
	// APIKey is empty if the endpoint needs none.
	APIKey string
	// KeySource tells the user where the key came from: a variable's name, or a file's.
	KeySource string
	// Login is set for a subscription, and LoginFile is where its tokens are kept.
	Login     Login
	LoginFile string
	Proxy     string
	// Effort is one of [Efforts], or empty for the model's default.
	Effort    string
	MaxTokens int
	// Timeout is the longest wait for a connection and the response's headers.
	Timeout time.Duration
	// Window, CompactAt and Blind are as in model.Info.
	Window, CompactAt int
	Blind             bool
	// WindowSet means that the user chose the Window.
	WindowSet bool
	// SelfHosted means that the server has shown itself to run the model, whatever name it is asked for.
	SelfHosted bool
	// EmptyReasoning sends a reasoning_content with every reply, before a refusal asks for it.
	EmptyReasoning bool
}

// Info describes the endpoint's model to the loop. A closed model at a local address is
// not free: that address is a proxy to its vendor.
func (e Endpoint) Info() model.Info {
	return model.Info{
		Profile: e.Profile, Name: e.Model, Window: e.Window, CompactAt: e.CompactAt, MaxOutput: e.MaxTokens, Blind: e.Blind,
		Free: e.Login != "" || httpclient.IsLocal(e.BaseURL) && e.IsOpenModel(),
	}
}

// IsOpenModel reports whether the model may be one that anybody can serve, each in their own way.
func (e Endpoint) IsOpenModel() bool {
	return e.SelfHosted || e.Profile == ollamaProfile || !catalogue.IsClosed(e.Model)
}

// MayBeSelfHosted reports whether the address is a local one, or the profile is Ollama's.
func (e Endpoint) MayBeSelfHosted() bool {
	return e.Login == "" && (e.Profile == ollamaProfile || httpclient.IsLocal(e.BaseURL))
}

// WithWindow returns e with another window, and a limit on the reply that suits it.
func (e Endpoint) WithWindow(tokens int) Endpoint {
	e.Window, e.MaxTokens = tokens, min(cmp.Or(e.MaxTokens, tokens), tokens/4)
	return e
}

// IsOpenAI reports whether the endpoint is OpenAI's own API, and no subscription.
func (e Endpoint) IsOpenAI() bool {
	atVendor := e.BaseURL == "" || strings.HasPrefix(e.BaseURL+"/", "https://api.openai.com/")
	return atVendor && e.Login == "" && (e.Format == ChatFormat || e.Format == ResponsesFormat)
}

// Service returns the endpoint's service in the catalogue, or "" if that does not know it.
func (e Endpoint) Service() catalogue.Service {
	switch {
	case e.Login == CopilotLogin:
		return catalogue.Copilot
	case e.Login == CodexLogin, e.Login == ChatGPTLogin:
		return catalogue.Codex
	case e.BaseURL != "":
		return catalogue.ServiceAt(e.BaseURL)
	case e.Format == AnthropicFormat:
		return catalogue.Anthropic
	}
	return catalogue.OpenAI
}
