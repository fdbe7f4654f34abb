package cli

import (
	"cmp"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/sandbox"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

func (e *examination) checkSandbox() {
	if e.settings == nil {
		return
	}
	config, enabled := e.settings.Sandbox(e.config.SandboxEnabled)
	if !enabled {
		e.note("sandbox", "it is off, so the commands you allow have all your rights, and each asks; turn it on with `ohmo config set sandbox_enabled true`, and remove any `sandbox.off`")
		return
	}
	home, _ := os.UserHomeDir() // Without one, nothing under it is judged.
	policy := permission.Policy{
		Rules: e.settings.Permission, Home: home, Guarded: e.workspace.PersonaPaths(),
		Closed: slices.Concat(e.workspace.SecretPaths(), e.settings.SecretPaths()),
	}
	status := config.Status(policy, cmp.Or(e.workingDir, e.config.WorkingDir), os.Environ())
	if status.Backend == "" {
		why := strings.Join(status.Notes, "; ") + ". " + sandbox.Remedy(lang.English, runtime.GOOS)
		if config.FailIfUnavailable {
			e.problem("sandbox", "there is none, so every command is refused: %s", why)
		} else {
			e.note("sandbox", "there is none, so the commands you allow have all your rights, each asks, and members' are refused: "+why)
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
