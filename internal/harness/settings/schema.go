package settings

import (
	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/internal/jsonfile"
)

// settingsJSON is settings.json as it is written.
type settingsJSON struct {
	ActiveProfile    string             `json:"active_profile"`
	Profiles         map[string]profile `json:"profiles"`
	MaxTokens        int                `json:"max_tokens" env:"OPENHARNESS_MAX_TOKENS"`
	MaxTurns         int                `json:"max_turns" env:"OPENHARNESS_MAX_TURNS"`
	Timeout          float64            `json:"timeout" env:"OPENHARNESS_TIMEOUT"`
	SystemPrompt     string             `json:"system_prompt"`
	Effort           string             `json:"effort" env:"OPENHARNESS_EFFORT" oneof:"low,medium,high,xhigh,max"`
	FallbackProfiles []string           `json:"fallback_profiles" split:"comma"`
	Prices           map[string]price   `json:"prices"`
	Window           int                `json:"context_window_tokens"`
	CompactAt        int                `json:"auto_compact_threshold_tokens"`
	Vision           struct {
		Model   string       `json:"model" env:"OPENHARNESS_VISION_MODEL"`
		APIKey  string       `json:"api_key" env:"OPENHARNESS_VISION_API_KEY"`
		BaseURL jsonfile.URL `json:"base_url" env:"OPENHARNESS_VISION_BASE_URL"`
	} `json:"vision"`
	ImageGeneration struct {
		Provider     string       `json:"provider" env:"OPENHARNESS_IMAGE_GENERATION_PROVIDER" oneof:"auto,openai,codex"`
		Model        string       `json:"model" env:"OPENHARNESS_IMAGE_GENERATION_MODEL"`
		APIKey       string       `json:"api_key" env:"OPENHARNESS_IMAGE_GENERATION_API_KEY"`
		BaseURL      jsonfile.URL `json:"base_url" env:"OPENHARNESS_IMAGE_GENERATION_BASE_URL"`
		CodexModel   string       `json:"codex_model" env:"OPENHARNESS_IMAGE_GENERATION_CODEX_MODEL"`
		CodexBaseURL jsonfile.URL `json:"codex_base_url" env:"OPENHARNESS_IMAGE_GENERATION_CODEX_BASE_URL"`
	} `json:"image_generation"`
	Permission struct {
		Mode           permission.Mode       `json:"mode" oneof:"default,plan,full_auto"`
		AllowedTools   []string              `json:"allowed_tools" split:"comma"`
		DeniedTools    []string              `json:"denied_tools" split:"comma"`
		PathRules      []permission.PathRule `json:"path_rules"`
		DeniedCommands []string              `json:"denied_commands"`
	} `json:"permission"`
	PathRules []permission.PathRule `json:"path_rules"`
	Sandbox   sandboxJSON           `json:"sandbox"`

	Web             webJSON                   `json:"web"`
	LanguageServers map[string]LanguageServer `json:"lsp_servers"`
	MCPServers      map[string]MCPServer      `json:"mcp_servers"`

	// Hooks are read apart, since ${NAME} in a command is for its shell.
	Hooks               struct{}        `json:"hooks" open:"true"`
	EnabledPlugins      map[string]bool `json:"enabled_plugins"`
	TrustedProjects     []string        `json:"trusted_projects"`
	AllowProjectPlugins bool            `json:"allow_project_plugins"`
	AllowProjectSkills  *bool           `json:"allow_project_skills"`
	ProjectSkillDirs    []string        `json:"project_skill_dirs" split:"comma"`

	// The flat keys are older than profiles.
	APIKey    string       `json:"api_key"`
	Model     string       `json:"model"`
	BaseURL   jsonfile.URL `json:"base_url"`
	APIFormat string       `json:"api_format" oneof:"openai,openai_compat,responses,anthropic,copilot"`
	Provider  string       `json:"provider"`

	Memory  memoryJSON `json:"memory"`
	Theme   string     `json:"theme"`
	VimMode bool       `json:"vim_mode"`
	Verbose bool       `json:"verbose"`

	OutputStyle jsonfile.Idle `json:"output_style"`
	VoiceMode   jsonfile.Idle `json:"voice_mode"`
	FastMode    jsonfile.Idle `json:"fast_mode"`
	Passes      jsonfile.Idle `json:"passes"`
}

type profile struct {
	Label          string         `json:"label"`
	Provider       string         `json:"provider"`
	APIFormat      string         `json:"api_format" oneof:"openai,openai_compat,responses,anthropic,copilot"`
	AuthSource     string         `json:"auth_source"`
	DefaultModel   string         `json:"default_model"`
	LastModel      string         `json:"last_model"`
	BaseURL        jsonfile.URL   `json:"base_url"`
	CredentialSlot string         `json:"credential_slot"`
	Proxy          jsonfile.Proxy `json:"proxy"`
	AllowedModels  []string       `json:"allowed_models" split:"comma"`
	Window         int            `json:"context_window_tokens"`
	CompactAt      int            `json:"auto_compact_threshold_tokens"`
	Vision         *bool          `json:"vision"`
}

// price is in US dollars for a million tokens. The cache's prices default to Input.
type price struct {
	Input        float64  `json:"input"`
	Output       float64  `json:"output"`
	Cached       *float64 `json:"cached"`
	CacheWritten *float64 `json:"cache_written"`
}

// credentialsJSON is credentials.json. An entry's name is a provider's, or
// "profile:" and a slot.
type credentialsJSON map[string]struct {
	APIKey          string        `json:"api_key"`
	ExternalBinding jsonfile.Idle `json:"external_binding"`
}
