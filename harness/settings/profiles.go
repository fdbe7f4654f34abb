package settings

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/jsonfile"
)

const (
	openAIFormat  = "openai"
	openAIProfile = "openai-compatible"
	openAIAuth    = "openai_api_key"
	openAIModel   = "gpt-5.4"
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
	builtIn(openAIProfile, "OpenAI", "openai", openAIFormat, openAIAuth, openAIModel, ""),
	builtIn("claude-api", "Anthropic", "anthropic", "anthropic", "anthropic_api_key", "claude-sonnet-4-6", ""),
	builtIn("claude-subscription", "Claude subscription", "anthropic_claude", "anthropic", "claude_subscription", "claude-sonnet-4-6", ""),
	builtIn("codex", "Codex subscription", "openai_codex", openAIFormat, "codex_subscription", openAIModel, ""),
	builtIn("copilot", "GitHub Copilot", "copilot", "copilot", "copilot_oauth", openAIModel, ""),
	builtIn("moonshot", "Moonshot", "moonshot", openAIFormat, "moonshot_api_key", "kimi-k2.5", "https://api.moonshot.cn/v1"),
	builtIn("gemini", "Gemini", "gemini", openAIFormat, "gemini_api_key", "gemini-2.5-flash", "https://generativelanguage.googleapis.com/v1beta/openai"),
	builtIn("minimax", "MiniMax", "minimax", openAIFormat, "minimax_api_key", "MiniMax-M2.7", "https://api.minimax.io/v1"),
	builtIn("nvidia", "NVIDIA", "nvidia", openAIFormat, "nvidia_api_key", "openai/gpt-oss-120b", "https://integrate.api.nvidia.com/v1"),
	builtIn("qwen", "Qwen", "dashscope", openAIFormat, "dashscope_api_key", "qwen-plus", "https://dashscope.aliyuncs.com/compatible-mode/v1"),
	builtIn("modelscope", "ModelScope", "modelscope", openAIFormat, "modelscope_api_key", "deepseek-ai/DeepSeek-V4-Flash", "https://api-inference.modelscope.cn/v1"),
}

func (p *profile) overlay(top profile) {
	p.Label = cmp.Or(top.Label, p.Label)
	p.Provider = cmp.Or(top.Provider, p.Provider)
	p.APIFormat = strings.TrimSuffix(cmp.Or(top.APIFormat, p.APIFormat, openAIFormat), "_compat")
	p.AuthSource = strings.ToLower(cmp.Or(top.AuthSource, p.AuthSource))
	p.DefaultModel = cmp.Or(top.DefaultModel, p.DefaultModel)
	p.LastModel = cmp.Or(top.LastModel, p.LastModel)
	p.BaseURL = cmp.Or(top.BaseURL, p.BaseURL)
	p.CredentialSlot = cmp.Or(top.CredentialSlot, p.CredentialSlot)
	p.Proxy = cmp.Or(top.Proxy, p.Proxy)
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

func (p profile) isOpenAI() bool { return strings.EqualFold(cmp.Or(p.vendor(), p.Provider), "openai") }

// slot names the profile's own entry in credentials.json.
func (p namedProfile) slot() string { return "profile:" + cmp.Or(p.CredentialSlot, p.name) }

func (p profile) needsLogin() bool {
	return strings.HasSuffix(p.AuthSource, "_subscription") || strings.HasSuffix(p.AuthSource, "_oauth")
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
	s.find(name).overlay(top)
}

// gatherProfiles lays the flat keys, then the saved profiles, over the built-in ones.
func (s *Settings) gatherProfiles(file *jsonfile.File) {
	w := s.written
	s.profiles, s.active = slices.Clone(builtIns), w.ActiveProfile
	flat := profile{Provider: w.Provider, APIFormat: w.APIFormat, LastModel: w.Model, BaseURL: w.BaseURL}
	// Beside a whole saved profile, the flat keys are only a copy of it.
	mirror := s.active != "" && file.Has("profiles", s.active, "api_format")
	if !mirror && (flat != profile{} || file.Has("api_key")) {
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
		if active.APIFormat == openAIFormat && w.Model != "" && w.Model != active.model() {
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
		return "claude-api"
	case w.APIFormat == "" && (w.APIKey != "" || w.BaseURL != "" || strings.HasPrefix(w.Model, "claude")):
		// Such files took Anthropic for granted, and their key must not go elsewhere.
		return "claude-api"
	}
	return openAIProfile
}
