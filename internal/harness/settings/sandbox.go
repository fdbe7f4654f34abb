package settings

import (
	"os"
	"path/filepath"

	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/sandbox"
)

type sandboxJSON struct {
	// Turns it on, as `sandbox_enabled` of gateway.json does.
	Enabled bool `json:"enabled" env:"OPENHARNESS_SANDBOX_ENABLED"`
	sandbox.Config
}

// Sandbox returns the sandbox's settings, and whether they turn it on.
func (s *Settings) Sandbox() (config sandbox.Config, enabled bool) {
	config = s.written.Sandbox.Config
	if s.stats[filepath.Join(s.store.Dir, settingsFile)] != nil {
		config.PrivateDir = s.store.Dir
	}
	for _, name := range []string{"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN"} {
		if value := os.Getenv(name); value != "" {
			config.GitEnviron = append(config.GitEnviron, name+"="+value)
		}
	}
	return config, s.written.Sandbox.Enabled
}

// settleSandbox keeps an empty allow_write apart from a missing one, which opens the working folder.
func (s *Settings) settleSandbox(file *jsonfile.File) {
	if list := &s.written.Sandbox.Filesystem.AllowWrite; *list == nil && file.Has("sandbox", "filesystem", "allow_write") {
		*list = []string{}
	}
}
