package settings

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/internal/jsonfile"
	"github.com/ohmo-dev/ohmo/internal/lang"
	"github.com/ohmo-dev/ohmo/internal/suggest"
)

// Endpoint makes a profile ready for use. With no name it takes
// OPENHARNESS_PROFILE, else active_profile if that can be used, else the first
// profile whose key is present. An error is one plain sentence with the fix.
func (s *Settings) Endpoint(profile string) (Endpoint, error) {
	name := cmp.Or(strings.TrimSpace(profile), env("OPENHARNESS_PROFILE"))
	if name == "" {
		return s.choose()
	}
	p := s.find(name)
	if p == nil {
		return Endpoint{}, s.unknownProfile(name)
	}
	return s.usable(*p)
}

func (s *Settings) choose() (Endpoint, error) {
	var reason error
	if active := s.find(s.active); active != nil {
		e, err := s.usable(*active)
		// A slip in the chosen profile must not send the conversation to another vendor.
		if err == nil || errors.As(err, new(faultError)) {
			return e, err
		}
		if active.name != "claude-api" { // Every file of the Python version starts with that one.
			reason = err
		}
	}
	var keyless []Endpoint
	for _, p := range s.profiles {
		e, err := s.usable(p)
		switch own, _ := s.resolve(p); {
		case err == nil && p.BaseURL != "" && e.BaseURL != own.BaseURL:
			// Nobody chose this profile, so its key does not follow OPENHARNESS_BASE_URL.
		case err == nil && e.APIKey != "":
			return e, nil
		case err == nil:
			keyless = append(keyless, e)
		case own.APIKey != "", errors.As(err, new(faultError)):
			reason = cmp.Or(reason, err)
		}
	}
	if len(keyless) > 0 {
		return keyless[0], nil
	}
	return Endpoint{}, cmp.Or(reason, lang.Errorf("No model is set up: run `ohmo config`, or set OPENAI_API_KEY and restart the gateway."))
}

// usable is resolve with the overrides from the environment, and with a reason
// if the result cannot be used.
func (s *Settings) usable(p namedProfile) (Endpoint, error) {
	var override jsonfile.URL
	if err := urlFromEnv("OPENHARNESS_BASE_URL", &override); err != nil {
		return Endpoint{}, err
	}
	p.overlay(profile{
		BaseURL: override, LastModel: env("OPENHARNESS_MODEL"), APIFormat: strings.ToLower(env("OPENHARNESS_API_FORMAT")),
	})
	e, err := s.resolve(p)
	switch {
	case p.needsLogin():
		err = lang.Errorf("The profile %q signs in to a subscription, which this version cannot do: run `ohmo config` and choose a service with an API key.", p.name)
	case err != nil:
	case e.Format != openAIFormat:
		err = lang.Errorf("The profile %q uses the %s format, which this version does not speak: run `ohmo config` and choose an OpenAI-compatible service.", p.name, e.Format)
	case e.APIKey == "" && !isLoopback(e.BaseURL) && p.vendor() != "":
		err = lang.Errorf("The profile %q has no API key: run `ohmo config`, or set %s and restart the gateway.", p.name, strings.ToUpper(p.AuthSource))
	case e.APIKey == "" && !isLoopback(e.BaseURL):
		err = lang.Errorf("The profile %q has no API key: run `ohmo config` to enter one.", p.name)
	case e.BaseURL == "" && !p.isOpenAI():
		// With no address, the key would go to OpenAI.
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
func (s *Settings) resolve(p namedProfile) (Endpoint, error) {
	faults := []error{s.settingsReport.ErrAt("profiles", p.name)}
	if p.AuthSource == openAIAuth {
		if p.BaseURL == "" {
			faults = append(faults, urlFromEnv("OPENAI_BASE_URL", &p.BaseURL))
		}
		if p.DefaultModel == "" || p.name == openAIProfile && p.DefaultModel == openAIModel {
			p.DefaultModel = cmp.Or(env("OPENAI_MODEL"), p.DefaultModel)
		}
	}
	e := Endpoint{
		Profile: p.name, Format: p.APIFormat, BaseURL: string(p.BaseURL), Model: p.model(), Proxy: string(p.Proxy),
		MaxTokens: cmp.Or(s.written.MaxTokens, 16384),
		Timeout:   time.Duration(cmp.Or(s.written.Timeout, 30) * float64(time.Second)),
	}
	if u, err := url.Parse(e.BaseURL); err == nil && u.Host != "" && u.Path == "" && e.Format == openAIFormat {
		e.BaseURL = u.JoinPath("v1").String()
	}
	var keyFault error
	e.APIKey, e.KeySource, keyFault = s.key(p)
	if fault := cmp.Or(append(faults, keyFault)...); fault != nil {
		first, _, _ := strings.Cut(fault.Error(), "\n")
		return e, faultError{lang.Errorf("The profile %q needs a correction: %s", p.name, sentence(first))}
	}
	return e, nil
}

// key looks in the profile's slot, then in its vendor's variable, and then, if
// it has no slot, in the flat api_key and its vendor's entry.
func (s *Settings) key(p namedProfile) (key, source string, err error) {
	if key, err = s.storedKey(p.slot()); key != "" || err != nil {
		return key, credentialsFile, err
	}
	if variable := strings.ToUpper(p.AuthSource); p.vendor() != "" && env(variable) != "" {
		return env(variable), variable, nil
	}
	if p.CredentialSlot != "" {
		return "", "", nil
	}
	if err = s.settingsReport.ErrAt("api_key"); strings.EqualFold(p.name, s.flatOwner) && (s.written.APIKey != "" || err != nil) {
		return s.written.APIKey, settingsFile, err
	}
	if key, err = s.storedKey(p.vendor()); key != "" || err != nil {
		return key, credentialsFile, err
	}
	return "", "", nil
}

func (s *Settings) storedKey(entry string) (string, error) {
	for name, stored := range s.credentials {
		if strings.EqualFold(name, entry) {
			return stored.APIKey, s.credentialsReport.ErrAt(name)
		}
	}
	return "", nil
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

func isLoopback(address string) bool {
	u, err := url.Parse(address)
	return err == nil && (strings.EqualFold(u.Hostname(), "localhost") || net.ParseIP(u.Hostname()).IsLoopback())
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

func sentence(text string) string {
	if strings.HasSuffix(text, ".") || strings.HasSuffix(text, "?") {
		return text
	}
	return text + "."
}
