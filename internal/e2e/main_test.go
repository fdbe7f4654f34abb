//go:build unix

package e2e

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"testing"

	// The binary is built from these. Importing them keeps cached results honest.
	_ "github.com/ohmo-dev/ohmo/gateway/cli"
	"github.com/ohmo-dev/ohmo/internal/testing/daemon"
	"github.com/ohmo-dev/ohmo/internal/testing/pgtest"
)

// binary is ohmo, built as a release is and with the crash points.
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
	args := []string{"build", "-tags", "crashtest,goolm", "-ldflags=-w", "-o", binary}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race")
	}
	if out, err := exec.Command("go", append(args, "../../cmd/ohmo")...).CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "building ohmo: %v\n%s", err, out)
		return 1
	}
	defer daemon.StopAll()
	return pgtest.Main(m)
}

// watchSources lists the module's folders. The go command's test cache knows nothing of the
// binary's sources, and would repeat an old result, unless a running test has looked at them.
var watchSources = sync.OnceValue(func() error {
	return filepath.WalkDir("../..", func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "node_modules") {
			return fs.SkipDir
		}
		return err
	})
})
