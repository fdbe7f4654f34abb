package settings

import (
	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
)

// settingsJSON is settings.json as it is written. The comments on its fields, at any
// depth, become docs/reference/configuration.md.
type settingsJSON struct {
	// The profile to use, if it has a key and nothing else names one.
	ActiveProfile string `json:"active_profile"`
	// A profile of your own, or changes to the built-in one of that name.
	Profiles map[string]profile `json:"profiles"`
	// The longest reply, up to a quarter of the window. Default: 16384.
	MaxTokens int `json:"max_tokens" env:"OPENHARNESS_MAX_TOKENS"`
	// The most model calls for one message. Default: 200.
	MaxTurns int `json:"max_turns" env:"OPENHARNESS_MAX_TURNS"`
	// Seconds to wait for a response to begin. Default: 30, which for a local model stands for 600.
	Timeout float64 `json:"timeout" env:"OPENHARNESS_TIMEOUT"`
	// Replaces the base of the prompt.
	SystemPrompt string `json:"system_prompt"`
	// How hard the model thinks.
	Effort string `json:"effort" env:"OPENHARNESS_EFFORT" oneof:"low,medium,high,xhigh,max"`
	// Take over, in order, when a model is down, out of quota or refuses its key.
	FallbackProfiles []string         `json:"fallback_profiles" split:"comma"`
	Prices           map[string]price `json:"prices"`
	// The model's window, and the size of request from which room is made. Also `OPENHARNESS_` and the key in capitals.
	// Default: by model.
	Window    int `json:"context_window_tokens"`
	CompactAt int `json:"auto_compact_threshold_tokens"`
	Vision    struct {
		// Describes pictures for a model that takes none.
		Model   string       `json:"model" env:"OPENHARNESS_VISION_MODEL"`
		APIKey  string       `json:"api_key" env:"OPENHARNESS_VISION_API_KEY"`
		BaseURL jsonfile.URL `json:"base_url" env:"OPENHARNESS_VISION_BASE_URL"`
	} `json:"vision"`
	ImageGeneration struct {
		// The service that makes pictures. With `auto`, an API key for `openai` comes before the `codex` subscription.
		// Default: `auto`.
		Provider string `json:"provider" env:"OPENHARNESS_IMAGE_GENERATION_PROVIDER" oneof:"auto,openai,codex"`
		// For OpenAI's images API. Default: `gpt-image-2`.
		Model   string       `json:"model" env:"OPENHARNESS_IMAGE_GENERATION_MODEL"`
		APIKey  string       `json:"api_key" env:"OPENHARNESS_IMAGE_GENERATION_API_KEY"`
		BaseURL jsonfile.URL `json:"base_url" env:"OPENHARNESS_IMAGE_GENERATION_BASE_URL"`
		// For the Codex subscription.
		CodexModel   string       `json:"codex_model" env:"OPENHARNESS_IMAGE_GENERATION_CODEX_MODEL"`
		CodexBaseURL jsonfile.URL `json:"codex_base_url" env:"OPENHARNESS_IMAGE_GENERATION_CODEX_BASE_URL"`
	} `json:"image_generation"`
	Permission struct {
		// `default` (changes ask), `plan` (no changes) or `full_auto`. Default: `default`.
		Mode permission.Mode `json:"mode" oneof:"default,plan,full_auto"`
		// Tools that never ask, and tools that never run.
		AllowedTools []string `json:"allowed_tools" split:"comma"`
		DeniedTools  []string `json:"denied_tools" split:"comma"`
		// Closed paths, as `{"pattern": "~/tax/*", "allow": false}`.
		PathRules []permission.PathRule `json:"path_rules"`
		// Patterns such as `git push*`.
		DeniedCommands []string `json:"denied_commands"`
	} `json:"permission"`
	// More of the same.
	PathRules []permission.PathRule `json:"path_rules"`
	// Limits what shell commands can reach.
	Sandbox sandboxJSON `json:"sandbox"`

	// For `web_fetch` and `web_search`.
	Web webJSON `json:"web"`
	// A language server. It comes before the built-in ones, and replaces the one of its name.
	LanguageServers map[string]LanguageServer `json:"lsp_servers"`
	// An MCP server.
	MCPServers map[string]MCPServer `json:"mcp_servers"`

	// The hooks, by event. A `${NAME}` in them is left for their shell.
	Hooks struct{} `json:"hooks" open:"true"`
	// Whether a plugin is on.
	EnabledPlugins map[string]bool `json:"enabled_plugins"`
	// Folders whose own hooks and plugins run.
	TrustedProjects []string `json:"trusted_projects"`
	// Trusts the plugins of every project.
	AllowProjectPlugins bool `json:"allow_project_plugins"`
	// Whether a project's skills load. Default: `true`.
	AllowProjectSkills *bool `json:"allow_project_skills"`
	// Where they are. Default: `.openharness/skills`, `.agents/skills`, `.claude/skills`.
	ProjectSkillDirs []string `json:"project_skill_dirs" split:"comma"`

	// Older than profiles. They describe the active one, unless that is saved with an `api_format` of its own.
	APIKey    string       `json:"api_key"`
	Model     string       `json:"model"`
	BaseURL   jsonfile.URL `json:"base_url"`
	APIFormat string       `json:"api_format" oneof:"openai,openai_compat,responses,anthropic,copilot"`
	Provider  string       `json:"provider"`

	// The project memory of `oh`.
	Memory memoryJSON `json:"memory"`
	// The terminal's colours and keys, as /theme and /vim save them.
	Theme   string `json:"theme"`
	VimMode bool   `json:"vim_mode"`
	// With `oh -p`, show tools' output.
	Verbose bool `json:"verbose"`

	OutputStyle jsonfile.Idle `json:"output_style"`
	VoiceMode   jsonfile.Idle `json:"voice_mode"`
	FastMode    jsonfile.Idle `json:"fast_mode"`
	Passes      jsonfile.Idle `json:"passes"`
}

