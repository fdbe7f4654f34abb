//go:build linux

package sandbox_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/sandbox"
)

// machine is a home folder with a working folder, keys and an agent's own files.
type machine struct {
	*testing.T
	sandbox.Config
	policy     permission.Policy
	home, work string
	environ    []string
}

func newMachine(t *testing.T, backend string) *machine {
	home, err := filepath.EvalSymlinks(t.TempDir())
	m := &machine{T: t, Config: sandbox.Config{Backend: backend}, home: home, work: home + "/.agent/work"}
	m.must(err)
	m.environ = []string{"HOME=" + home, "PATH=" + home + "/bin:/usr/bin:/bin", "GIT_CONFIG_NOSYSTEM=1"}
	m.policy = permission.Policy{
		Home: home, Closed: []string{home + "/.agent/keys.json", home + "/.agent/later.json"},
		Guarded: []string{home + "/.agent/soul.md", home + "/.agent/skills"},
	}
	for _, name := range []string{".ssh/id", ".netrc", ".aws/credentials", ".agent/keys.json"} {
		m.write(name, "secret")
	}
	for _, name := range []string{".agent/soul.md", ".agent/work/a", "notes/a", ".config/a"} {
		m.write(name, "plain")
	}
	return m
}

// onEach runs a test on the two back ends that need only this machine.
func onEach(t *testing.T, test func(m *machine)) {
	for _, backend := range []string{"bubblewrap", "landlock"} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t, backend)
			if status := m.status(); status.Backend != backend {
				if os.Getenv("CI") == "true" {
					t.Fatal(status.Notes[0])
				}
				t.Skip(status.Notes[0])
			}
			test(m)
		})
	}
}

func (m *machine) must(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

func (m *machine) write(name, content string) {
	m.Helper()
	path := filepath.Join(m.home, name)
	m.must(os.MkdirAll(filepath.Dir(path), 0o700))
	m.must(os.WriteFile(path, []byte(content), 0o700))
}

func (m *machine) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(m.home, name))
	return string(content)
}

func (m *machine) status() sandbox.Status { return m.Status(m.policy, m.work, m.environ) }

func (m *machine) start(ctx context.Context, line string, live io.Writer) (string, error) {
	return m.Runner(m.policy, m.work, m.environ)(ctx, line, m.work, live)
}

func (m *machine) works(lines ...string) (output string) {
	m.Helper()
	for _, line := range lines {
		var err error
		if output, err = m.start(m.Context(), line, nil); err != nil {
			m.Errorf("%s: %v\n%s", line, err, output)
		}
	}
	return output
}

// refuses also checks that it was the command which failed, and not the sandbox.
func (m *machine) refuses(lines ...string) (output string) {
	m.Helper()
	for _, line := range lines {
		var err error
		output, err = m.start(m.Context(), line+" && exit 0; exit 42", nil)
		if err == nil || !strings.Contains(err.Error(), "status 42") || strings.Contains(output, "secret") {
			m.Errorf("%s should be refused: %v\n%s", line, err, output)
		}
	}
	return output
}

func (m *machine) contains(text string, wanted ...string) {
	m.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			m.Errorf("%q is not in:\n%s", want, text)
		}
	}
}

func (m *machine) reports(wanted ...string) {
	m.Helper()
	m.contains(strings.Join(m.status().Notes, "\n"), wanted...)
}

// onOutput is a writer that calls back.
type onOutput func()

func (f onOutput) Write(p []byte) (int, error) {
	f()
	return len(p), nil
}
