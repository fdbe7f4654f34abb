package wizard

import (
	"context"
	"os/exec"
	"runtime"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/configure"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/sandbox"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// askSandbox says how to get a sandbox if none works, and on macOS offers to install srt.
func (w *wizard) askSandbox(ctx context.Context) error {
	config, enabled := w.settings.Sandbox(w.config.SandboxEnabled)
	works := func() bool { return configure.SandboxWorks(config, w.Workspace.Dir) }
	if !enabled || works() {
		return nil
	}
	w.say("No sandbox works here, so each command will ask, and run with all your rights.")
	if _, err := exec.LookPath("npm"); err == nil && runtime.GOOS == "darwin" {
		yes, err := confirm(ctx, "Install srt now, with "+strings.Join(sandbox.InstallSrt, " ")+"?", true)
		if err != nil || !yes {
			return err
		}
		install := exec.CommandContext(ctx, sandbox.InstallSrt[0], sandbox.InstallSrt[1:]...)
		install.Stdout, install.Stderr = w.Out, w.Out
		if install.Run() == nil && works() {
			w.say("✓ The sandbox works.")
			return nil
		}
	}
	w.say("%s.", sandbox.Remedy(lang.English, runtime.GOOS))
	return nil
}
