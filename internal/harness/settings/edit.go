package settings

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
)

// Keys lists the dotted keys of settings.json. "NAME" stands for a profile's name.
func Keys() []string { return jsonfile.Keys[settingsJSON]() }

// Get is [Store.Get] for the shared folder dir.
func Get(dir, key string) (string, error) { return Store{Dir: dir}.Get(key) }

// Set is [Store.Set] for the shared folder dir.
func Set(dir string, values map[string]string) error { return Store{Dir: dir}.Set(values) }

// Choices returns the profiles as far as they are set up: a key, a login or a
// model may be missing.
func (s *Settings) Choices() []Endpoint {
	var choices []Endpoint
	for _, p := range s.profiles {
		if e, _ := s.resolve(p, overrides{}); e.BaseURL != "" || e.Login != "" || p.hasVendorAddress() {
			choices = append(choices, e)
		}
	}
	return choices
}

// Save stores what differs between e and the profile of its name, which may be
// new. The key is stored only if it has no KeySource, so one that came from the
// environment never reaches the disk. s itself does not change.
func (s *Settings) Save(e Endpoint) error {
	values := map[string]string{}
	set := func(key, value string) { values["profiles."+e.Profile+"."+key] = value }
	// A new profile takes no vendor's variable, since its address is no vendor's.
	p := *cmp.Or(s.find(e.Profile), &namedProfile{e.Profile, profile{
		Label: e.Profile, Provider: e.Profile, APIFormat: cmp.Or(e.Format, ChatFormat), AuthSource: "api_key", DefaultModel: e.Model,
	}})
	before, _ := s.resolve(p, overrides{})
	typedKey := e.APIKey != "" && e.KeySource == ""
	// A stored key is tied to the address that it was entered for.
	if e.BaseURL != before.BaseURL || typedKey && p.BaseURL == "" && e.BaseURL != "" {
		set("base_url", e.BaseURL)
	}
	if e.Model != before.Model {
		set("last_model", e.Model)
	}
	if s.find(e.Profile) == nil {
		set("label", p.Label)
		set("provider", p.Provider)
		set("api_format", p.APIFormat)
		set("auth_source", p.AuthSource)
		set("default_model", p.DefaultModel)
		set("credential_slot", p.name)
	}
	if len(values) > 0 {
		if err := s.store.Set(values); err != nil {
			return err
		}
	}
	if !typedKey {
		return nil
	}
	return s.store.setKey(p.slot(), e.APIKey)
}

// TopKeys lists the keys at the top of settings.json, in the order of [Keys].
func TopKeys() (tops []string) {
	for _, dotted := range Keys() {
		if top, _, _ := strings.Cut(dotted, "."); !slices.Contains(tops, top) {
			tops = append(tops, top)
		}
	}
	return tops
}
