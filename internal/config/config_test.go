package config_test

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	_ "time/tzdata"

	"github.com/ohmo-dev/ohmo/internal/config"
)

func configFrom(t *testing.T, content string) *config.Config {
	t.Helper()
	c, err := holding(t, map[string]string{"gateway.json": content}).Config()
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func telegramOf(c *config.Config) (keys struct {
	Token          string `json:"token"`
	APIBaseURL     string `json:"api_base_url"`
	ReplyToMessage bool   `json:"reply_to_message"`
},
) {
	encoded, _ := json.Marshal(c.Channels["telegram"])
	_ = json.Unmarshal(encoded, &keys) // The callers compare the keys, which a failure leaves empty.
	return keys
}

func TestDefaults(t *testing.T) {
	c := configFrom(t, "")
	got := fmt.Sprintln(c.SessionRouting, c.BusyMode, c.Language, c.SendProgress, c.SendToolHints, c.LogLevel, c.HTTP.Listen, filepath.Base(c.WorkingDir), c.Location)
	if want := "person steer en true true INFO 127.0.0.1:7420 work Local\n"; got != want {
		t.Errorf("got %swant %s", got, want)
	}
}

func TestValuesAreNormalisedAndTheEnvironmentWins(t *testing.T) {
	home := t.TempDir()
	for name, value := range map[string]string{
		"HOME": home, "USERPROFILE": home, "OHMO_OWNER": "Telegram: 7, slack:U01", "OHMO_HTTP_LISTEN": "0",
		"OHMO_HTTP_PUBLIC_URL": "HTTPS://Ohmo.Example.com:443/",
		"TELEGRAM_BOT_TOKEN":   " 1:env\n", "TELEGRAM_API_BASE_URL": "http://127.0.0.1:1/",
	} {
		t.Setenv(name, value)
	}
	c := configFrom(t, `{"owner": "telegram:1", "log_level": "warning", "timezone": "america/new york", "working_dir": "~/src",
		"enabled_channels": [], "channel_configs": {"telegram": {"token": "${UNSET}"}}}`)
	if !slices.Equal(c.Owner, []string{"telegram:7", "slack:U01"}) || c.HTTP.Listen != "127.0.0.1:0" || c.LogLevel != slog.LevelWarn ||
		c.HTTP.PublicURL != "https://ohmo.example.com" || c.Location.String() != "America/New_York" || c.WorkingDir != filepath.Join(home, "src") {
		t.Errorf("got %+v", c)
	}
	if got := telegramOf(c); got.Token != "1:env" || got.APIBaseURL != "http://127.0.0.1:1" || !got.ReplyToMessage {
		t.Errorf("got %+v", got)
	}
}

func TestWhenTelegramIsEnabled(t *testing.T) {
	for content, want := range map[string]bool{
		`{"channel_configs": {"telegram": {"token": "1:a"}}}`:                                                     true,
		`{"enabled_channels": ["Telegram"], "channel_configs": {"telegram": {"token": "1:a"}}}`:                   true,
		`{"enabled_channels": [], "channel_configs": {"telegram": {"token": "${UNSET}"}}}`:                        false,
		`{"enabled_channels": ["telegram"], "channel_configs": {"telegram": {"token": "1:a", "enabled": false}}}`: false,
	} {
		if got := slices.Contains(configFrom(t, content).EnabledChannels, "telegram"); got != want {
			t.Errorf("%s: enabled = %v", content, got)
		}
	}
}

func TestBadValuesAreRefusedWithTheirPlace(t *testing.T) {
	for content, want := range map[string]string{
		`{"enabled_channels": ["telegram"]}`:                       "has no token",
		`{"enabled_channels": ["telgram"]}`:                        `did you mean "telegram"?`,
		`{"channel_configs": {"telegram": {"token": "${UNSET}"}}}`: "gateway.json:1: channel_configs.telegram.token: the environment variable UNSET",
		`{"owner": ["telegram:@mara"]}`:                            "owner: must be a channel and a user id",
		`{"owner": "telgram:1001"}`:                                `did you mean "telegram"?`,
		`{"owner": "pigeon:"}`:                                     "owner: must be a channel and a user id",
		`{"owner": "web:owner"}`:                                   "owner: must be a channel and a user id",
		`{"budget": {"people": {"slak:U01": {}}}}`:                 `did you mean "slack"?`,
		`{"channel_configs": 1}`:                                   "channel_configs: must be an object",
		`{"owner": 1001}`:                                          "owner: must be a channel and a user id",
		`{"timezone": "Mars"}`:                                     "timezone: must be",
		`{"http": {"listen": "localhost"}}`:                        "http.listen: must be",
		`{"http": {"public_url": "ohmo.example.com"}}`:             "http.public_url: must be",
		`{"http": {"public_url": "https://a.example/ohmo"}}`:       "with no path",
		`{"database_url": "mysql://me:hunter22@db"}`:               "database_url: must be",
		`{"permission_mode": "ask"}`:                               "permission_mode: must be one of",
	} {
		_, err := holding(t, map[string]string{"gateway.json": content}).Config()
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter22") {
			t.Errorf("%s\n got %v\nwant %s", content, err, want)
		}
	}
}

func TestWhoIsAdmittedAndWhoIsTheOwner(t *testing.T) {
	const sender, username = "7", "Mara"
	for _, tc := range []struct {
		allowFrom string
		admitted  bool
		owner     string
	}{
		{`[]`, false, ""},
		{`["*"]`, true, ""},
		{`["*", "sam", 7]`, true, "telegram:7"},
		{`["@mara"]`, true, ""},
		{`["7|old_name"]`, true, "telegram:7"},
		{`["8|Mara"]`, false, "telegram:8"},
		{`["77", "mar", "@", "|"]`, false, "telegram:77"},
	} {
		c := configFrom(t, `{"channel_configs": {"telegram": {"token": "1:a", "allow_from": `+tc.allowFrom+`}}}`)
		if c.Admits("telegram", sender, username) != tc.admitted || c.InferredOwner() != tc.owner || c.Admits("slack", sender, username) {
			t.Errorf("%+v: admitted %v, owner %q", tc, c.Admits("telegram", sender, username), c.InferredOwner())
		}
	}
}

func TestOtherChannelsGiveWarningsAndTheirSecrets(t *testing.T) {
	t.Setenv("DISCORD_BOT_TOKEN", "discord-token")
	t.Setenv("HTTPS_PROXY", "http://me:proxy-pass@127.0.0.1:1")
	c := configFrom(t, `{"enabled_channels": ["dingtalk"], "sandbox_enabled": true, "send_progres": false,
		"database_url": "postgres://me:db-pass@db/ohmo",
		"allow_remote_admin_commands": true,
		"channel_configs": {"slack": {"bot_token": "slack-token", "allow_from": ["${UNSET}"]}, "telegram": {"token": "1:a"}}}`)
	for _, want := range []string{
		"no dingtalk channel", `did you mean "send_progress"?`,
		"UNSET is not set", "Telegram has a token but stays off",
	} {
		if got := strings.Join(c.Warnings(), "\n"); !strings.Contains(got, want) {
			t.Errorf("warnings lack %q:\n%s", want, got)
		}
	}
	for _, want := range []string{"discord-token", "proxy-pass", "db-pass", "slack-token", "1:a"} {
		if !slices.Contains(c.Secrets(), want) {
			t.Errorf("secrets lack %q: %q", want, c.Secrets())
		}
	}
}
