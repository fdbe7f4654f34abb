package settings

import (
	"strings"
	"testing"
)

func TestAPluginsServerEntryIsFilledInOrRefused(t *testing.T) {
	t.Setenv("NOTES_TOKEN", "t0ken")
	m := ParseMCPServer("mcp.json", []byte(`{"url": "${NOTES_UNSET:-https://notes.test}/mcp/", "headers": {"Authorization": "Bearer ${NOTES_TOKEN}"}}`))
	if m.Err() != nil || m.Type != "http" || m.URL != "https://notes.test/mcp/" || m.Headers["Authorization"] != "Bearer t0ken" {
		t.Errorf("got %+v", m)
	}
	for entry, want := range map[string]string{
		`{}`:                               `needs a "command"`,
		`[]`:                               "must be an object",
		`{"command": "a", "args": {}}`:     `"args" must be a single value`,
		`{"command": "${NOTES_UNSET}"}`:    "NOTES_UNSET is not set",
		`{"type": "ws", "url": "ws://a"}`:  "stdio, http or sse",
		`{"type": "sse", "url": "a.test"}`: "https://",
	} {
		if err := ParseMCPServer("mcp.json", []byte(entry)).Err(); err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "mcp.json: ") {
			t.Errorf("%s gives %v, want %s", entry, err, want)
		}
	}
}
