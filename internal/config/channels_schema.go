package config

import (
	"cmp"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
)

// channelsJSON is channel_configs as it is written.
type channelsJSON struct {
	// The Telegram bot.
	Telegram telegramJSON `json:"telegram"`
	// The Slack app.
	Slack slackJSON `json:"slack"`
	// The Discord bot.
	Discord discordJSON `json:"discord"`
	// The Feishu or Lark app.
	Feishu feishuJSON `json:"feishu"`

	DingTalk jsonfile.Idle `json:"dingtalk"`
	Email    jsonfile.Idle `json:"email"`
	Matrix   jsonfile.Idle `json:"matrix"`
	Mochat   jsonfile.Idle `json:"mochat"`
	QQ       jsonfile.Idle `json:"qq"`
	WhatsApp jsonfile.Idle `json:"whatsapp"`
}

// channelJSON is the keys that all channels have, but for those with a variable of their own.
type channelJSON struct {
	// `false` turns the channel off, whatever else is set. Default: `true`.
	Enabled *bool `json:"enabled"`
	// Beats the top-level key.
	DMPolicy string `json:"dm_policy" oneof:"allowlist,pairing"`
	// An `http`, `https` or `socks5` URL. Default: `HTTPS_PROXY`.
	Proxy jsonfile.Proxy `json:"proxy"`
}

func (c channelJSON) switchedOff() bool { return c.Enabled != nil && !*c.Enabled }

