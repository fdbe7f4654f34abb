package settings_test

import (
	"strings"
	"testing"
)

const lab = `"lab": {"provider": "openai", "api_format": "openai", "auth_source": "openai_api_key",
	"default_model": "small", "base_url": "https://lab.example", "credential_slot": "lab"}`

type situation struct{ name, env, settings, credentials, profile, want string }

// outcome is "profile url model key", or the error.
func (s situation) outcome(t *testing.T) string {
	t.Helper()
	for pair := range strings.FieldsSeq(s.env) {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
	e, err := load(t, folder(t, s.settings, s.credentials)).Endpoint(s.profile)
	if err != nil {
		return err.Error()
	}
	return strings.Join(strings.Fields(e.Profile+" "+e.BaseURL+" "+e.Model+" "+e.APIKey), " ")
}

func TestWhichProfileAndKeyAreUsed(t *testing.T) {
	for _, tc := range []situation{
		{name: "the one with a key", env: "DASHSCOPE_API_KEY=q", want: "qwen https://dashscope.aliyuncs.com/compatible-mode/v1 qwen-plus q"},
		{
			name: "a usable one beats the active one", env: "OPENAI_API_KEY=o",
			settings: `{"active_profile": "claude-api"}`, want: "openai-compatible gpt-6.2-sol o",
		},
		{name: "an alias", env: "ANTHROPIC_API_KEY=a ANTHROPIC_MODEL=Opus[1m]", want: "claude-api claude-opus-5-6[1m] a"},
		{
			name: "variables beat the built-in order", env: "OPENAI_API_KEY=o ANTHROPIC_API_KEY=a ANTHROPIC_BASE_URL=https://b ANTHROPIC_MODEL=m",
			credentials: `{"anthropic": {"api_key": "own"}}`, want: "claude-api https://b m a",
		},
		{
			name: "flags beat the active profile", env: "OPENHARNESS_API_FORMAT=anthropic OPENHARNESS_BASE_URL=https://b OPENHARNESS_API_KEY=k OPENHARNESS_MODEL=m",
			settings: `{"active_profile": "lab", "profiles": {` + lab + `}}`, credentials: `{"profile:lab": {"api_key": "own"}}`, want: "claude-api https://b m k",
		},
		{name: "a token is a login", env: "COPILOT_GITHUB_TOKEN=g", want: "copilot gpt-6.1-terra g"},
		{name: "a key beats a login", env: "COPILOT_GITHUB_TOKEN=g GROQ_API_KEY=k", want: "groq https://api.groq.com/openai/v1 openai/gpt-oss-120b k"},
		{name: "Ollama by name", profile: "ollama", want: "ollama http://localhost:11434/v1 qwen3"},
		{name: "loopback needs no key", env: "OPENAI_BASE_URL=http://127.0.0.1:1/ OPENAI_MODEL=m", want: "openai-compatible http://127.0.0.1:1/v1 m"},
		{
			name: "the slot beats the variable", env: "OPENAI_API_KEY=o OPENAI_MODEL=m OPENAI_BASE_URL=http://other",
			settings: `{"active_profile": "Lab", "profiles": {` + lab + `}}`, credentials: `{"profile:lab": {"api_key": "own"}}`,
			want: "lab https://lab.example/v1 small own",
		},
		{
			name: "another vendor's variables stay out", env: "OPENAI_API_KEY=o OPENAI_MODEL=m OPENHARNESS_PROFILE=moonshot",
			credentials: `{"moonshot": {"api_key": "own"}}`, want: "moonshot https://api.moonshot.cn/v1 kimi-k3.1-pro own",
		},
		{
			name: "a saved default that is retired gives way", env: "MOONSHOT_API_KEY=k",
			settings: `{"profiles": {"moonshot": {"default_model": "kimi-k2.5", "base_url": "https://api.moonshot.cn/v1"}}}`, want: "moonshot https://api.moonshot.cn/v1 kimi-k3.1-pro k",
		},
		{
			name: "but not at another address", env: "MOONSHOT_API_KEY=k",
			settings: `{"profiles": {"moonshot": {"default_model": "kimi-k2.5", "base_url": "https://b/v1"}}}`, want: "moonshot https://b/v1 kimi-k2.5 k",
		},
		{
			name: "nor if it was chosen", env: "MOONSHOT_API_KEY=k",
			settings: `{"profiles": {"moonshot": {"last_model": "kimi-k2.5"}}}`, want: "moonshot https://api.moonshot.cn/v1 kimi-k2.5 k",
		},
		{
			name: "overrides", env: "OPENHARNESS_API_KEY=o OPENHARNESS_MODEL=m OPENHARNESS_BASE_URL=https://b/api", profile: "lab",
			settings: `{"profiles": {` + lab + `}}`, want: "lab https://b/api m o",
		},
		{
			name: "flat keys alone", settings: `{"api_format": "openai_compat", "base_url": "https://b/v1/", "model": "m", "api_key": "flat"}`,
			want: "openai-compatible https://b/v1 m flat",
		},
		{
			name: "a fault in another profile", env: "OPENAI_API_KEY=o", settings: `{"profiles": {"x": {"base_url": "${UNSET}"}}}`,
			credentials: `{"moonshot": {"api_key": "${UNSET}"}}`, want: "openai-compatible gpt-6.2-sol o",
		},
	} {
		t.Run(tc.name, func(t *testing.T) {
			if got := tc.outcome(t); got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}

func TestWhatCannotBeUsedGetsOneSentenceWithTheFix(t *testing.T) {
	for _, tc := range []situation{
		{name: "nothing set up", settings: `{"active_profile": "claude-api"}`, want: "No model is set up: run `ohmo config`"},
		{name: "an unknown format", env: "OPENAI_API_KEY=o OPENHARNESS_API_FORMAT=grpc", want: "not an API format"},
		{name: "a key with no vendor", env: "OPENHARNESS_API_KEY=k", want: "add --api-format"},
		{name: "OpenAI's key stays out of another service's profile", env: "OPENAI_API_KEY=o", profile: "lab", settings: `{"profiles": {` + lab + `}}`, want: "has no API key"},
		{name: "a stored key does not follow a variable", env: "ANTHROPIC_BASE_URL=https://b", credentials: `{"anthropic": {"api_key": "own"}}`, want: "another address"},
		{name: "nor does a login", env: "OPENHARNESS_BASE_URL=https://b", profile: "codex", want: "another address"},
		{name: "misspelt", profile: "monshot", want: `did you mean "moonshot"?`},
		{name: "no key", env: "OPENAI_API_KEY=o", profile: "moonshot", want: "set MOONSHOT_API_KEY"},
		{
			name: "a slip in the active profile", env: "OPENAI_API_KEY=o", settings: `{"active_profile": "lab", "profiles": {` + lab + `}}`,
			credentials: `{"profile:lab": {"api_key": "${UNSET}"}}`, want: "credentials.json:1: profile:lab.api_key: the environment variable UNSET",
		},
		{name: "Anthropic's key is not sent to OpenAI", env: "ANTHROPIC_API_KEY=a OPENHARNESS_API_FORMAT=openai", profile: "claude-api", want: "names no address"},
		{name: "nor is an old flat key", settings: `{"api_key": "flat"}`, profile: "openai-compatible", want: "has no API key"},
		{name: "an unchosen key does not follow an override", env: "MOONSHOT_API_KEY=m OPENHARNESS_BASE_URL=https://b", want: "No model is set up"},
		{
			name: "a flat key does not follow a change of profile", want: "has no API key",
			settings: `{"api_key": "flat", "provider": "openai", "active_profile": "qwen", "profiles": {"qwen": {"api_format": "openai"}}}`,
		},
	} {
		t.Run(tc.name, func(t *testing.T) {
			if got := tc.outcome(t); !strings.Contains(got, tc.want) || strings.Contains(got, "\n") || !strings.HasSuffix(got, ".") {
				t.Errorf("got %q, want %q in it", got, tc.want)
			}
		})
	}
}
