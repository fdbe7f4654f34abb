//go:build unix

package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/loopback"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/telegramtest"
)

const patience = time.Minute

// TestMain lets the test binary stand in for ohmo, which starts itself again.
func TestMain(m *testing.M) {
	// The agent's commands get no such variable, and know the program by its name.
	if os.Getenv("OHMO_TEST_MAIN") != "" || filepath.Base(os.Args[0]) == "ohmo" {
		main()
	}
	m.Run()
}

// machine is an empty home, from which only the stand-ins can be reached.
type machine struct {
	t        *testing.T
	home     string
	program  string
	env      []string
	telegram *telegramtest.Server
	model    *modeltest.Server
}

func newMachine(t *testing.T) *machine {
	t.Helper()
	t.Parallel()
	m := &machine{t: t, home: t.TempDir(), telegram: telegramtest.New(t), model: modeltest.New(t)}
	m.telegram.Patience = patience
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	m.program = filepath.Join(t.TempDir(), "ohmo")
	if err := os.Symlink(self, m.program); err != nil {
		t.Fatal(err)
	}
	proxy := loopback.Proxy(t).URL
	m.env = []string{
		"OHMO_TEST_MAIN=1", "GORACE=atexit_sleep_ms=0", "HOME=" + m.home, "TERM=xterm-256color",
		"PATH=" + filepath.Dir(m.program) + ":/usr/bin:/bin", "HTTP_PROXY=" + proxy, "HTTPS_PROXY=" + proxy,
		"OHMO_HTTP_LISTEN=127.0.0.1:0", "TELEGRAM_API_BASE_URL=" + m.telegram.URL, "OPENAI_BASE_URL=" + m.model.BaseURL,
	}
	t.Cleanup(func() {
		if _, err := os.Stat(m.path(".ohmo/run.json")); err == nil {
			m.run("gateway", "stop")
		}
	})
	return m
}

func (m *machine) setenv(pairs ...string) *machine {
	m.env = append(m.env, pairs...)
	return m
}

func (m *machine) withKeys() *machine {
	return m.setenv("TELEGRAM_BOT_TOKEN="+m.telegram.Token, "OPENAI_API_KEY="+m.model.Key)
}

func (m *machine) command(args ...string) *exec.Cmd {
	cmd := exec.Command(m.program, args...)
	cmd.Dir, cmd.Env = m.home, m.env
	return cmd
}

// run returns all that a command printed, and its exit code.
func (m *machine) run(args ...string) (string, int) {
	m.t.Helper()
	cmd := m.command(args...)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		m.t.Fatal(err)
	}
	m.noSecretIn(string(out))
	return string(out), cmd.ProcessState.ExitCode()
}

// expect runs the words of line, and checks the exit code and what is printed.
func (m *machine) expect(line string, code int, texts ...string) string {
	m.t.Helper()
	out, got := m.run(strings.Fields(line)...)
	if got != code {
		m.t.Fatalf("ohmo %s: exit code %d, want %d\n%s", line, got, code, out)
	}
	m.contains(out, texts...)
	return out
}

func (m *machine) contains(text string, parts ...string) {
	m.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			m.t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

// wrongToken has the form of a token, and counts as a secret.
const wrongToken = "1234567:wrong-but-still-secret"

func (m *machine) noSecretIn(text string) {
	m.t.Helper()
	for _, secret := range []string{m.telegram.Token, m.model.Key, wrongToken} {
		if strings.Contains(text, secret) {
			m.t.Errorf("the secret %q is in:\n%s", secret, text)
		}
	}
}

func (m *machine) path(name string) string { return filepath.Join(m.home, name) }

func (m *machine) read(name string) string {
	content, _ := os.ReadFile(m.path(name))
	return string(content)
}

func (m *machine) write(name, content string) {
	m.t.Helper()
	if err := os.MkdirAll(filepath.Dir(m.path(name)), 0o700); err != nil {
		m.t.Fatal(err)
	}
	if err := os.WriteFile(m.path(name), []byte(content), 0o600); err != nil {
		m.t.Fatal(err)
	}
}

type status struct {
	Running, Ready bool
	PID            int
	LastError      string `json:"last_error"`
	OwnerCode      string `json:"owner_code"`
}

func (m *machine) status() (s status) {
	m.t.Helper()
	if err := json.Unmarshal([]byte(m.expect("gateway status", 0)), &s); err != nil {
		m.t.Fatal(err)
	}
	return s
}

// eventually polls, for a change in another process that gives no signal.
func (m *machine) eventually(what string, done func() bool) {
	m.t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			m.t.Fatalf("waited in vain for %s; the log:\n%s", what, m.read(".ohmo/logs/gateway.log"))
		}
	}
}

// background starts cmd in a process group of its own, which ends with the test.
func (m *machine) background(cmd *exec.Cmd) {
	m.t.Helper()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		m.t.Fatal(err)
	}
	m.t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
}
