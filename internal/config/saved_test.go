package config_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/testing/savedtest"
)

func at(path string) config.Workspace { return config.Workspace{Dir: filepath.Dir(path)} }

func TestPersonaFilesAreReadRightOrRefused(t *testing.T) {
	const text = "# Mine\n\nSay “café”，你好。"
	for _, name := range []string{"soul.md", "identity.md", "user.md", "BOOTSTRAP.md"} {
		savedtest.CheckRead(t, name, text+"\n", text, func(path string) (string, error) {
			p, err := at(path).Persona()
			return p.Soul + p.Identity + p.User + p.Bootstrap, err
		})
	}
	savedtest.CheckRead(t, "heartbeat.md", text+"\n", text, func(path string) (string, error) { return at(path).Heartbeat() })
	if _, err := at(savedtest.Write(t, "soul.md", strings.Repeat("a", 1<<20+1))).Persona(); err == nil || !strings.Contains(err.Error(), "soul.md is over 1 MB") {
		t.Errorf("got %v", err)
	}
}

func TestWhoIsAdmittedDoesNotDependOnHowItIsTyped(t *testing.T) {
	for _, name := range []string{"OHMO_OWNER", "SLACK_ALLOW_FROM", "TELEGRAM_ALLOW_FROM", "TELEGRAM_BOT_TOKEN", "TELEGRAM_API_BASE_URL"} {
		t.Setenv(name, "")
	}
	for _, typed := range [][3]string{
		{`["1001", "@sam"]`, `["U01AB", "U02CD"]`, `"token": "1:a", "api_base_url": "http://a.test"`},
		{`[1001.0, " SAM "]`, `"u01ab, U02CD"`, `"Token": " 1:a\u200b", "API_BASE_URL": "http://a.test/"`},
		{`"１００１，＠Sam"`, `["“U01AB”、U02CD"]`, `"token": "1:a", "api_base_url": "http：//a.test"`},
	} {
		content := fmt.Sprintf("{ // café\n"+`"enabled_channels": "Slack, telegram", "channel_configs": {
			"telegram": {"allow_from": %s, %[3]s}, "slack": {"bot_token": "b", "allow_from": %[2]s},}}`, typed[0], typed[1], typed[2])
		savedtest.CheckRead(t, "gateway.json", content, "slack:U01AB true true 1:a http://a.test\n", func(path string) (string, error) {
			c, err := at(path).Config()
			if err != nil {
				return "", err
			}
			return fmt.Sprintln(c.InferredOwner(), c.Admits("telegram", "1001", ""), c.Admits("telegram", "7", "sam"), telegramOf(c).Token, telegramOf(c).APIBaseURL), nil
		})
	}
}
