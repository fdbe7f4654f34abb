package telegram

import (
	"strings"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/keys"
	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// Platform describes Telegram.
func Platform() channels.Platform {
	return channels.Platform{
		Name: name, Title: "Telegram", ParseID: keys.IDs(`^\d+$`), ExampleID: "1001", Usernames: true, PublicThreads: true,
		NewSettings: func() channels.Settings { return &settings{ReplyToMessage: true} }, CredentialKey: "token",
		Setup: setup(lang.English), LocalSetup: keys.Local(setup),
	}
}

func setup(l lang.Lang) channels.Setup {
	return channels.Setup{
		Steps: []channels.Step{
			{Text: l.T("Send /newbot to @BotFather (https://t.me/BotFather), and give your bot a name.")},
			{Text: l.T("Copy the token from its answer.")},
		},
		Questions: []channels.Question{{Key: "token", Prompt: l.T("Telegram bot token")}},
	}
}

// settings configures the Telegram bot.
type settings struct {
	keys.Common
	// User ids, usernames, or `*` for anyone. Prefer ids: a username can change hands.
	AllowFrom []string `json:"allow_from" split:"comma" env:"TELEGRAM_ALLOW_FROM"`
	// From @BotFather.
	Token string `json:"token" env:"TELEGRAM_BOT_TOKEN"`
	// Another server.
	APIBaseURL jsonfile.URL `json:"api_base_url" env:"TELEGRAM_API_BASE_URL"`
	// Quote the message being answered in private chats too. Default: `true`.
	ReplyToMessage bool `json:"reply_to_message"`
	// A public `https` address that leads to `/channels/telegram`, and the token that Telegram sends there.
	WebhookURL    jsonfile.URL `json:"webhook_url"`
	WebhookSecret string       `json:"webhook_secret" env:"TELEGRAM_WEBHOOK_SECRET"`

	BotName jsonfile.Idle `json:"bot_name"`
	ChatID  jsonfile.Idle `json:"chat_id"`
}

func (s *settings) Summary() channels.Summary {
	botID, _, _ := strings.Cut(s.Token, ":")
	return s.AddTo(channels.Summary{AllowFrom: s.AllowFrom, Account: botID, Webhook: s.WebhookURL != ""})
}

func (s *settings) Open(host channels.Host) (channels.Channel, error) {
	return New(Config{
		Token: s.Token, BaseURL: string(s.APIBaseURL), HTTPClient: host.HTTPClient, Logger: host.Logger,
		ReplyToMessage: s.ReplyToMessage, WebhookURL: string(s.WebhookURL), WebhookSecret: s.WebhookSecret,
	})
}
