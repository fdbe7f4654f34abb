package settings

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestAnOverlayReplacesKeysButLiftsNoDenial(t *testing.T) {
	dir := t.TempDir()
	own := `{"max_turns": 7, "theme": "dark", "permission": {"denied_tools": ["bash"]}, "mcp_servers": {"own": {"command": "a"}}}`
	if err := os.WriteFile(filepath.Join(dir, settingsFile), []byte(own), 0o600); err != nil {
		t.Fatal(err)
	}
	var o Overlay
	if err := o.AddSettings(`{"max_turns": 3, "permission": {"denied_tools": ["grep"]}, "mcp_servers": {"more": {"command": "b"}}}`); err != nil {
		t.Fatal(err)
	}
	if err := o.AddMCPServers(`{"mcpServers": {"flag": {"command": "c"}}}`); err != nil {
		t.Fatal(err)
	}
	s, err := o.Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	if s.MaxTurns != 3 || s.Terminal().Theme != "dark" || !slices.Equal(s.Permission.DeniedTools, []string{"bash", "grep"}) || len(s.MCPServers()) != 3 {
		t.Errorf("turns %d, theme %q, denied %q, servers %v", s.MaxTurns, s.Terminal().Theme, s.Permission.DeniedTools, s.MCPServers())
	}
}

func TestABadOverlayIsRefusedWithItsCause(t *testing.T) {
	for source, want := range map[string]string{
		`{"permission": {"mode": "yolo"}}`: "the JSON:1: permission.mode",
		"missing.json":                     "there is no file missing.json",
	} {
		if err := new(Overlay).AddSettings(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", source, err, want)
		}
	}
}
