// Package defaults tells the Python version's defaults from a user's choices. That version saved every
// key, so the sandbox is off in its files though nobody chose that. They are known by keys that
// people seldom write together.
package defaults

import (
	"errors"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
)

// WroteSettings reports whether the Python version saved a settings.json.
func WroteSettings(file *jsonfile.File) bool {
	return file.Mentions("sandbox", "enabled_platforms") && file.Mentions("sandbox", "fail_if_unavailable")
}

// WroteGateway reports whether the Python version saved a gateway.json.
func WroteGateway(file *jsonfile.File) bool {
	return file.Mentions("allow_remote_admin_commands") && file.Mentions("allowed_remote_admin_commands") && file.Mentions("enabled_channels")
}

// TurnsOff reports whether a value, as it is typed, is false.
func TurnsOff(value string) bool {
	return slices.Contains([]string{"false", "0", "no", "off"}, strings.ToLower(strings.TrimSpace(value)))
}

// ErrSandboxStaysOn refuses a change that would have no effect in such a file.
var ErrSandboxStaysOn = errors.New("the Python version wrote false there for everyone, so it does not count; set sandbox.off to true instead")
