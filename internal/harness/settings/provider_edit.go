package settings

import (
	"fmt"
	"slices"
)

// Profile describes a profile as it is saved, and holds no secret.
type Profile struct {
	Name, Label, Provider, Format, Model, BaseURL string
	AllowedModels                                 []string
	BuiltIn                                       bool
}

// Profiles lists the built-in profiles, then the user's own.
func (s *Settings) Profiles() (all []Profile) {
	for i, p := range s.profiles {
		all = append(all, Profile{
			Name: p.name, Label: p.Label, Provider: p.Provider, Format: p.APIFormat, Model: p.model(), BaseURL: string(p.BaseURL),
			AllowedModels: slices.Clone(p.AllowedModels), BuiltIn: i < len(builtIns),
		})
	}
	return all
}

// StoreKey saves a profile's API key, and "null" removes it. s itself does not change.
func (s *Settings) StoreKey(profile, key string) error {
	p := s.find(profile)
	if p == nil {
		return s.unknownProfile(profile)
	}
	return s.store.setKey(p.slot(), key)
}

// RemoveProfile removes one of the user's own profiles that is not the active one,
// with its key unless another profile shares that. s itself does not change.
func (s *Settings) RemoveProfile(name string) error {
	p := s.find(name)
	switch {
	case p == nil:
		return s.unknownProfile(name)
	case slices.ContainsFunc(builtIns, func(b namedProfile) bool { return b.name == p.name }):
		return fmt.Errorf("the profile %s is built in, and cannot be removed", p.name)
	case p == s.find(s.active):
		return fmt.Errorf("the profile %s is in use; switch to another first", p.name)
	}
	shared := slices.ContainsFunc(s.profiles, func(other namedProfile) bool { return other.name != p.name && other.slot() == p.slot() })
	if err := s.store.Set(map[string]string{"profiles." + p.name: "null"}); err != nil || shared || s.storedKey(p.slot()).key == "" {
		return err
	}
	return s.StoreKey(p.name, "null")
}
