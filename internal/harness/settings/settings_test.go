package settings_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/harness/permission"
	"github.com/ohmo-dev/ohmo/internal/harness/settings"
)

// TestMain keeps the machine's own keys out of the tests.
func TestMain(m *testing.M) {
	temp := os.TempDir()
	os.Clearenv()
	_ = os.Setenv("TMPDIR", temp)
	m.Run()
}

func folder(t *testing.T, settingsJSON, credentialsJSON string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range map[string]string{"settings.json": settingsJSON, "credentials.json": credentialsJSON} {
		if content == "" {
			continue
		}
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func load(t *testing.T, dir string) *settings.Settings {
	t.Helper()
	s, err := settings.Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestRulesAreReadFromBothPlaces(t *testing.T) {
	s := load(t, folder(t, `{"permission": {"denied_commands": "rm a,b", "path_rules": [{"pattern": "a", "allow": false}]},
		"path_rules": [{"pattern": "b"}]}`, ""))
	rules := s.Permission.PathRules
	if len(rules) != 2 || *rules[0].Allow || rules[1].Allow != nil || s.Permission.Mode != permission.Default ||
		!slices.Equal(s.Permission.DeniedCommands, []string{"rm a,b"}) || s.MaxTurns != 200 {
		t.Errorf("got %+v", s.Permission)
	}
}

func TestAFaultInTheRulesStopsLoading(t *testing.T) {
	for _, content := range []string{`{"permission": {"mode": "ask"}}`, `{"permission": {"denied_tools": ["${UNSET}"]}}`, `{"path_rules": ["a"]}`, `{"profiles": []}`} {
		if _, err := settings.Load(folder(t, content, "")); err == nil || !strings.Contains(err.Error(), "settings.json:1: ") {
			t.Errorf("%s: got %v", content, err)
		}
	}
}

func TestSafeguardsThatDoNothingAreWarnedOf(t *testing.T) {
	s := load(t, folder(t, `{"sandbox": {"enabled": true, "backend": "srt"}, "hooks": {"pre_tool_use": []},
		"permission": {"denied_comands": []}, "api_key": "flat-key"}`, `{"moonshot": {"api_key": "stored-key"}}`))
	for _, want := range []string{`did you mean "denied_commands"?`} {
		if got := strings.Join(s.Warnings(), "\n"); !strings.Contains(got, want) {
			t.Errorf("warnings lack %q:\n%s", want, got)
		}
	}
	if want := []string{"flat-key", "stored-key"}; !slices.Equal(s.Secrets(), want) {
		t.Errorf("secrets = %q", s.Secrets())
	}
}

func TestChangedSeesNewEditedAndRemovedFiles(t *testing.T) {
	dir := t.TempDir()
	for _, change := range []func() error{
		func() error { return settings.Set(dir, map[string]string{"max_turns": "1"}) },
		func() error { return settings.Set(dir, map[string]string{"max_turns": "2"}) },
		func() error { return os.Remove(filepath.Join(dir, "settings.json")) },
	} {
		s := load(t, dir)
		if s.Changed() {
			t.Fatal("changed before anything was done")
		}
		if err := change(); err != nil || !s.Changed() {
			t.Fatalf("the change was not seen (%v)", err)
		}
	}
}

func TestSaveStoresATypedKeyAndNeverTheEnvironments(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "from-env")
	dir := t.TempDir()
	fromEnv := load(t, dir).Choices()[0]
	fromEnv.Model = "other"
	typed := settings.Endpoint{Profile: "lab", BaseURL: "https://lab.example/v1", Model: "m", APIKey: "typed"}
	keyless := settings.Endpoint{Profile: "local", BaseURL: "http://localhost:1/v1", Model: "m"}
	for _, e := range []settings.Endpoint{fromEnv, typed, keyless} {
		if err := load(t, dir).Save(e); err != nil {
			t.Fatal(err)
		}
		if got, err := load(t, dir).Endpoint(e.Profile); err != nil || got.APIKey != e.APIKey || got.Model != e.Model || got.BaseURL != e.BaseURL {
			t.Errorf("saved %+v, got %+v, %v", e, got, err)
		}
	}
	for _, path := range load(t, dir).SecretPaths() {
		if content, _ := os.ReadFile(path); strings.Contains(string(content), "from-env") {
			t.Errorf("%s holds the environment's key", path)
		}
	}
}
