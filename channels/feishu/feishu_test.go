package feishu

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/feishutest"
)

func TestBadSettingsNameTheirKey(t *testing.T) {
	for key, cfg := range map[string]Config{
		"app_secret":   {AppID: "cli_a", AppSecret: " \n"},
		"encrypt_key":  {AppID: "cli_a", AppSecret: "s", Webhook: true},
		"api_base_url": {AppID: "cli_a", AppSecret: "s", BaseURL: "open.example.test"},
		"group_policy": {AppID: "cli_a", AppSecret: "s", GroupPolicy: "some"},
	} {
		if _, err := New(cfg); err == nil || !strings.Contains(err.Error(), key) {
			t.Errorf("%s: got %v", key, err)
		}
	}
}

func TestCheckNamesMissingScopes(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		bot, err := f.Check(t.Context())
		must(t, err)
		equal(t, "the bot", bot, feishutest.BotName)

		f.feishu.Revoke("im:resource", "cardkit:card:write")
		bot, err = f.Check(t.Context())
		if bot != feishutest.BotName || err == nil || !strings.Contains(err.Error(), ": cardkit:card:write, im:resource;") {
			t.Errorf("got %q and %v", bot, err)
		}

		f.feishu.Refuse("bot", 11205)
		if _, err = f.Check(t.Context()); err == nil || !strings.Contains(err.Error(), "has no bot") {
			t.Errorf("got %v", err)
		}
	})
}

func TestAWrongSecretIsReported(t *testing.T) {
	for _, botID := range []string{"", feishutest.BotOpenID} { // with an id, the socket's route is the first to try it
		bubble(t, func(t *testing.T, f *fixture) {
			f.configure(func(c *Config) { c.AppSecret, c.BotOpenID = "wrong-secret", botID })
			_, err := f.Check(t.Context())
			wantError(t, err, channels.ErrCredentials)
			f.start()
			f.wantHealth("check app_id, app_secret")
		})
	}
}

func TestTheTokenIsKeptUntilItEnds(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		f.mustSend(f.outgoing(f.dm, "one"))
		f.mustSend(f.outgoing(f.dm, "two"))
		equal(t, "tokens", len(f.feishu.Calls("token")), 1)
		pass(2 * time.Hour)
		f.mustSend(f.outgoing(f.dm, "after its time"))
		equal(t, "sends", len(f.feishu.Calls("send")), 3)
		f.feishu.ExpireTokens()
		f.mustSend(f.outgoing(f.dm, "before its time"))
		equal(t, "tokens", len(f.feishu.Calls("token")), 3)
		f.wantShown(f.dm, "one", "two", "after its time", "before its time")
	})
}

func TestACreatedGroupBelongsToItsUserAndIsHeard(t *testing.T) {
	bubble(t, func(t *testing.T, f *fixture) {
		chat, err := f.CreateGroup(t.Context(), "Tally\n团队", f.feishu.UserID(alice))
		must(t, err)
		group := f.feishu.CreatedGroups()[0]
		equal(t, "the group", fmt.Sprint(group.Chat, "|", group.Name, "|", group.Owner, group.Members), chat+"|Tally 团队|ou_7[ou_7]")

		f.configure(func(c *Config) { c.Managed = func(id string) bool { return id == chat } })
		f.start()
		f.say(group.Place, "no mention")
		equal(t, "its name", f.wantHeard("no mention")[0].GroupName, "Tally 团队")

		f.feishu.Revoke("im:chat:create")
		if _, err := f.CreateGroup(t.Context(), "Other", "ou_7"); err == nil || !strings.Contains(err.Error(), "im:chat:create") {
			t.Errorf("got %v", err)
		}
	})
}
