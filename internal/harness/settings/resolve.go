package settings

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
	"github.com/ohmo-dev/ohmo/internal/network/httpclient"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
	"github.com/ohmo-dev/ohmo/internal/text/suggest"
)

// Endpoint returns the default endpoint, with the OPENHARNESS_ variables applied.
// Its profile is OPENHARNESS_PROFILE, else one of OPENHARNESS_PROVIDER, else the one
// given, else active_profile if that can be used, else the first whose key or login
// is present. An error is one plain sentence with the fix.
func (s *Settings) Endpoint(profile string) (Endpoint, error) {
	o, err := overridesFromEnv()
	if err != nil {
		return Endpoint{}, err
	}
	profile = strings.TrimSpace(profile)
	if name := cmp.Or(env("OPENHARNESS_PROFILE"), s.profileOf(env("OPENHARNESS_PROVIDER"), cmp.Or(profile, s.active)), profile); name != "" {
		return s.named(name, o)
	}
	return s.choose(o)
}

// profileOf returns a vendor's first profile, or the usual one if that is the vendor's too.
func (s *Settings) profileOf(vendor, usual string) (found string) {
	for _, p := range s.profiles {
		if vendor != "" && strings.EqualFold(p.Provider, vendor) && (found == "" || p.name == usual) {
			found = p.name
		}
	}
	return cmp.Or(found, vendor)
}

// Named returns a profile's endpoint as it is saved, with another model if one is given.
func (s *Settings) Named(profile, model string) (Endpoint, error) {
	return s.named(profile, overrides{model: model})
}

// WithModel returns e for another model of its profile.
func (s *Settings) WithModel(e Endpoint, model string) Endpoint {
	if p := s.find(e.Profile); p != nil && model != "" {
		e.Model = model
		s.describe(&e, p.profile)
	}
	return e
}

// ForSubagent returns e with the model and the effort of a subagent's definition. Those
// often name one of Claude's models, which means nothing to another vendor.
func (s *Settings) ForSubagent(e Endpoint, model, effort string) Endpoint {
	isClaude := slices.ContainsFunc([]string{"claude", "sonnet", "opus", "haiku"}, func(name string) bool { return strings.HasPrefix(model, name) })
	if !isClaude || e.Format == AnthropicFormat {
		e = s.WithModel(e, model)
	}
	if slices.Contains(Efforts(), effort) {
		e.Effort = effort
	}
	return e
}

func (s *Settings) named(name string, o overrides) (Endpoint, error) {
	p := s.find(name)
	if p == nil {
		return Endpoint{}, s.unknownProfile(name)
	}
	return s.usable(*p, o)
}

// overrides beat what the default profile says.
type overrides struct {
	format, model string
	baseURL       jsonfile.URL
	key           credential
}

func overridesFromEnv() (o overrides, err error) {
	o = overrides{format: strings.ToLower(env("OPENHARNESS_API_FORMAT")), model: env("OPENHARNESS_MODEL"), key: fromVariable("OPENHARNESS_API_KEY")}
	return o, urlFromEnv("OPENHARNESS_BASE_URL", &o.baseURL)
}

// profileFromEnv returns the profile that the variables alone describe, if they do.
func (s *Settings) profileFromEnv(o overrides) *namedProfile {
	switch {
	case o.format == CopilotFormat:
		return s.find("copilot")
	case o.format == AnthropicFormat:
		return s.find(anthropicProfile)
	case o.format != "", o.key.key != "" && o.baseURL != "", env("OPENAI_BASE_URL") != "" && env("OPENAI_API_KEY") != "":
		return s.find(openAIProfile)
	case env("ANTHROPIC_BASE_URL") != "" && (env("ANTHROPIC_API_KEY") != "" || httpclient.IsLoopback(env("ANTHROPIC_BASE_URL"))):
		return s.find(anthropicProfile)
	case env("OPENAI_BASE_URL") != "", httpclient.IsLoopback(string(o.baseURL)):
		return s.find(openAIProfile)
	}
	return nil
}

func (s *Settings) choose(o overrides) (Endpoint, error) {
	var reason error
	active, spot := s.find(s.active), s.profileFromEnv(o)
	// Every file of the Python version starts with that profile, chosen or not.
	chosen := active != nil && active.name != anthropicProfile
	if spot != nil && o.format != "" && (!chosen || o.baseURL != "" || active.APIFormat != spot.APIFormat) {
		return s.usable(*spot, o)
	}
	first := []*namedProfile{spot, active}
	if chosen {
		first = []*namedProfile{active, spot}
	}
	for _, p := range first {
		if p == nil {
			continue
		}
		e, err := s.usable(*p, o)
		// A mistake in the chosen profile must not send the conversation to another vendor.
		if err == nil || errors.As(err, new(faultError)) {
			return e, err
		}
		if chosen || p == spot {
			reason = cmp.Or(reason, err)
		}
	}
	if o.key.key != "" {
		return Endpoint{}, lang.Errorf("It is not clear whose API key that is: add --api-format or --profile.")
	}
	var keyless []Endpoint
	for _, p := range s.profiles {
		e, err := s.usable(p, o)
		switch own, _ := s.resolve(p, overrides{}); {
		case err == nil && p.variablePrefix() == "" && e.BaseURL != own.BaseURL:
			// Nobody chose this profile, so its key does not follow OPENHARNESS_BASE_URL.
		case err == nil && p.leadsElsewhere() && e.KeySource == p.keyVariable() && !httpclient.IsLoopback(e.BaseURL):
			// Nor does a vendor's variable go to another service by chance.
		case err == nil && e.Ready():
			return e, nil
		case err == nil && e.Login == "" && p.name != ollamaProfile:
			keyless = append(keyless, e)
		case own.Login == "" && (own.APIKey != "" || errors.As(err, new(faultError))):
			reason = cmp.Or(reason, err)
		}
	}
	if len(keyless) > 0 {
		return keyless[0], nil
	}
	return Endpoint{}, cmp.Or(reason, lang.Errorf("No model is set up: run `ohmo config`, or set OPENAI_API_KEY and restart the gateway."))
}

