package config_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/config"
)

// TestMain keeps the machine's own variables out of the configuration.
func TestMain(m *testing.M) {
	temp := os.TempDir()
	os.Clearenv()
	_ = os.Setenv("TMPDIR", temp)
	m.Run()
}

func holding(t *testing.T, files map[string]string) config.Workspace {
	t.Helper()
	w := config.Workspace{Dir: t.TempDir()}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(w.Dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return w
}

func initialised(t *testing.T, w config.Workspace) config.Persona {
	t.Helper()
	if _, err := w.Init(); err != nil {
		t.Fatal(err)
	}
	persona, err := w.Persona()
	if err != nil {
		t.Fatal(err)
	}
	return persona
}

func TestLocateTakesTheFlagThenTheVariableThenHome(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	t.Chdir(home)
	for _, tc := range [][3]string{{"flag", "~/env", "flag"}, {"", "~/env", "env"}, {"", "", ".ohmo"}} {
		t.Setenv("OHMO_WORKSPACE", tc[1])
		if w, err := config.Locate(tc[0]); err != nil || w.Dir != filepath.Join(home, tc[2]) {
			t.Errorf("%q: got %q, %v", tc, w.Dir, err)
		}
	}
}

func TestANewWorkspaceIsPrivateShortAndValid(t *testing.T) {
	w := config.Workspace{Dir: filepath.Join(t.TempDir(), "new")}
	p := initialised(t, w)
	if size := len(p.Soul + p.Identity + p.User + p.Bootstrap); p.Bootstrap == "" || size > 2500 {
		t.Errorf("the persona has %d bytes: %+v", size, p)
	}
	if info, _ := os.Stat(w.Dir); info.Mode().Perm() != 0o700 && runtime.GOOS != "windows" {
		t.Errorf("mode = %v", info.Mode())
	}
	c, err := w.Config()
	if err != nil || c.ProviderProfile != "" || c.PermissionMode != "" || len(c.EnabledChannels) > 0 || len(c.Warnings()) > 0 {
		t.Errorf("got %+v, %v", c, err)
	}
	if again, err := w.Init(); len(again) > 0 || err != nil {
		t.Errorf("a second Init made %q, %v", again, err)
	}
}

func TestADeletedBootstrapStaysDeleted(t *testing.T) {
	w := holding(t, map[string]string{"gateway.json": "{}"})
	if initialised(t, w).Bootstrap == "" {
		t.Fatal("a workspace with only its configuration is new")
	}
	for _, name := range []string{"BOOTSTRAP.md", "soul.md", "identity.md", "user.md"} {
		if err := os.Remove(filepath.Join(w.Dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	if p := initialised(t, w); p.Bootstrap != "" || p.Soul == "" {
		t.Errorf("got %+v", p)
	}
}

func TestAPythonWorkspaceIsLeftAsItIs(t *testing.T) {
	files := map[string]string{
		"soul.md": "\ufeffMine.\r\nAll mine.\r\n", "user.md": "", "state.json": `{"running": false}`, "gateway.json": "{broken",
	}
	w := holding(t, files)
	if p := initialised(t, w); p.Bootstrap != "" || p.Soul != "Mine.\nAll mine." || p.User != "" {
		t.Errorf("got %+v", p)
	}
	for name, want := range files {
		if got, _ := os.ReadFile(filepath.Join(w.Dir, name)); string(got) != want {
			t.Errorf("%s became %q", name, got)
		}
	}
}

func TestEachMemberHasAFolderOfTheirOwn(t *testing.T) {
	w := holding(t, nil)
	seen := map[string]bool{}
	for _, id := range []string{"7", "", ".", "..", "../7", `..\7`, "telegram:7", "%2E"} {
		m := w.Member(id)
		if filepath.Dir(m.Dir) != filepath.Join(w.Dir, "people") || seen[m.Dir] || !strings.HasPrefix(m.WorkDir, m.Dir) {
			t.Errorf("Member(%q) = %+v", id, m)
		}
		seen[m.Dir] = true
		if text, err := m.User(); text != "" || err != nil {
			t.Errorf("User() = %q, %v", text, err)
		}
	}
}

func TestAnEarlierReleasesTemplateIsNotTakenForTheUsersText(t *testing.T) {
	for _, name := range []string{"soul.md", "BOOTSTRAP.md"} {
		if !(config.Workspace{Dir: "testdata/seeded-0.2"}).IsAsSeeded(name) {
			t.Errorf("%s counts as changed", name)
		}
	}
}
