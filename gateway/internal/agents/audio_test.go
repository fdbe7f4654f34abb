package agents_test

import (
	"os"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/gateway/internal/agents"
	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
)

func TestWhoseKeyVoiceBorrows(t *testing.T) {
	const elsewhere = "https://llm.example.com/v1"
	for name, c := range map[string]struct {
		profile, openAIURL string
		written            config.Service
		// want is the address, the key and the model that speaks.
		want [3]string
	}{
		"OpenAI's":                          {profile: "openai-compatible", want: [3]string{"", "sk-openai", "gpt-audio-1.5"}},
		"beside another vendor":             {profile: "claude-api", want: [3]string{"", "sk-openai", "gpt-audio-1.5"}},
		"not beside a local model":          {profile: "ollama"},
		"that of the chat's own service":    {profile: "openai-compatible", openAIURL: elsewhere, want: [3]string{elsewhere, "sk-openai", "tts-1"}},
		"not that of a service not in use":  {profile: "claude-api", openAIURL: elsewhere},
		"none for an address that is given": {profile: "openai-compatible", written: config.Service{BaseURL: elsewhere}, want: [3]string{elsewhere, "", "tts-1"}},
	} {
		t.Run(name, func(t *testing.T) {
			scrubEnvironment(t)
			t.Setenv("OPENAI_API_KEY", "sk-openai")
			t.Setenv("ANTHROPIC_API_KEY", "sk-anthropic")
			t.Setenv("OPENAI_BASE_URL", c.openAIURL)
			loaded, err := settings.Store{Dir: t.TempDir()}.Load()
			if err != nil {
				t.Fatal(err)
			}
			chat, err := loaded.Endpoint(c.profile)
			if err != nil {
				t.Fatal(err)
			}
			var got [3]string
			if s := agents.AudioFor(&config.Config{Speech: config.Speech{Service: c.written}}, loaded, chat).Speaker; s != nil {
				got = [3]string{s.BaseURL, s.APIKey, s.ModelName()}
			}
			if got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func scrubEnvironment(t *testing.T) {
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); name != "" {
			t.Setenv(name, "")
		}
	}
	t.Setenv("HOME", t.TempDir())
}
