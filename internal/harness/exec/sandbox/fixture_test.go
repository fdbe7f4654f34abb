//go:build linux

package sandbox_test

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/harness/permit"
	"github.com/ohmo-dev/ohmo/internal/harness/exec/sandbox"
)

// machine is a home folder with a working folder, keys and an agent's own files.
type machine struct {
	testing.TB
	sandbox.Config
	policy     permission.Policy
	home, work string
	environ    []string
	// command has the rest of what commands get, and reached is the last one's result.
	command harness.Command
	reached []string
}

func newMachine(t testing.TB, backend string) *machine {
	home, err := filepath.EvalSymlinks(t.TempDir())
	m := &machine{TB: t, Config: sandbox.Config{Backend: backend}, home: home, work: home + "/.agent/work"}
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
func onEach(t *testing.T, test func(m *machine)) { on(t, test, "bubblewrap", "landlock") }

// onAll adds srt, which takes most of a second for each command.
func onAll(t *testing.T, test func(m *machine)) { on(t, test, "bubblewrap", "landlock", "srt") }

func on(t *testing.T, test func(m *machine), backends ...string) {
	for _, backend := range backends {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			test(newWorkingMachine(t, backend))
		})
	}
}

func newWorkingMachine(t testing.TB, backend string) *machine {
	m := newMachine(t, backend)
	if backend == "srt" {
		m.need("srt", "node")
	}
	if status := m.status(); status.Backend != backend {
		m.lack(status.Notes[0])
	}
	return m
}

// need puts programs on the commands' PATH.
func (m *machine) need(programs ...string) {
	for _, program := range programs {
		path, err := exec.LookPath(program)
		if err != nil {
			m.lack(err.Error())
		}
		m.must(os.MkdirAll(m.home+"/bin", 0o700))
		m.must(os.Symlink(path, filepath.Join(m.home, "bin", program)))
	}
}

func (m *machine) lack(what string) {
	if os.Getenv("CI") == "true" {
		m.Fatal(what)
	}
	m.Skip(what)
}

// allow gives later commands a permit for the working folder and these hosts.
func (m *machine) allow(hosts ...string) {
	m.command.Permit, m.command.Group = &permit.Permit{Folders: []string{m.work}, Hosts: hosts}, "one"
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
	result, err := m.Enforce(ctx, m.commandFor(line, live))
	m.reached = result.Reached
	return result.Output, err
}

func (m *machine) commandFor(line string, live io.Writer) harness.Command {
	c := m.command
	c.Line, c.Dir, c.Live, c.Policy, c.WorkDir, c.Environ = line, m.work, live, m.policy, m.work, m.environ
	return c
}

// background runs a line, from when it first prints until the test ends.
func (m *machine) background(line string) {
	ctx, cancel := context.WithCancel(context.Background())
	started, ended := make(chan struct{}), make(chan struct{})
	config, command := m.Config, m.commandFor(line, onOutput(sync.OnceFunc(func() { close(started) })))
	var err error
	go func() {
		defer close(ended)
		_, err = config.Enforce(ctx, command)
	}()
	m.Cleanup(func() {
		cancel()
		<-ended
	})
	select {
	case <-started:
	case <-ended:
		m.Fatalf("%s ended: %v", line, err)
	}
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
