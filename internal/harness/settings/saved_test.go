package settings

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/savedtest"
)

func TestAFileOfServersIsReadRightOrRefused(t *testing.T) {
	const content = "```json\n" + `{"MCPServers": {"_comment": "x", "n": {"Type": "STDIO", "command": " café ", "args": ["", 80], "env": {"PORT": 80}, "timeout_seconds": "5",}}}` + "\n```"
	savedtest.CheckRead(t, "mcp.json", content, `1 stdio café ["" "80"] map[PORT:80] 5`, func(path string) (string, error) {
		var o Overlay
		err := o.AddMCPServers(path)
		m := o.servers["n"]
		return fmt.Sprintf("%d %s %s %q %v %d", len(o.servers), m.Type, m.Command, m.Args, m.Env, m.Timeout), err
	})
}

func TestSettingsAndCredentialsAreReadRightOrRefused(t *testing.T) {
	savedtest.CheckRead(t, settingsFile, "{ // café\n"+`"Permission": {"mode": "Plan.", "denied_tools": "bash，grep"},}`, `plan ["bash" "grep"]`, func(path string) (string, error) {
		s, err := Load(filepath.Dir(path))
		if err != nil {
			return "", err
		}
		return fmt.Sprintf("%s %q", s.written.Permission.Mode, s.written.Permission.DeniedTools), nil
	})
	savedtest.CheckRead(t, credentialsFile, "{ // café\n"+`"openai": {"API_KEY": " sk-1234567890\u200b"},}`, "true", func(path string) (string, error) {
		s, err := Load(filepath.Dir(path))
		if err != nil {
			return "", err
		}
		return fmt.Sprint(slices.Contains(s.Secrets(), "sk-1234567890")), nil
	})
}
