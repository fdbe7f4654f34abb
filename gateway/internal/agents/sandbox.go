package agents

import (
	"path/filepath"
	"slices"

	"github.com/ohmo-dev/ohmo/harness"
)

// sandbox returns nil if the user has turned it off.
func (f *Factory) sandbox(setup *Setup, place Place) harness.Sandbox {
	config, enabled := setup.Settings.Sandbox(f.config.SandboxEnabled)
	if !enabled {
		return nil
	}
	// The gateway writes there, and would follow a link that a command had left.
	config.Filesystem.DenyWrite = append(slices.Clip(config.Filesystem.DenyWrite), place.Output)
	if len(place.Public) > 0 {
		config.Filesystem.DenyWrite = append(config.Filesystem.DenyWrite, filepath.Dir(place.Attachments))
	}
	return config
}
