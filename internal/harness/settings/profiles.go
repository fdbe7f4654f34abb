package settings

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
)

const (
	openAIProfile = "openai-compatible"
	openAIAuth    = "openai_api_key"
	openAIModel   = "gpt-6.2-sol"
	// planModel is cheaper, so that a subscription lasts.
	planModel = "gpt-6.1-terra"

	// ollamaProfile needs no key, so it is used only when it is named.
	ollamaProfile = "ollama"

	anthropicProfile = "claude-api"
	anthropicAuth    = "anthropic_api_key"
	anthropicModel   = "claude-sonnet-5-6"
)

type namedProfile struct {
	name string
	profile
}

func builtIn(name, label, provider, format, auth, model string, baseURL jsonfile.URL) namedProfile {
	return namedProfile{name, profile{
		Label: label, Provider: provider, APIFormat: format, AuthSource: auth, DefaultModel: model, BaseURL: baseURL,
	}}
}

// builtIns are in the order in which they are tried when no profile is chosen.
var builtIns = []namedProfile{
	builtIn(openAIProfile, "OpenAI", "openai", ChatFormat, openAIAuth, openAIModel, ""),
	builtIn(anthropicProfile, "Anthropic", "anthropic", AnthropicFormat, anthropicAuth, anthropicModel, ""),
	builtIn("moonshot", "Moonshot", "moonshot", ChatFormat, "moonshot_api_key", "kimi-k3.1-pro", "https://api.moonshot.cn/v1"),
	builtIn("gemini", "Gemini", "gemini", ChatFormat, "gemini_api_key", "gemini-4-hydrogen", "https://generativelanguage.googleapis.com/v1beta/openai"),
	builtIn("minimax", "MiniMax", "minimax", ChatFormat, "minimax_api_key", "MiniMax-M3", "https://api.minimax.io/v1"),
	builtIn("nvidia", "NVIDIA", "nvidia", ChatFormat, "nvidia_api_key", "nvidia/nemotron-3.5-super-vl-120b-a12b", "https://integrate.api.nvidia.com/v1"),
	builtIn("qwen", "Qwen", "dashscope", ChatFormat, "dashscope_api_key", "qwen-plus", "https://dashscope.aliyuncs.com/compatible-mode/v1"),
	builtIn("modelscope", "ModelScope", "modelscope", ChatFormat, "modelscope_api_key", "deepseek-ai/DeepSeek-V4.1-Flash", "https://api-inference.modelscope.cn/v1"),
	builtIn("deepseek", "DeepSeek", "deepseek", ChatFormat, "deepseek_api_key", "deepseek-flash", "https://api.deepseek.com/v1"),
	builtIn("openrouter", "OpenRouter", "openrouter", ChatFormat, "openrouter_api_key", "openai/"+openAIModel, "https://openrouter.ai/api/v1"),
	builtIn("groq", "Groq", "groq", ChatFormat, "groq_api_key", "openai/gpt-oss-120b", "https://api.groq.com/openai/v1"),
	builtIn("siliconflow", "SiliconFlow", "siliconflow", ChatFormat, "siliconflow_api_key", "deepseek-ai/DeepSeek-V4-Flash", "https://api.siliconflow.cn/v1"),
	builtIn("glm", "GLM", "zhipu", ChatFormat, "glm_api_key", "glm-5.4", "https://open.bigmodel.cn/api/paas/v4"),
	builtIn("chatgpt", "ChatGPT subscription", "openai_chatgpt", ResponsesFormat, "chatgpt_subscription", planModel, ""),
	builtIn("copilot", "GitHub Copilot", "copilot", CopilotFormat, "copilot_oauth", planModel, ""),
	builtIn("codex", "Codex subscription", "openai_codex", ChatFormat, "codex_subscription", planModel, ""),
	builtIn("claude-subscription", "Claude subscription", "anthropic_claude", AnthropicFormat, "claude_subscription", anthropicModel, ""),
	builtIn(ollamaProfile, "Ollama", "ollama", ChatFormat, "none", "qwen3", "http://localhost:11434/v1"),
}

// pythonDefaults has, by profile, the Python version's default models where ours differ. That version
// wrote its defaults into settings.json, so finding one there does not mean that the user chose it.
var pythonDefaults = map[string]string{
	openAIProfile: "gpt-5.4", anthropicProfile: "claude-sonnet-4-6", "moonshot": "kimi-k2.5", "gemini": "gemini-2.5-flash", "codex": "gpt-5.4",
	"copilot": "gpt-5.4", "nvidia": "openai/gpt-oss-120b", "modelscope": "deepseek-ai/DeepSeek-V4-Flash",
}

// isRetired reports whether a model is such a default, and one that its service has ended.
func isRetired(profile, model string) bool {
	return model == pythonDefaults[profile] && profile != openAIProfile && profile != anthropicProfile
}

func (p *profile) overlay(top profile) {
	p.Label = cmp.Or(top.Label, p.Label)
	p.Provider = cmp.Or(top.Provider, p.Provider)
	p.APIFormat = strings.TrimSuffix(cmp.Or(top.APIFormat, p.APIFormat, ChatFormat), "_compat")
	p.AuthSource = strings.ToLower(cmp.Or(top.AuthSource, p.AuthSource))
	p.DefaultModel = cmp.Or(top.DefaultModel, p.DefaultModel)
	p.LastModel = cmp.Or(top.LastModel, p.LastModel)
	p.BaseURL = cmp.Or(top.BaseURL, p.BaseURL)
	p.CredentialSlot = cmp.Or(top.CredentialSlot, p.CredentialSlot)
	p.Proxy = cmp.Or(top.Proxy, p.Proxy)
	p.Window, p.CompactAt, p.Vision = cmp.Or(top.Window, p.Window), cmp.Or(top.CompactAt, p.CompactAt), cmp.Or(top.Vision, p.Vision)
	p.AllowedModels = slices.Concat(p.AllowedModels, top.AllowedModels)
}

