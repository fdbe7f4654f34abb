package gateway

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

func TestAnotherModuleAddsAChannel(t *testing.T) {
	if testing.Short() {
		t.Skip("builds a program")
	}
	root, rootErr := filepath.Abs("..")
	ours, modErr := os.ReadFile("../go.mod")
	sums, sumErr := os.ReadFile("../go.sum")
	dir := t.TempDir()
	// With our requirements as its own, the module needs no download.
	const path = "github.com/ohmo-dev/ohmo"
	theirs := strings.Replace(string(ours), "module "+path, "module example.test/pigeon", 1) +
		"\nrequire " + path + " v0.0.0\nreplace " + path + " => \"" + filepath.ToSlash(root) + "\"\n"
	must(t, rootErr, modErr, sumErr, os.CopyFS(dir, os.DirFS("testdata/pigeon")),
		os.WriteFile(filepath.Join(dir, "go.mod"), []byte(theirs), 0o600), os.WriteFile(filepath.Join(dir, "go.sum"), sums, 0o600))
	build := exec.CommandContext(t.Context(), "go", "test", "-c", "-vet=off", "-o", "pigeon.exe")
	build.Dir, build.Env = dir, append(os.Environ(), "GOPROXY=off", "GOWORK=off", "GOFLAGS=")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}

	f := newFixture(t, "")
	t.Setenv("OHMO_OWNER", "")
	f.model.Script(func(r modeltest.Request) modeltest.Reply {
		if _, command, ok := strings.Cut(r.Last().Text, "please run "); ok {
			args, _ := json.Marshal(map[string]string{"command": command})
			return modeltest.Use("bash", string(args))
		}
		return modeltest.Say("Done.")
	})
	if out, err := exec.CommandContext(t.Context(), filepath.Join(dir, "pigeon.exe"), "-test.v").CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS: TestPigeon") {
		t.Fatalf("%v\n%s", err, out)
	}
}
