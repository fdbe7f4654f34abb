package settings_test

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/catalogue"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
)

func TestTheWindowComesFromTheProfileAndBoundsTheReply(t *testing.T) {
	s := load(t, folder(t, `{"active_profile": "tiny", "context_window_tokens": 8000, "effort": "MAX", "fallback_profiles": "nobody, ollama",
		"profiles": {"tiny": {"base_url": "http://localhost:1", "default_model": "m", "context_window_tokens": 8000, "vision": false}}}`, ""))
	e, err := s.Endpoint("")
	if err != nil || e.Window != 8000 || e.MaxTokens != 2000 || !e.Blind || e.Effort != "xhigh" {
		t.Errorf("got %+v, %v", e, err)
	}
	if fallbacks := s.Fallbacks(); len(fallbacks) != 1 || fallbacks[0].Window != 32_768 {
		t.Errorf("the fallbacks are %+v", fallbacks)
	}
	if warnings := s.Warnings(); len(warnings) != 1 {
		t.Errorf("want one warning, of the unknown fallback: %q", warnings)
	}
}

func TestCost(t *testing.T) {
	s := load(t, folder(t, `{"prices": {"mine": {"input": 2, "cached": 0.5, "output": 10}, "groq:mine": {"input": 1, "output": 1}}}`, ""))
	used := model.Usage{Input: 3_000_000, Cached: 1_000_000, CacheWritten: 1_000_000, Output: 100_000}
	for _, tc := range []struct {
		profile, model string
		want           float64
		known          bool
	}{{"qwen", "Mine", 5.5, true}, {"groq", "mine", 3.1, true}, {"qwen", "unheard-of", 0, false}, {"codex", "gpt-5.4", 0, true}} {
		if got, known := s.Cost(model.Spend{Profile: tc.profile, Model: tc.model, Usage: used}); math.Abs(got-tc.want) > 1e-9 || known != tc.known {
			t.Errorf("%+v: got %v, %v", tc, got, known)
		}
	}
}

func TestAClosedModelIsPaidForBehindALocalProxy(t *testing.T) {
	s := load(t, folder(t, `{"profiles": {"proxy": {"base_url": "http://127.0.0.1:4000", "default_model": "x"}}}`, ""))
	for _, tc := range []struct {
		profile, model string
		want           float64
		known          bool
	}{
		{"proxy", "gpt-5.4", 2.5, true},
		{"proxy", "anthropic/claude-sonnet-4.6", 3, true},
		{"proxy", "gemini-2.5-flash", 0.3, true},
		{"proxy", "claude-opus-5-9", 0, false},
		{"proxy", "gpt-oss-120b", 0, true},
		{"proxy", "kimi-k2.5", 0, true},
		{"proxy", "my-model", 0, true},
		{"ollama", "gpt-4o", 0, true},
	} {
		e, err := s.Named(tc.profile, tc.model)
		got, known := s.Cost(e.Info().Spend("turn", model.Usage{Input: 1_000_000}))
		if err != nil || math.Abs(got-tc.want) > 1e-9 || known != tc.known {
			t.Errorf("%+v: got %v, %v, %v", tc, got, known, err)
		}
	}
}

// Where the catalogue's source lacks a service, some other service must still list the model.
func TestEveryBuiltInDefaultIsStillListed(t *testing.T) {
	s := load(t, folder(t, "{}", ""))
	endpoints := s.Choices()
	for _, alias := range []string{"sonnet", "opus", "haiku"} {
		endpoints = append(endpoints, s.WithModel(endpoints[1], alias))
	}
	for _, e := range endpoints {
		_, priced := s.Cost(e.Info().Spend("turn", model.Usage{}))
		if e.Profile != "ollama" && (!catalogue.Lists(e.Service(), e.Model) || e.Service() != "" && !priced) {
			t.Errorf("%s: %s is not listed, or has no price", e.Profile, e.Model)
		}
	}
}

func TestOnlyARetiredDefaultOfThePythonVersionIsReplaced(t *testing.T) {
	s := load(t, folder(t, `{"profiles": {"nvidia": {"default_model": "openai/gpt-oss-120b"}, "copilot": {"last_model": "gpt-5.4"},
		"openai-compatible": {"default_model": "gpt-5.4"}}}`, ""))
	for profile, kept := range map[string]bool{"nvidia": false, "copilot": true, "openai-compatible": true} {
		i := slices.IndexFunc(s.Profiles(), func(p settings.Profile) bool { return p.Name == profile })
		if got := s.Profiles()[i].Model; strings.Contains(got, "gpt-") != kept {
			t.Errorf("%s has the model %s", profile, got)
		}
	}
}

func TestALocalModelIsWaitedForLonger(t *testing.T) {
	for written, want := range map[string]time.Duration{`{}`: 10 * time.Minute, `{"timeout": 30.0}`: 10 * time.Minute, `{"timeout": 5}`: 5 * time.Second} {
		s := load(t, folder(t, written, ""))
		if e, err := s.Named("ollama", ""); err != nil || e.Timeout != want || s.Choices()[0].Timeout > 30*time.Second {
			t.Errorf("%s: got %v, %v", written, e.Timeout, err)
		}
	}
}
