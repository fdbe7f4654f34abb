package settings

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/harness/model"
	"github.com/ohmo-dev/ohmo/internal/harness/llm/catalogue"
	"github.com/ohmo-dev/ohmo/internal/network/httpclient"
)

const (
	// A model that is not in the catalogue gets one of these windows.
	assumedWindow      = 128_000
	assumedLocalWindow = 32_768
	defaultMaxTokens   = 16_384

	defaultTimeout = 30 * time.Second
	// localTimeout leaves time to load a model and to read a long prompt on a processor.
	localTimeout = 10 * time.Minute
)

// describe fills in what e's model can take.
func (s *Settings) describe(e *Endpoint, p profile) {
	if e.Format == AnthropicFormat {
		e.Model = expandAlias(e.Model)
	}
	facts, assumed := catalogue.Lookup(e.Service(), e.Model), assumedWindow
	if e.Profile == ollamaProfile {
		facts.Window, assumed = 0, assumedLocalWindow
	}
	flatWindow, flatCompactAt := s.written.Window, s.written.CompactAt
	if active := s.find(s.active); active != nil && active.name != e.Profile && active.Window == flatWindow && active.CompactAt == flatCompactAt {
		flatWindow, flatCompactAt = 0, 0 // They only mirror the active profile.
	}
	chosen := cmp.Or(numberIn("OPENHARNESS_CONTEXT_WINDOW_TOKENS"), p.Window, flatWindow)
	e.Window, e.WindowSet = cmp.Or(chosen, facts.Window, assumed), chosen > 0
	e.CompactAt = cmp.Or(numberIn("OPENHARNESS_AUTO_COMPACT_THRESHOLD_TOKENS"), p.CompactAt, flatCompactAt)
	e.MaxTokens = min(cmp.Or(s.written.MaxTokens, defaultMaxTokens), cmp.Or(facts.MaxOutput, e.Window), e.Window/4)
	e.EmptyReasoning = slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(env("OPENHARNESS_REQUIRE_EMPTY_REASONING_CONTENT")))
	if e.Blind = facts.Blind; p.Vision != nil {
		e.Blind = !*p.Vision
	}
}

// Models lists the models that a profile names.
func (s *Settings) Models(profile string) []string {
	p := s.find(profile)
	if p == nil {
		return nil
	}
	names := slices.Concat([]string{p.DefaultModel, p.model()}, p.AllowedModels)
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

// Fallbacks returns the usable ones of fallback_profiles.
func (s *Settings) Fallbacks() []Endpoint {
	var usable []Endpoint
	for _, name := range s.written.FallbackProfiles {
		if e, err := s.Named(name, ""); err == nil {
			usable = append(usable, e)
		}
	}
	return usable
}

// Cost returns what a call cost in US dollars. A subscription's calls, and those
// of a local model, cost nothing more.
func (s *Settings) Cost(spend model.Spend) (dollars float64, known bool) {
	p, service := s.find(spend.Profile), catalogue.Service("")
	if p != nil {
		service = catalogue.ServiceAt(string(p.BaseURL))
	}
	rate := catalogue.Lookup(service, spend.Model).Price
	if spend.Free || p != nil && (p.login() != "" || p.name == ollamaProfile) {
		rate = &catalogue.Price{}
	}
	for _, wanted := range []string{spend.Model, spend.Profile + ":" + spend.Model} {
		for name, own := range s.written.Prices {
			if strings.EqualFold(name, wanted) {
				rate = &catalogue.Price{Input: own.Input, Output: own.Output, Cached: *cmp.Or(own.Cached, &own.Input), CacheWritten: *cmp.Or(own.CacheWritten, &own.Input)}
			}
		}
	}
	u := spend.Usage
	if spend.Fee > 0 && u == (model.Usage{}) {
		return spend.Fee, true
	} else if rate == nil {
		return 0, false
	}
	fresh := max(0, u.Input-u.Cached-u.CacheWritten)
	return spend.Fee + (float64(fresh)*rate.Input+float64(u.Cached)*rate.Cached+float64(u.CacheWritten)*rate.CacheWritten+float64(u.Output)*rate.Output)/1e6, true
}

// Vision returns the model that describes pictures, if one is set.
func (s *Settings) Vision() (Endpoint, bool) {
	v := s.written.Vision
	e := s.service("vision", v.Model, v.APIKey, string(v.BaseURL))
	return e, v.Model != ""
}

// ImageGeneration returns the services that can make pictures, the preferred first.
func (s *Settings) ImageGeneration() (services []Endpoint) {
	g := s.written.ImageGeneration
	openAI := s.service("image_generation", cmp.Or(g.Model, "gpt-image-2"), g.APIKey, string(g.BaseURL))
	if g.Provider != "codex" && (openAI.Ready() || httpclient.IsLoopback(openAI.BaseURL)) {
		services = append(services, openAI)
	}
	if isRetired("codex", g.CodexModel) {
		g.CodexModel = ""
	}
	codex, err := s.Named("codex", g.CodexModel)
	if codex.BaseURL = cmp.Or(string(g.CodexBaseURL), codex.BaseURL); g.Provider != "openai" && err == nil && codex.Ready() {
		services = append(services, codex)
	}
	return services
}

// service is an OpenAI-compatible endpoint beside the profiles. With no address
// or key of its own, it borrows OpenAI's key, if that is for OpenAI itself.
func (s *Settings) service(name, modelName, key, baseURL string) Endpoint {
	e := Endpoint{
		Profile: name, Format: ChatFormat, BaseURL: baseURL, Model: modelName, APIKey: key, KeySource: name + ".api_key",
		MaxTokens: defaultMaxTokens, Timeout: 5 * time.Minute,
	}
	if own, err := s.Named(openAIProfile, ""); key == "" && err == nil && own.BaseURL == baseURL {
		e.APIKey, e.KeySource, e.Proxy = own.APIKey, own.KeySource, own.Proxy
	}
	return e
}

// OpenAI returns the OpenAI-compatible profile for uses beside chat, or false if it has no key or is
// not to be lent. Its own vendor is not lent to someone whose model is local, and another
// address is lent only to someone who chats with it.
func (s *Settings) OpenAI(chat Endpoint) (Endpoint, bool) {
	if chat.Profile == openAIProfile && chat.Format != AnthropicFormat || chat.IsOpenAI() {
		return chat, chat.APIKey != ""
	}
	own, err := s.Named(openAIProfile, "")
	return own, err == nil && own.APIKey != "" && own.IsOpenAI() && !httpclient.IsLocal(chat.BaseURL)
}
