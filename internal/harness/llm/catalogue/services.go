package catalogue

import "net/url"

// Service is a host of models, by its name in the catalogue's source.
type Service string

// The services that are known by something other than an address.
const (
	OpenAI    Service = "openai"
	Anthropic Service = "anthropic"
	Codex     Service = "openai-codex"
	Copilot   Service = "github-copilot"
)

// makers serve models of their own, at the prices that count as those models' list prices.
var makers = []Service{OpenAI, Anthropic, "google", "deepseek", "moonshotai", "minimax", "zai", "xai", "mistral", "alibaba"}

// ServiceAt returns the service at a base URL, or "". A vendor's regions count as one service.
func ServiceAt(baseURL string) Service {
	u, err := url.Parse(baseURL)
	if err != nil {
		return ""
	}
	switch u.Hostname() {
	case "api.openai.com":
		return OpenAI
	case "api.anthropic.com":
		return Anthropic
	case "generativelanguage.googleapis.com":
		return "google"
	case "api.deepseek.com":
		return "deepseek"
	case "api.moonshot.ai", "api.moonshot.cn":
		return "moonshotai"
	case "api.minimax.io", "api.minimaxi.com":
		return "minimax"
	case "api.z.ai", "open.bigmodel.cn":
		return "zai"
	case "api.x.ai":
		return "xai"
	case "api.mistral.ai":
		return "mistral"
	case "openrouter.ai":
		return "openrouter"
	case "api.groq.com":
		return "groq"
	case "integrate.api.nvidia.com":
		return "nvidia"
	}
	return ""
}
