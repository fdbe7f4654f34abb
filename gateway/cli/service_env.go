package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/internal/files/envfile"
	"github.com/ohmo-dev/ohmo/internal/platforms"
)

// unrecorded returns the variables of this shell that a gateway would use, and that
// gateway.env lacks or has otherwise. The shell's other secrets are none of ohmo's business.
func (in *invocation) unrecorded() map[string]string {
	recorded, _ := envfile.Read(in.workspace.EnvPath()) // canStart has reported a fault.
	var keys []string
	for _, profile := range in.settings.Choices() {
		keys = append(keys, profile.KeySource)
	}
	var files string
	for _, path := range append(in.settings.Store().Files(), filepath.Join(in.workspace.Dir, "gateway.json")) {
		content, _ := os.ReadFile(path) // Either may be missing.
		files += string(content)
	}
	variables := map[string]string{}
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		used := isOurs(name) || slices.Contains(keys, name) || strings.Contains(files, "${"+name+"}") || strings.Contains(files, "${"+name+":-")
		if used && strings.TrimSpace(value) != "" && recorded[name] != value && !isGiven(name) {
			variables[name] = value
		}
	}
	return variables
}

func isOurs(name string) bool {
	prefix, _, _ := strings.Cut(name, "_")
	return slices.Contains([]string{"OHMO", "OPENHARNESS", "OPENAI", "ANTHROPIC", "COPILOT"}, prefix) ||
		slices.ContainsFunc(platforms.BuiltIn, func(p channels.Platform) bool { return strings.ToUpper(p.Name) == prefix }) ||
		slices.Contains([]string{
			"BRAVE_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GH_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_TOKEN",
			"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "TZ",
		}, strings.ToUpper(name))
}

// isGiven reports whether a service gets a variable in another way, or must not get it.
func isGiven(name string) bool {
	return slices.Contains([]string{"HOME", "PATH", "PWD", "USER", "OHMO_WORKSPACE", pidVariable, supervisedVariable}, name)
}
