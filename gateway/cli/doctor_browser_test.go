//go:build unix

package cli

import (
	"os"
	"path/filepath"
	"testing"
)

func TestDoctorSeesWhenTheImageTurnsTheBrowsersSandboxOff(t *testing.T) {
	script := filepath.Join(t.TempDir(), "container")
	if turnsSandboxOff(t.Context(), script) {
		t.Error("a missing script turns it off")
	}
	for probe, want := range map[string]bool{"true": false, "false": true} {
		if err := os.WriteFile(script, []byte(probe+` || export CHROMIUM_FLAGS="$CHROMIUM_FLAGS --no-sandbox"`), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := turnsSandboxOff(t.Context(), script); got != want {
			t.Errorf("where the test for namespaces is %s: %v", probe, got)
		}
	}
}
