//go:build unix

package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

var managers = map[string]struct{ programs, file, caveat string }{
	"systemd": {"systemctl loginctl", ".config/systemd/user/ohmo.service", "loginctl enable-linger"},
	"launchd": {"launchctl", "Library/LaunchAgents/dev.ohmo.gateway.plist", "while you are logged in"},
}

// withOnly leaves on PATH ohmo, the stand-ins named and what they need, so that no real manager can be found.
func (m *machine) withOnly(standIns string) *machine {
	m.t.Helper()
	bin := filepath.Dir(m.program)
	for _, name := range strings.Fields("job.sh " + standIns + " cat dirname env grep id mkdir mv rm sed sleep touch") {
		target, _ := filepath.Abs(filepath.Join("testdata", "managers", name))
		if _, err := os.Stat(target); err != nil {
			target, _ = exec.LookPath(name)
		}
		if err := os.Symlink(target, filepath.Join(bin, name)); err != nil {
			m.t.Fatal(err)
		}
	}
	return m.setenv("PATH=" + bin)
}

// supervised checks that the gateway is ready and is the manager's own process.
func (m *machine) supervised() int {
	m.t.Helper()
	s := m.status()
	if !s.Ready || strconv.Itoa(s.PID) != strings.TrimSpace(m.read("manager/pid")) {
		m.t.Fatalf("the manager's process is %s, and the status %+v", m.read("manager/pid"), s)
	}
	return s.PID
}

func TestAServiceFromInstallToUninstall(t *testing.T) {
	for name, manager := range managers {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t).withOnly(manager.programs)
			bare := slices.Clone(m.env)
			m.owned().setenv("UNRELATED_API_KEY=someone-elses", "MOONSHOT_API_KEY=for-a-fallback", "WHERE=UTC")
			m.write(".openharness/settings.json", `{"system_prompt": "${WHERE}"}`)
			const folder = "100% $HOME & co"
			m.write(folder+"/only-here.txt", "")
			m.expect("gateway start", 0)

			said, code := m.run("gateway", "install", "--cwd", folder)
			m.contains(fmt.Sprint(code, " ", said), "0 Installed", "MOONSHOT_API_KEY", "WHERE", manager.caveat, "has stopped", "The gateway is ready")
			first := m.supervised()
			m.noSecretIn(m.read(manager.file))
			m.contains(m.read(manager.file), m.program)
			if info, err := os.Stat(m.path(".ohmo/gateway.env")); err != nil || info.Mode() != 0o600 || strings.Contains(m.read(".ohmo/gateway.env"), "UNRELATED") {
				t.Errorf("gateway.env: %v, %v:\n%s", info, err, m.read(".ohmo/gateway.env"))
			}
			m.telegram.Say(owner, "/run echo *")
			m.telegram.WaitFor(owner, "only-here.txt")
			m.model.Queue(modeltest.Use("read_file", `{"path": "~/.ohmo/gateway.env"}`), modeltest.Say("Tried."))
			m.telegram.Say(owner, "Read your secrets.")
			m.telegram.WaitFor(owner, "Tried.")
			m.contains(m.model.Wait(2).Last().Text, "closed")

			// A later shell has none of the variables.
			m.env = bare
			m.expect("gateway status", 0, `"service": "`+name+`"`)
			m.expect("gateway restart --model other", 0, "does not get this shell's OPENHARNESS_MODEL", "The gateway is ready")
			second := m.supervised()
			if second == first {
				t.Error("it was not restarted")
			}

			// /restart keeps the manager's process, and follows the file.
			m.write(".ohmo/gateway.env", m.read(".ohmo/gateway.env")+"OPENHARNESS_MODEL=edited\n")
			before := m.read(".ohmo/run.json")
			m.telegram.Say(owner, "/restart")
			m.eventually("the restart", func() bool { return m.read(".ohmo/run.json") != before && m.status().Ready })
			if m.supervised() != second {
				t.Error("the process changed")
			}
			m.contains(m.read(".ohmo/logs/gateway.log"), "edited, from the profile")

			m.expect("gateway stop", 0, "has stopped")
			m.expect("gateway health", 1, "no gateway is running")
			m.expect("gateway start", 0, "The gateway is ready")
			m.expect("gateway health", 0)
			m.expect("gateway uninstall", 0, "has stopped", "Removed")
			if _, err := os.Stat(m.path("manager/enabled")); err == nil || m.read(manager.file) != "" || m.status().Running {
				t.Error("something is left")
			}
			m.expect("gateway uninstall", 0, "No service is installed")
		})
	}
}

func TestInstallSaysWhyAServiceCannotRun(t *testing.T) {
	for name, manager := range managers {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t).withOnly(manager.programs).withKeys()
			m.write("manager/away", "")
			m.expect("gateway install", 1, "or use `ohmo gateway start`")
			m.write(".ohmo/gateway.env", "A=1\noops\n")
			for _, command := range []string{"install", "start", "run"} {
				m.expect("gateway "+command, 1, "gateway.env:2: ")
			}
			m.expect("gateway stop", 0)
			if m.read(manager.file) != "" {
				t.Error("a service was installed")
			}

			m.write(".ohmo/gateway.env", "")
			_ = os.Remove(m.path("manager/away"))
			m.write("manager/linger", "")
			taken, err := net.Listen("tcp", "127.0.0.1:0")
			if err != nil {
				t.Fatal(err)
			}
			defer taken.Close()
			said := m.setenv("OHMO_HTTP_LISTEN="+taken.Addr().String()).expect("gateway install", 1, "could not start", "keeps trying", taken.Addr().String())
			if strings.Contains(said, "linger") {
				t.Errorf("lingering is on, and it said:\n%s", said)
			}
			m.setenv("OHMO_HTTP_LISTEN=127.0.0.1:0").expect("gateway install", 0, "The gateway is ready")

			m.write("manager/away", "")
			m.expect("gateway stop", 0, "The gateway has stopped.")
		})
	}
	t.Run("neither", func(t *testing.T) {
		newMachine(t).withOnly("").expect("gateway install", 1, "neither systemd nor launchd")
	})
}

func TestSettingAKeyThatARecordedVariableBeatsSaysSo(t *testing.T) {
	m := newMachine(t).withKeys()
	m.write(".ohmo/gateway.env", "TELEGRAM_ALLOW_FROM=1001,1002\n")
	if said := m.expect("config set channel_configs.telegram.allow_from 1001,1002", 0); strings.Contains(said, "ignored") {
		t.Errorf("the two agree, and it said:\n%s", said)
	}
	const warning = "gateway.env sets TELEGRAM_ALLOW_FROM"
	m.expect("config set channel_configs.telegram.allow_from 1001", 0, "allow_from is ignored", warning)
	m.expect("doctor", 0, warning)
}
