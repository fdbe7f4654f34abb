package slack

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/configs"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/slacktest"
)

func TestBadSettingsAreNamedAndNotQuoted(t *testing.T) {
	const bot, app = slacktest.BotToken, slacktest.AppToken
	for want, cfg := range map[string]Config{
		"bot_token starts with xoxb-": {BotToken: app, AppToken: bot},
		"app_token starts with xapp-": {BotToken: bot, AppToken: app + "\nx"},
		"signing_secret":              {BotToken: bot, Events: true},
		"api_base_url":                {BotToken: bot, AppToken: app, BaseURL: "slack.test"},
		"group_policy":                {BotToken: bot, AppToken: app, GroupPolicy: "all"},
	} {
		if _, err := New(cfg); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "-secret") {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestCheckNamesTheBotWhateverTheBaseURLEndsIn(t *testing.T) {
	f := newFixture(t, slacktest.New(t))
	for _, ending := range []string{"", "/", "/api", "/api/"} {
		f.configure(func(c *Config) { c.BaseURL = f.slack.URL + ending })
		if bot, err := f.Check(t.Context()); bot != "@ohmo" || err != nil {
			t.Errorf("with %q: %q, %v", ending, bot, err)
		}
	}
}

func TestCheckSaysWhichTokenIsRejected(t *testing.T) {
	for want, change := range map[string]func(*Config){
		"SLACK_BOT_TOKEN": func(c *Config) { c.BotToken = "xoxb-old-secret" },
		"SLACK_APP_TOKEN": func(c *Config) { c.AppToken = "xapp-old-secret" },
	} {
		bubble(t, func(t *testing.T, f *fixture) {
			f.configure(change)
			if _, err := f.Check(t.Context()); !errors.Is(err, channels.ErrCredentials) || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want a rejection with %q", err, want)
			}
			f.start()
			f.wantHealth(want)
		})
	}
}

func TestCheckNamesMissingScopes(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.slack.Revoke("files:read", "im:history", "connections:write", "reactions:write")
		bot, err := f.Check(t.Context())
		if bot != "@ohmo" || err == nil || errors.Is(err, channels.ErrCredentials) {
			t.Fatalf("got %q, %v", bot, err)
		}
		if said := err.Error(); !strings.Contains(said, "lacks files:read, im:history;") || !strings.Contains(said, "connections:write") {
			t.Errorf("the error is %q", said)
		}
	})
}

func TestTheManifestAsksForTheScopesThatCheckWants(t *testing.T) {
	var manifest struct {
		OAuth struct{ Scopes struct{ Bot []string } } `json:"oauth_config"`
	}
	must(t, json.Unmarshal([]byte(configs.SlackManifest), &manifest))
	want := slices.Sorted(slices.Values(append(slices.Clone(neededScopes), "reactions:read", "reactions:write")))
	if got := manifest.OAuth.Scopes.Bot; !slices.Equal(got, want) {
		t.Errorf("the manifest has %q, want %q", got, want)
	}
}
