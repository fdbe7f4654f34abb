package cli

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/harness/tools/browser"
)

// imageBrowserScript is where the Dockerfile adds to the flags of Debian's Chromium.
const imageBrowserScript = "/etc/chromium.d/container"

// turnsSandboxOff reports whether such a script exists, and on this machine adds --no-sandbox.
func turnsSandboxOff(ctx context.Context, script string) bool {
	flags, _ := exec.CommandContext(ctx, "/bin/sh", "-c", `. "$0"; echo "$CHROMIUM_FLAGS"`, script).Output() // With no script, it prints nothing.
	return slices.Contains(strings.Fields(string(flags)), "--no-sandbox")
}

func (e *examination) checkBrowser(ctx context.Context) {
	if e.settings == nil {
		return
	}
	named := e.settings.Web().Browser
	switch program, err := browser.Find(named, os.Environ()); {
	case err != nil && named != "":
		e.problem("browser", "%v", err)
	case err != nil:
		e.note("browser", err.Error())
	case browser.Unsandboxed():
		e.note("browser", program+" runs without its own sandbox, which refuses root; run ohmo as another user")
	case turnsSandboxOff(ctx, imageBrowserScript):
		e.note("browser", program+" runs without its own sandbox, which needs user namespaces; let the container make them")
	default:
		e.ok("browser", "%s", program)
	}
}
