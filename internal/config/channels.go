package config

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
	"github.com/ohmo-dev/ohmo/internal/platforms"
)

// channelsJSON is channel_configs as it is written. It is a [jsonfile.Variants], whose
// entries are a built-in platform's [channels.Settings] or else a *customChannelJSON.
type channelsJSON map[string]summarizer

type summarizer interface{ Summary() channels.Summary }

func (channelsJSON) Names() []string { return platforms.Names(platforms.BuiltIn) }

func (channelsJSON) New(name string) (entry any, open bool) {
	if p := platforms.Set(nil).Named(name); p.NewSettings != nil {
		return p.NewSettings(), false
	}
	if _, err := platforms.ParseName(name); err != nil {
		return nil, false
	}
	// The Python version has more channels, with keys of their own.
	return &customChannelJSON{Enabled: true}, true
}

// customChannelJSON is the keys of a channel that a program gives through the Go API.
type customChannelJSON struct {
	Enabled   bool     `json:"enabled"`
	DMPolicy  string   `json:"dm_policy" oneof:"allowlist,pairing"`
	AllowFrom []string `json:"allow_from" split:"comma"`
}

func (c *customChannelJSON) Summary() channels.Summary {
	return channels.Summary{Off: !c.Enabled, DMPolicy: c.DMPolicy, AllowFrom: c.AllowFrom}
}

// Channels holds the settings of every built-in platform by name, whether or not it is enabled.
type Channels map[string]channels.Settings

// Credential returns the secret that switches a channel on, or "" if it has none.
func (c Channels) Credential(name string) (value string) {
	if settings, ok := c[name]; ok {
		value, _ = platforms.Key(settings, platforms.Set(nil).Named(name).CredentialKey)
	}
	return value
}

func (c channelsJSON) builtIn() Channels {
	all := Channels{}
	for _, name := range c.Names() {
		all[name] = c[name].(channels.Settings)
	}
	return all
}

// Channels is for setting channels up, so it needs no credentials. What cannot be read is left unset.
func (w Workspace) Channels() (Channels, error) {
	file, err := jsonfile.Read(w.path(configFile))
	if err != nil {
		return nil, err
	}
	written, report := decode(file)
	return written.Channels.builtIn(), report.Err(written.Channels.keysExcept(nil)...)
}

// readChannels finds the enabled channels, and returns the faults in the file that
// stop them from running. A fault in a channel that will not run is only a warning.
func (c *Config) readChannels(file *jsonfile.File, written gatewayJSON, report *jsonfile.Report) error {
	c.Channels, c.access = written.Channels.builtIn(), map[string]channels.Summary{}
	wanted := platforms.Names(c.Platforms)
	if len(wanted) == 0 {
		wanted = c.wantedChannels(file, written, report)
	}
	var lacking []string
	var problems []error
	for _, name := range wanted {
		var access channels.Summary
		if settings, ok := written.Channels[name]; ok {
			access = settings.Summary()
		}
		switch p := c.Platforms.Named(name); {
		case access.Off || slices.Contains(c.EnabledChannels, name):
		case len(c.Platforms) == 0 && c.Channels.Credential(name) == "":
			_, variable := platforms.Key(c.Channels[name], p.CredentialKey)
			lacking, problems = append(lacking, name), append(problems, file.Errorf(jsonfile.Key{"channel_configs", name, p.CredentialKey},
				"%s is enabled but has no %s; run `ohmo config`, or set %s", p.Title, p.CredentialKey, variable))
		default:
			access.DMPolicy = cmp.Or(access.DMPolicy, written.DMPolicy)
			c.EnabledChannels, c.access[name] = append(c.EnabledChannels, name), access
		}
	}
	for _, name := range slices.Sorted(maps.Keys(written.Channels)) {
		c.warnIfUnknown(file, jsonfile.Key{"channel_configs", name}, name)
	}
	// A missing credential is an error only if no other channel can run. An unset
	// variable then comes first, since it is the likely cause.
	if len(c.EnabledChannels) == 0 {
		return cmp.Or(report.Err(written.Channels.keysExcept(lacking)...), errors.Join(problems...))
	}
	for _, problem := range problems {
		c.warn(problem)
	}
	return report.Err(written.Channels.keysExcept(c.EnabledChannels)...)
}

// wantedChannels returns the built-in channels that are listed, or that a credential switches on.
func (c *Config) wantedChannels(file *jsonfile.File, written gatewayJSON, report *jsonfile.Report) (wanted []string) {
	listKey := jsonfile.Key{"enabled_channels"}
	for _, name := range written.EnabledChannels {
		if !c.warnIfUnknown(file, listKey, string(name)) {
			wanted = append(wanted, string(name))
		}
	}
	for _, p := range platforms.BuiltIn {
		credential, variable := platforms.Key(c.Channels[p.Name], p.CredentialKey)
		inFile := credential != "" || report.ErrAt("channel_configs", p.Name, p.CredentialKey) != nil
		// A token in the file does not beat a list that leaves its channel out,
		// because that is how a channel is switched off and its settings kept.
		switch {
		case slices.Contains(wanted, p.Name) || c.Channels[p.Name].Summary().Off:
		case strings.TrimSpace(os.Getenv(variable)) != "", inFile && !file.Has(listKey...):
			wanted = append(wanted, p.Name)
		case credential != "":
			c.warn(file.Errorf(listKey, "%s has a token but stays off; add %q to this list to use it", p.Title, p.Name))
		}
	}
	return wanted
}

// warnIfUnknown reports whether key names a channel that is neither built in nor given.
func (c *Config) warnIfUnknown(file *jsonfile.File, key jsonfile.Key, name string) bool {
	unknown := !c.HasChannel(name)
	if unknown {
		c.addedElsewhere = append(c.addedElsewhere, name)
		c.warn(file.Errorf(key, "this version has no %s channel, so this has no effect unless a program of yours adds one", name))
	}
	return unknown
}

// HasChannel reports whether the channel of an account, or of that name, is built in or given.
func (c *Config) HasChannel(account string) bool {
	name, _, _ := strings.Cut(account, ":")
	return c.Channels[name] != nil || slices.Contains(platforms.Names(c.Platforms), name)
}

// ParseAccount reads an account that the owner has typed. Its channel must be one that this
// program has or that gateway.json names, so that a mistyped one never passes for a change of access.
func (c *Config) ParseAccount(text string) (account string, ok bool) {
	account, err := c.Platforms.ParseAccount(text)
	name, _, _ := strings.Cut(account, ":")
	return account, err == nil && (c.HasChannel(name) || slices.Contains(c.addedElsewhere, name))
}

// keysExcept returns the keys of all channels but some.
func (c channelsJSON) keysExcept(names []string) (keys []jsonfile.Key) {
	for name := range c {
		if !slices.Contains(names, name) {
			keys = append(keys, jsonfile.Key{"channel_configs", name})
		}
	}
	return keys
}
