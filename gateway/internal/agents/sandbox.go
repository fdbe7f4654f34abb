package agents

import (
	"slices"

	"github.com/ohmo-dev/ohmo/harness"
)

// sandbox returns nil unless gateway.json or settings.json turns it on.
func (f *Factory) sandbox(setup *Setup, place Place) harness.Sandbox {
	config, enabled := setup.Settings.Sandbox()
	if !enabled && !f.config.SandboxEnabled {
		return nil
	}
	// The gateway writes there, and would follow a link that a command had left.
	config.Filesystem.DenyWrite = append(slices.Clip(config.Filesystem.DenyWrite), place.Output)
	if len(place.Public) > 0 {
		config.Filesystem.DenyWrite = append(config.Filesystem.DenyWrite, place.Attachments)
	}
	return config
}
