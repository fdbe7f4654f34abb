package discord

import (
	"context"
	"strings"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/keys"
	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// Platform describes Discord, whose threads may be private.
func Platform() channels.Platform {
	return channels.Platform{
		Name: name, Title: "Discord", ParseID: keys.IDs(`^\d+$`), ExampleID: "1001",
		NewSettings: func() channels.Settings { return &settings{} }, CredentialKey: "token",
		Setup: setup(lang.English), LocalSetup: keys.Local(setup),
	}
}

func setup(l lang.Lang) channels.Setup {
	return channels.Setup{
		Steps: []channels.Step{
			{Text: l.T("At https://discord.com/developers/applications, create an application.")},
			{Text: l.T("On its Bot page, switch on the Message Content intent, and reset the token to see it.")},
		},
		Questions: []channels.Question{{Key: "token", Prompt: l.T("Discord bot token")}},
		AfterCheck: func(ctx context.Context, c channels.Channel) string {
			if address, err := c.(*Channel).InviteURL(ctx); err == nil {
				return l.T("Add the bot to a server, so that you can write to it:") + "\n" + address
			}
			return ""
		},
	}
}

// settings configures the Discord bot.
type settings struct {
	keys.Common
	// User ids, or `*`.
	AllowFrom []string `json:"allow_from" split:"comma" env:"DISCORD_ALLOW_FROM"`
	// From the application's Bot page.
	Token string `json:"token" env:"DISCORD_BOT_TOKEN"`
	// Another server.
	APIBaseURL jsonfile.URL `json:"api_base_url" env:"DISCORD_API_BASE_URL"`
	// Another websocket address. It is ignored when `api_base_url` is set.
	GatewayURL string `json:"gateway_url"`
	// Asked for on top of those that ohmo needs.
	Intents int `json:"intents"`
	// What is answered in servers: `mention`, what addresses the bot; `open`, everything. Default: `mention`.
	GroupPolicy string `json:"group_policy" oneof:"mention,open"`
}

func (s *settings) Summary() channels.Summary {
	botID, _, _ := strings.Cut(s.Token, ".")
	return s.AddTo(channels.Summary{AllowFrom: s.AllowFrom, Account: botID})
}

func (s *settings) Open(host channels.Host) (channels.Channel, error) {
	return New(Config{
		Token: s.Token, BaseURL: string(s.APIBaseURL), GatewayURL: s.GatewayURL, HTTPClient: host.HTTPClient, Logger: host.Logger,
		Intents: s.Intents, GroupPolicy: s.GroupPolicy,
	})
}