func (p profile) model() string {
	if strings.EqualFold(p.LastModel, "default") {
		return p.DefaultModel
	}
	return cmp.Or(p.LastModel, p.DefaultModel)
}

// vendor is "moonshot" for a profile that takes a Moonshot key. It is empty for
// one that takes no vendor's key.
func (p profile) vendor() string {
	if vendor, ok := strings.CutSuffix(p.AuthSource, "_api_key"); ok {
		return vendor
	}
	return ""
}

// hasVendorAddress reports whether an empty base URL leads to the key's own vendor.
func (p profile) hasVendorAddress() bool {
	vendor := strings.ToLower(cmp.Or(p.vendor(), p.Provider))
	return vendor == "anthropic" && p.APIFormat == AnthropicFormat || vendor == "openai" && p.APIFormat != AnthropicFormat
}

// slot names the profile's own entry in credentials.json.
func (p namedProfile) slot() string { return "profile:" + cmp.Or(p.CredentialSlot, p.name) }

var claudeAliases = map[string]string{
	"sonnet": anthropicModel, "opusplan": anthropicModel, "opus": "claude-opus-5-6", "best": "claude-opus-5-6", "haiku": "claude-haiku-5-5",
}

// expandAlias spells out "sonnet" or "opus[1m]".
func expandAlias(name string) string {
	alias := strings.TrimSuffix(strings.ToLower(name), "[1m]")
	if full, ok := claudeAliases[alias]; ok {
		return full + name[len(alias):]
	}
	return name
}

func (s *Settings) find(name string) *namedProfile {
	for i := range s.profiles {
		if strings.EqualFold(s.profiles[i].name, name) {
			return &s.profiles[i]
		}
	}
	return nil
}

func (s *Settings) overlay(name string, top profile) {
	if s.find(name) == nil {
		s.profiles = append(s.profiles, namedProfile{name: name})
	}
	p := s.find(name)
	if isRetired(p.name, top.DefaultModel) && slices.Contains([]string{"", string(p.BaseURL), OtherRegion(string(p.BaseURL))}, string(top.BaseURL)) {
		top.DefaultModel = ""
	}
	p.overlay(top)
}

// gatherProfiles lays the flat keys, then the saved profiles, over the built-in ones.
func (s *Settings) gatherProfiles(file *jsonfile.File) {
	w := s.written
	s.profiles, s.active = slices.Clone(builtIns), w.ActiveProfile
	flat := profile{Provider: w.Provider, APIFormat: w.APIFormat, LastModel: w.Model, BaseURL: w.BaseURL}
	// Beside a whole saved profile, the flat keys are only a copy of it.
	mirror := s.active != "" && file.Has("profiles", s.active, "api_format")
	if !mirror && (w.Provider+w.APIFormat+w.Model != "" || w.BaseURL != "" || file.Has("api_key")) {
		s.flatOwner = s.active
		if active := s.find(s.active); s.active == "" || active != nil && w.Provider != "" && !strings.EqualFold(active.Provider, w.Provider) {
			s.flatOwner = profileForFlatKeys(w)
		}
		s.active = cmp.Or(s.active, s.flatOwner)
		s.overlay(s.flatOwner, flat)
	}
	for _, name := range slices.Sorted(maps.Keys(w.Profiles)) {
		s.overlay(name, w.Profiles[name])
	}
	active := s.find(s.active)
	switch {
	case active == nil && s.active != "":
		s.warn(file.Errorf(jsonfile.Key{"active_profile"}, "%v", s.unknownProfile(s.active)))
	case active == nil || !mirror:
	case (w.Provider != "" || w.BaseURL != "") && (w.BaseURL != active.BaseURL || !strings.EqualFold(cmp.Or(w.Provider, active.Provider), active.Provider)):
		// The copy is of a profile that was active before, and so is its key.
	default:
		s.flatOwner = s.active
		// The copy of an alias is whichever model it stood for when the file was written.
		isAlias := expandAlias(active.model()) != active.model() && strings.HasPrefix(w.Model, "claude")
		if w.Model != "" && w.Model != active.model() && !isAlias && !isRetired(active.name, w.Model) {
			s.warn(file.Errorf(jsonfile.Key{"model"}, "the active profile's model is used instead; set profiles.%s.last_model", active.name))
		}
	}
}

// profileForFlatKeys names the built-in profile that the flat keys describe.
func profileForFlatKeys(w settingsJSON) string {
	for _, p := range builtIns {
		if strings.EqualFold(p.Provider, w.Provider) || w.Provider == "" && w.BaseURL != "" && p.BaseURL == w.BaseURL {
			return p.name
		}
	}
	switch {
	case w.APIFormat == "copilot":
		return "copilot"
	case w.APIFormat == "anthropic":
		return anthropicProfile
	case w.APIFormat == "" && (w.APIKey != "" || w.BaseURL != "" || strings.HasPrefix(w.Model, "claude")):
		// Such files took Anthropic for granted, and their key must not go elsewhere.
		return anthropicProfile
	}
	return openAIProfile
}