type telegramJSON struct {
	channelJSON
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

type slackJSON struct {
	channelJSON
	// Member ids such as `U012AB3CD`, or `*`.
	AllowFrom []string `json:"allow_from" split:"comma" env:"SLACK_ALLOW_FROM"`
	// `xoxb-…`.
	BotToken string `json:"bot_token" env:"SLACK_BOT_TOKEN"`
	// `xapp-…`, for Socket Mode.
	AppToken string `json:"app_token" env:"SLACK_APP_TOKEN"`
	// For the Events API.
	SigningSecret string `json:"signing_secret" env:"SLACK_SIGNING_SECRET"`
	// Another server.
	APIBaseURL jsonfile.URL `json:"api_base_url" env:"SLACK_API_BASE_URL"`
	// How events arrive. Default: `socket`.
	Mode string `json:"mode" oneof:"socket,events"`
	// Answer a channel's top-level message in a thread. Default: `true`.
	ReplyInThread bool `json:"reply_in_thread"`
	// What is answered in channels: `mention`, what addresses the bot; `open`, everything; `allowlist`, everything in the
	// listed channel ids and nothing elsewhere. Default: `mention`.
	GroupPolicy    string   `json:"group_policy" oneof:"mention,open,allowlist"`
	GroupAllowFrom []string `json:"group_allow_from" split:"comma"`
	// An emoji's name, put on a message when its answer is begun.
	ReactEmoji string `json:"react_emoji"`
	DM         struct {
		// `false` ignores all DMs. Default: `true`.
		Enabled bool `json:"enabled"`
		// With `allowlist`, only the owner and the listed members may write in private. Default: `open`.
		Policy    string   `json:"policy" oneof:"open,allowlist"`
		AllowFrom []string `json:"allow_from" split:"comma"`
	} `json:"dm"`
}

type discordJSON struct {
	channelJSON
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

type feishuJSON struct {
	channelJSON
	// Open ids (`ou_…`), which differ for each app, or `*`.
	AllowFrom []string `json:"allow_from" split:"comma" env:"FEISHU_ALLOW_FROM"`
	// From Credentials & Basic Info.
	AppID     string `json:"app_id" env:"FEISHU_APP_ID"`
	AppSecret string `json:"app_secret" env:"FEISHU_APP_SECRET"`
	// For the webhook. The key is required, and the token is checked if set.
	EncryptKey        string `json:"encrypt_key"`
	VerificationToken string `json:"verification_token"`
	// Another server.
	APIBaseURL jsonfile.URL `json:"api_base_url" env:"FEISHU_API_BASE_URL"`
	// Where the app was made. Default: `feishu`.
	Domain string `json:"domain" oneof:"feishu,lark"`
	// How events arrive. Default: `socket`.
	Mode string `json:"mode" oneof:"socket,webhook"`
	// What is answered in groups: `mention`, what addresses the bot; `open`, everything; `managed`, everything in groups
	// made by /group and nothing elsewhere; or `managed_or_mention`. Default: `managed_or_mention`.
	GroupPolicy string `json:"group_policy"`
	// Names that address the bot when typed after @ as plain text. Default: `ohmo`, `openclaw`, `openharness`.
	BotNames []string `json:"bot_names" split:"comma"`
	// The bot's own id. Default: asked of Feishu.
	BotOpenID string `json:"bot_open_id"`
	// Put on a message when its answer is begun. Default: `OK`.
	ReactEmoji string `json:"react_emoji"`
}

func defaultChannels() (c channelsJSON) {
	c.Telegram.ReplyToMessage = true
	c.Slack.ReplyInThread, c.Slack.DM.Enabled = true, true
	c.Feishu.ReactEmoji = "OK"
	return c
}

// common returns a channel's shared keys, and the credential that switches it on.
func (c channelsJSON) common(name string) (_ channelJSON, credential string) {
	return map[string]channelJSON{
		"telegram": c.Telegram.channelJSON, "slack": c.Slack.channelJSON, "discord": c.Discord.channelJSON, "feishu": c.Feishu.channelJSON,
	}[name], c.settings().Credential(name)
}

func (c channelsJSON) allowFrom(name string) []string {
	return map[string][]string{
		"telegram": c.Telegram.AllowFrom, "slack": c.Slack.AllowFrom, "discord": c.Discord.AllowFrom, "feishu": c.Feishu.AllowFrom,
	}[name]
}

func (c channelsJSON) settings() Channels {
	t, s, d, f := c.Telegram, c.Slack, c.Discord, c.Feishu
	if f.APIBaseURL == "" && f.Domain == "lark" {
		f.APIBaseURL = "https://open.larksuite.com"
	}
	if f.BotNames == nil {
		f.BotNames = []string{"ohmo", "openclaw", "openharness"}
	}
	return Channels{
		Telegram: &TelegramConfig{
			Connection: Connection{string(t.APIBaseURL), string(t.Proxy)},
			Token:      t.Token, ReplyToMessage: t.ReplyToMessage, WebhookURL: string(t.WebhookURL), WebhookSecret: t.WebhookSecret,
		},
		Slack: &SlackConfig{
			Connection: Connection{string(s.APIBaseURL), string(s.Proxy)},
			BotToken:   s.BotToken, AppToken: s.AppToken, SigningSecret: s.SigningSecret, Events: s.Mode == "events",
			ReplyInThread: s.ReplyInThread, IgnoreDMs: !s.DM.Enabled, ReactEmoji: s.ReactEmoji,
			GroupPolicy: cmp.Or(s.GroupPolicy, "mention"), GroupAllowFrom: s.GroupAllowFrom,
		},
		Discord: &DiscordConfig{
			Connection: Connection{string(d.APIBaseURL), string(d.Proxy)},
			Token:      d.Token, GatewayURL: d.GatewayURL, Intents: d.Intents, GroupPolicy: cmp.Or(d.GroupPolicy, "mention"),
		},
		Feishu: &FeishuConfig{
			Connection: Connection{string(f.APIBaseURL), string(f.Proxy)},
			AppID:      f.AppID, AppSecret: f.AppSecret, EncryptKey: f.EncryptKey, VerificationToken: f.VerificationToken,
			Webhook: f.Mode == "webhook", GroupPolicy: feishuPolicy(f.GroupPolicy),
			BotNames: f.BotNames, BotOpenID: f.BotOpenID, ReactEmoji: f.ReactEmoji,
		},
	}
}

// feishuPolicy takes the Python version's aliases, and its default for anything unknown.
func feishuPolicy(written string) string {
	switch strings.ToLower(written) {
	case "open", "all", "always", "always_reply":
		return "open"
	case "mention", "at", "mentions":
		return "mention"
	case "managed":
		return "managed"
	}
	return "managed_or_mention"
}
