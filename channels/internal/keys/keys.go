// Package keys holds what the adapters' descriptors share.
package keys

import (
	"regexp"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// Common is the keys that every built-in channel has. allow_from and api_base_url
// are not here, because each channel gives them a variable of its own.
type Common struct {
	// `false` turns the channel off, whatever else is set. Default: `true`.
	Enabled *bool `json:"enabled"`
	// Beats the top-level key.
	DMPolicy string `json:"dm_policy" oneof:"allowlist,pairing"`
	// An `http`, `https` or `socks5` URL. Default: `HTTPS_PROXY`.
	Proxy jsonfile.Proxy `json:"proxy"`
}

// AddTo returns s with these keys filled in.
func (c Common) AddTo(s channels.Summary) channels.Summary {
	s.Off, s.DMPolicy, s.Proxy = c.Enabled != nil && !*c.Enabled, c.DMPolicy, string(c.Proxy)
	return s
}

// Local returns a [channels.Platform.LocalSetup].
func Local(setup func(lang.Lang) channels.Setup) func(string) channels.Setup {
	return func(tag string) channels.Setup { return setup(lang.Lang(tag)) }
}

// IDs returns a [channels.Platform.ParseID] that accepts what matches pattern.
func IDs(pattern string) func(string) (string, bool) {
	form := regexp.MustCompile(pattern)
	return func(text string) (string, bool) { return text, form.MatchString(text) }
}
