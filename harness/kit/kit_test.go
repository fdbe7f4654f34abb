package kit_test

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/harness"
	"github.com/ohmo-dev/ohmo/harness/kit"
	"github.com/ohmo-dev/ohmo/harness/provider"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/modeltest"
)

// useOnly replaces the environment for the length of a test.
func useOnly(t *testing.T, environ ...string) {
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); name != "" {
			t.Setenv(name, "")
		}
	}
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
}

func TestAnEquippedAgentHasTheUsersModelToolsAndRules(t *testing.T) {
	home, service := t.TempDir(), modeltest.New(t)
	useOnly(t, append(service.Environ(), "HOME="+home, "USERPROFILE="+home)...)
	for name, text := range map[string]string{
		".openharness/settings.json": `{"permission": {"denied_tools": ["glob"]}}`,
		"project/list.txt":           "eggs and " + service.Key,
	} {
		if path := filepath.Join(home, name); cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)) != nil {
			t.Fatal("cannot write", name)
		}
	}
	model, err := provider.FromSettings("")
	if err != nil {
		t.Fatal(err)
	}
	chat := harness.Chat{Agent: harness.Agent{Model: model, Dir: filepath.Join(home, "project")}}
	stop, err := kit.Equip(&chat.Agent)
	if err != nil {
		t.Fatal(err)
	}
	defer stop()

	for i, tc := range []struct{ tool, args, want string }{
		{"read_file", `{"path": "list.txt"}`, "eggs and"},
		{"read_file", `{"path": "~/.openharness/credentials.json"}`, "closed"},
		{"glob", `{"pattern": "*"}`, "denied_tools"},
	} {
		service.Queue(modeltest.Use(tc.tool, tc.args), modeltest.Say("Done."))
		if _, err := chat.Send(t.Context(), "Look."); err != nil {
			t.Fatal(err)
		}
		if got := service.Wait(2*i + 2).LastText("tool"); !strings.Contains(got, tc.want) || strings.Contains(got, service.Key) {
			t.Errorf("%s %s gave %q, want %q and no key", tc.tool, tc.args, got, tc.want)
		}
	}
}
