package settings

import (
	"os"
	"path/filepath"

	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/sandbox"
	"github.com/ohmo-dev/ohmo/internal/python/defaults"
)

type sandboxJSON struct {
	// `false` turns it off, unless `sandbox_enabled` of gateway.json is `true`. The `false` that the Python version
	// wrote for everyone does not count. Default: `true`.
	Enabled *bool `json:"enabled" env:"OPENHARNESS_SANDBOX_ENABLED"`
	// Off turns it off, whatever else is set.
	Off bool `json:"off"`
	// PassEnv names further variables that the owner's commands get.
	PassEnv []string `json:"pass_env" split:"comma"`
	sandbox.Config
}

// Sandbox returns the sandbox's settings, and whether it is on. gateway is sandbox_enabled of
// gateway.json, if that says anything.
func (s *Settings) Sandbox(gateway *bool) (config sandbox.Config, enabled bool) {
	config = s.written.Sandbox.Config
	if s.stats[filepath.Join(s.store.Dir, settingsFile)] != nil {
		config.PrivateDir = s.store.Dir
	}
	for _, name := range []string{"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN"} {
		if value := os.Getenv(name); value != "" {
			config.GitEnviron = append(config.GitEnviron, name+"="+value)
		}
	}
	own := s.written.Sandbox.Enabled
	return config, !s.written.Sandbox.Off && (own == nil && gateway == nil || own != nil && *own || gateway != nil && *gateway)
}

// settleSandbox keeps an empty allow_write apart from a missing one, which opens the working folder.
// It also drops the Python version's defaults, which nobody chose.
func (s *Settings) settleSandbox(file *jsonfile.File) {
	if own := &s.written.Sandbox; own.Enabled != nil && !*own.Enabled && env("OPENHARNESS_SANDBOX_ENABLED") == "" && defaults.WroteSettings(file) {
		if own.Enabled = nil; own.Backend == "srt" && env("OPENHARNESS_SANDBOX_BACKEND") == "" {
			own.Backend = ""
		}
	}
	if list := &s.written.Sandbox.Filesystem.AllowWrite; *list == nil && file.Has("sandbox", "filesystem", "allow_write") {
		*list = []string{}
	}
}