type profile struct {
	// Free text: a name for people, and the vendor.
	Label    string `json:"label"`
	Provider string `json:"provider"`
	// `openai` (OpenAI itself gets Responses), `responses` or `anthropic`. Default: `openai`.
	APIFormat string `json:"api_format" oneof:"openai,openai_compat,responses,anthropic,copilot"`
	// `lab_api_key` takes the key from `LAB_API_KEY`; `none` sends none.
	AuthSource string `json:"auth_source"`
	// The second beats the first. `sonnet`, `opus` and `haiku` stand for Claude's models.
	DefaultModel string `json:"default_model"`
	LastModel    string `json:"last_model"`
	// For OpenAI's formats, one with no path gets `/v1`. A loopback address needs no key.
	BaseURL jsonfile.URL `json:"base_url"`
	// Its entry in credentials.json. Default: its name.
	CredentialSlot string `json:"credential_slot"`
	// As for a channel.
	Proxy jsonfile.Proxy `json:"proxy"`
	// Further models for /model to list.
	AllowedModels []string `json:"allowed_models" split:"comma"`
	// Beat the top-level keys.
	Window    int `json:"context_window_tokens"`
	CompactAt int `json:"auto_compact_threshold_tokens"`
	// `false` if the model takes no pictures.
	Vision *bool `json:"vision"`
}

type price struct {
	// US dollars for a million tokens. NAME is a model, or `profile:model`, which beats it.
	Input  float64 `json:"input"`
	Output float64 `json:"output"`
	// The same for reading and writing the cache. Default: `input`.
	Cached       *float64 `json:"cached"`
	CacheWritten *float64 `json:"cache_written"`
}

// credentialsJSON is credentials.json. An entry's name is a provider's, or
// "profile:" and a slot.
type credentialsJSON map[string]struct {
	APIKey          string        `json:"api_key"`
	ExternalBinding jsonfile.Idle `json:"external_binding"`
}
