package cli

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/permission"
)

func (e *examination) checkSandbox() {
	if e.settings == nil {
		return
	}
	config, enabled := e.settings.Sandbox()
	if !enabled && !e.config.SandboxEnabled {
		e.note("sandbox", "it is off, so the commands you allow have all your rights; turn it on with `ohmo config set sandbox_enabled true`")
		return
	}
	home, _ := os.UserHomeDir() // Without one, nothing under it is judged.
	policy := permission.Policy{
		Rules: e.settings.Permission, Home: home, Guarded: e.workspace.PersonaPaths(),
		Closed: slices.Concat(e.workspace.SecretPaths(), e.settings.SecretPaths()),
	}
	status := config.Status(policy, cmp.Or(e.workingDir, e.config.WorkingDir), os.Environ())
	if status.Backend == "" {
		why := strings.Join(status.Notes, "; ") + ". Install bubblewrap on Linux, or srt on macOS"
		if config.FailIfUnavailable {
			e.problem("sandbox", "there is none, so every command is refused: %s", why)
		} else {
			e.note("sandbox", "there is none, so the commands you allow have all your rights: "+why)
		}
		return
	}
	network := "off"
	if status.Network {
		network = "on"
	}
	e.ok("sandbox", "%s, with the network %s", status.Backend, network)
	for _, note := range status.Notes {
		e.note("sandbox", note)
	}
}