// usable is resolve, with a reason if the result cannot be used. A missing login
// is left to its provider, which knows how to get one.
func (s *Settings) usable(p namedProfile, o overrides) (Endpoint, error) {
	p.overlay(profile{APIFormat: o.format})
	e, err := s.resolve(p, o)
	switch {
	case err != nil, e.Login != "":
	case !slices.Contains([]Format{ChatFormat, ResponsesFormat, AnthropicFormat}, e.Format):
		err = faultError{lang.Errorf("%q is not an API format: choose openai, responses, anthropic or copilot.", e.Format)}
	case e.APIKey == "" && !httpclient.IsLoopback(e.BaseURL) && p.AuthSource != "none":
		err = lang.Errorf("The profile %q has no API key: run `ohmo config` to enter one.", p.name)
		if p.vendor() != "" && !p.leadsElsewhere() {
			err = lang.Errorf("The profile %q has no API key: run `ohmo config`, or set %s and restart the gateway.", p.name, p.keyVariable())
		}
	case e.BaseURL == "" && !p.hasVendorAddress():
		// With no address, the key would go to the format's vendor.
		err = faultError{lang.Errorf("The profile %q names no address: run `ohmo config set profiles.%s.base_url URL`.", p.name, p.name)}
	case e.Model == "":
		err = faultError{lang.Errorf("The profile %q names no model: run `ohmo config set profiles.%s.default_model MODEL`.", p.name, p.name)}
	}
	if err != nil {
		return Endpoint{}, err
	}
	return e, nil
}

// resolve finds a profile's key, and fills what it leaves open from the vendor's variables.
func (s *Settings) resolve(p namedProfile, o overrides) (Endpoint, error) {
	key, saved := s.key(p), p.BaseURL
	faults := []error{s.settingsReport.ErrAt("profiles", p.name)}
	if prefix := p.variablePrefix(); prefix != "" {
		if p.BaseURL == "" {
			faults = append(faults, urlFromEnv(prefix+"BASE_URL", &p.BaseURL))
		}
		if p.DefaultModel == "" || p.DefaultModel == pythonDefaults[p.name] || p.name == openAIProfile && p.DefaultModel == openAIModel || p.name == anthropicProfile && p.DefaultModel == anthropicModel {
			p.DefaultModel = cmp.Or(env(prefix+"MODEL"), p.DefaultModel)
		}
	}
	p.overlay(profile{BaseURL: o.baseURL, LastModel: o.model})
	if p.BaseURL != saved && saved == "" {
		key = cmp.Or(fromVariable(p.keyVariable()), key)
	}
	key = cmp.Or(o.key, key)
	e := Endpoint{
		Profile: p.name, Format: p.APIFormat, BaseURL: string(p.BaseURL), Model: p.model(), Proxy: string(p.Proxy),
		APIKey: key.key, KeySource: key.source, Login: p.login(), Effort: strings.Replace(s.written.Effort, "max", "xhigh", 1),
		Timeout: cmp.Or(time.Duration(s.written.Timeout*float64(time.Second)), defaultTimeout),
	}
	// The Python version wrote the default into every file, so it counts as no choice.
	if e.Timeout == defaultTimeout && e.MayBeSelfHosted() {
		e.Timeout = localTimeout
	}
	if e.Login != "" {
		e.LoginFile = s.LoginFile(e.Login)
	}
	if u, err := url.Parse(e.BaseURL); err == nil && u.Host != "" && u.Path == "" && e.Login == "" && e.Format != AnthropicFormat {
		e.BaseURL = u.JoinPath("v1").String()
	}
	s.describe(&e, p.profile)
	if fault := cmp.Or(append(faults, key.err)...); fault != nil {
		first, _, _ := strings.Cut(fault.Error(), "\n")
		return e, faultError{lang.Errorf("The profile %q needs a correction: %s", p.name, sentence(first))}
	}
	if p.BaseURL != saved && (key.stored() || e.Login != "") && !httpclient.IsLoopback(e.BaseURL) {
		return e, faultError{lang.Errorf(
			"A variable or flag sends the profile %q to another address than its stored key or login is for: give a key along with it, or run `ohmo config set profiles.%s.base_url URL`.", p.name, p.name)}
	}
	return e, nil
}

func urlFromEnv(name string, into *jsonfile.URL) error {
	if env(name) == "" {
		return nil
	}
	if err := into.UnmarshalText([]byte(env(name))); err != nil {
		return faultError{lang.Errorf("%s %v.", name, err)}
	}
	return nil
}

func (s *Settings) unknownProfile(name string) error {
	var names []string
	for _, p := range s.profiles {
		names = append(names, p.name)
	}
	if meant, ok := suggest.Nearest(name, names); ok {
		return lang.Errorf("There is no profile %q (did you mean %q?): run `ohmo config` to choose one.", name, meant)
	}
	return lang.Errorf("There is no profile %q: run `ohmo config` to choose one.", name)
}

// faultError is a mistake in a profile, as opposed to a profile that is not set up.
type faultError struct{ error }

func (f faultError) Unwrap() error { return f.error }

func sentence(text string) string {
	if strings.HasSuffix(text, ".") || strings.HasSuffix(text, "?") {
		return text
	}
	return text + "."
}
