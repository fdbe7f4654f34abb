package settings

import (
	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/internal/jsonfile"
)

// settingsJSON is settings.json as it is written.
type settingsJSON struct {
	ActiveProfile string             `json:"active_profile"`
	Profiles      map[string]profile `json:"profiles"`
	MaxTokens     int                `json:"max_tokens" env:"OPENHARNESS_MAX_TOKENS"`
	MaxTurns      int                `json:"max_turns" env:"OPENHARNESS_MAX_TURNS"`
	Timeout       float64            `json:"timeout" env:"OPENHARNESS_TIMEOUT"`
	SystemPrompt  string             `json:"system_prompt"`
	Permission    struct {
		Mode           permission.Mode       `json:"mode" oneof:"default,plan,full_auto"`
		AllowedTools   []string              `json:"allowed_tools" split:"comma"`
		DeniedTools    []string              `json:"denied_tools" split:"comma"`
		PathRules      []permission.PathRule `json:"path_rules"`
		DeniedCommands []string              `json:"denied_commands"`
	} `json:"permission"`
	PathRules []permission.PathRule `json:"path_rules"`
	Sandbox   struct {
		Enabled bool `json:"enabled" env:"OPENHARNESS_SANDBOX_ENABLED"`
	} `json:"sandbox" open:"true"`

	// The flat keys are older than profiles.
	APIKey    string       `json:"api_key"`
	Model     string       `json:"model"`
	BaseURL   jsonfile.URL `json:"base_url"`
	APIFormat string       `json:"api_format" oneof:"openai,openai_compat,anthropic,copilot"`
	Provider  string       `json:"provider"`

	ContextWindowTokens        jsonfile.Idle `json:"context_window_tokens"`
	AutoCompactThresholdTokens jsonfile.Idle `json:"auto_compact_threshold_tokens"`
	Hooks                      jsonfile.Idle `json:"hooks"`
	Memory                     jsonfile.Idle `json:"memory"`
	EnabledPlugins             jsonfile.Idle `json:"enabled_plugins"`
	AllowProjectPlugins        jsonfile.Idle `json:"allow_project_plugins"`
	AllowProjectSkills         jsonfile.Idle `json:"allow_project_skills"`
	ProjectSkillDirs           jsonfile.Idle `json:"project_skill_dirs"`
	MCPServers                 jsonfile.Idle `json:"mcp_servers"`
	Theme                      jsonfile.Idle `json:"theme"`
	OutputStyle                jsonfile.Idle `json:"output_style"`
	VimMode                    jsonfile.Idle `json:"vim_mode"`
	VoiceMode                  jsonfile.Idle `json:"voice_mode"`
	FastMode                   jsonfile.Idle `json:"fast_mode"`
	Verbose                    jsonfile.Idle `json:"verbose"`
	Effort                     jsonfile.Idle `json:"effort"`
	Passes                     jsonfile.Idle `json:"passes"`
	Vision                     jsonfile.Idle `json:"vision"`
	ImageGeneration            jsonfile.Idle `json:"image_generation"`
}

type profile struct {
	Label          string         `json:"label"`
	Provider       string         `json:"provider"`
	APIFormat      string         `json:"api_format" oneof:"openai,openai_compat,anthropic,copilot"`
	AuthSource     string         `json:"auth_source"`
	DefaultModel   string         `json:"default_model"`
	LastModel      string         `json:"last_model"`
	BaseURL        jsonfile.URL   `json:"base_url"`
	CredentialSlot string         `json:"credential_slot"`
	Proxy          jsonfile.Proxy `json:"proxy"`

	AllowedModels              jsonfile.Idle `json:"allowed_models"`
	ContextWindowTokens        jsonfile.Idle `json:"context_window_tokens"`
	AutoCompactThresholdTokens jsonfile.Idle `json:"auto_compact_threshold_tokens"`
}

// credentialsJSON is credentials.json. An entry's name is a provider's, or
// "profile:" and a slot.
type credentialsJSON map[string]struct {
	APIKey          string        `json:"api_key"`
	ExternalBinding jsonfile.Idle `json:"external_binding"`
}
