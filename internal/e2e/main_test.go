//go:build unix

package e2e

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"

	// The binary is built from these. Importing them keeps cached results honest.
	_ "github.com/ohmo-dev/ohmo/gateway/cli"
	"github.com/ohmo-dev/ohmo/internal/testing/pgtest"
)

// binary is ohmo, built with the crash points.
var binary string

func TestMain(m *testing.M) {
	// These tests mostly wait, so many more can run than there are cores.
	_ = flag.Set("test.parallel", "12")
	flag.Parse()
	os.Exit(buildAndRun(m))
}

func buildAndRun(m *testing.M) int {
	dir, err := os.MkdirTemp("", "ohmo-e2e-")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "ohmo")
	args := []string{"build", "-tags", "crashtest", "-o", binary}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race")
	}
	if out, err := exec.Command("go", append(args, "../../cmd/ohmo")...).CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "building ohmo: %v\n%s", err, out)
		return 1
	}
	return pgtest.Main(m)
}
