package settings

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func loadTools(t *testing.T, text string) *Settings {
	t.Helper()
	for _, name := range []string{"BRAVE_API_KEY", "OPENHARNESS_WEB_SEARCH_URL", "OPENHARNESS_WEB_SEARCH_PROVIDER", "OPENHARNESS_WEB_ALLOW_PRIVATE"} {
		t.Setenv(name, "")
	}
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	if err := os.WriteFile(filepath.Join(dir, settingsFile), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	s, err := Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestTheSearchKeyGoesOnlyToBrave(t *testing.T) {
	for text, want := range map[string]string{
		`{}`:                     "duckduckgo:",
		`{"brave_api_key": "k"}`: "brave:k",
		`{"brave_api_key": "k", "search_url": "http://s.test"}`:   ":",
		`{"brave_api_key": "k", "search_provider": "DuckDuckGo"}`: "duckduckgo:",
	} {
		if w := loadTools(t, `{"web":`+text+`}`).Web(); w.SearchProvider+":"+w.SearchKey != want {
			t.Errorf("%s gave %+v", text, w)
		}
	}
}

func TestABadLanguageServerIsSkipped(t *testing.T) {
	s := loadTools(t, `{"web": {"allow_private": ["*.corp", "fd00::/8"]}, "lsp_servers": {
		"zls": {"command": "zls", "extensions": ".zig"}, "bare": {"command": "x"}, "odd": {"command": [], "extensions": "a"}}}`)
	if servers := s.LanguageServers(); len(servers) != 1 || servers["zls"].Command != "zls" {
		t.Errorf("servers = %+v", servers)
	}
	warnings := strings.Join(s.Warnings(), "\n")
	for _, want := range []string{"lsp_servers.bare", "lsp_servers.odd.command", `"*.corp" opens nothing`} {
		if !strings.Contains(warnings, want) {
			t.Errorf("no %q in %s", want, warnings)
		}
	}
}
