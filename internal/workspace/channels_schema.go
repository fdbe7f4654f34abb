package workspace

import (
	"cmp"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/jsonfile"
)

// channelsJSON is channel_configs as it is written.
type channelsJSON struct {
	Telegram telegramJSON `json:"telegram"`
	Slack    slackJSON    `json:"slack"`
	Discord  discordJSON  `json:"discord"`
	Feishu   feishuJSON   `json:"feishu"`

	DingTalk jsonfile.Idle `json:"dingtalk"`
	Email    jsonfile.Idle `json:"email"`
	Matrix   jsonfile.Idle `json:"matrix"`
	Mochat   jsonfile.Idle `json:"mochat"`
	QQ       jsonfile.Idle `json:"qq"`
	WhatsApp jsonfile.Idle `json:"whatsapp"`
}

// channelJSON is the keys that all channels have, but for those with a variable of their own.
type channelJSON struct {
	Enabled  *bool          `json:"enabled"`
	DMPolicy string         `json:"dm_policy" oneof:"allowlist,pairing"`
	Proxy    jsonfile.Proxy `json:"proxy"`
}

func (c channelJSON) switchedOff() bool { return c.Enabled != nil && !*c.Enabled }

type telegramJSON struct {
	channelJSON
	AllowFrom      []string     `json:"allow_from" split:"comma" env:"TELEGRAM_ALLOW_FROM"`
	Token          string       `json:"token" env:"TELEGRAM_BOT_TOKEN"`
	APIBaseURL     jsonfile.URL `json:"api_base_url" env:"TELEGRAM_API_BASE_URL"`
	ReplyToMessage bool         `json:"reply_to_message"`
	WebhookURL     jsonfile.URL `json:"webhook_url"`
	WebhookSecret  string       `json:"webhook_secret" env:"TELEGRAM_WEBHOOK_SECRET"`

	BotName jsonfile.Idle `json:"bot_name"`
	ChatID  jsonfile.Idle `json:"chat_id"`
}

type slackJSON struct {
	channelJSON
	AllowFrom      []string     `json:"allow_from" split:"comma" env:"SLACK_ALLOW_FROM"`
	BotToken       string       `json:"bot_token" env:"SLACK_BOT_TOKEN"`
	AppToken       string       `json:"app_token" env:"SLACK_APP_TOKEN"`
	SigningSecret  string       `json:"signing_secret" env:"SLACK_SIGNING_SECRET"`
	APIBaseURL     jsonfile.URL `json:"api_base_url" env:"SLACK_API_BASE_URL"`
	Mode           string       `json:"mode" oneof:"socket,events"`
	ReplyInThread  bool         `json:"reply_in_thread"`
	GroupPolicy    string       `json:"group_policy" oneof:"mention,open,allowlist"`
	GroupAllowFrom []string     `json:"group_allow_from" split:"comma"`
	ReactEmoji     string       `json:"react_emoji"`
	DM             struct {
		Enabled   bool     `json:"enabled"`
		Policy    string   `json:"policy" oneof:"open,allowlist"`
		AllowFrom []string `json:"allow_from" split:"comma"`
	} `json:"dm"`
}

type discordJSON struct {
	channelJSON
	AllowFrom   []string     `json:"allow_from" split:"comma" env:"DISCORD_ALLOW_FROM"`
	Token       string       `json:"token" env:"DISCORD_BOT_TOKEN"`
	APIBaseURL  jsonfile.URL `json:"api_base_url" env:"DISCORD_API_BASE_URL"`
	GatewayURL  string       `json:"gateway_url"`
	Intents     int          `json:"intents"`
	GroupPolicy string       `json:"group_policy" oneof:"mention,open"`
}

type feishuJSON struct {
	channelJSON
	AllowFrom         []string     `json:"allow_from" split:"comma" env:"FEISHU_ALLOW_FROM"`
	AppID             string       `json:"app_id" env:"FEISHU_APP_ID"`
	AppSecret         string       `json:"app_secret" env:"FEISHU_APP_SECRET"`
	EncryptKey        string       `json:"encrypt_key"`
	VerificationToken string       `json:"verification_token"`
	APIBaseURL        jsonfile.URL `json:"api_base_url" env:"FEISHU_API_BASE_URL"`
	Domain            string       `json:"domain" oneof:"feishu,lark"`
	Mode              string       `json:"mode" oneof:"socket,webhook"`
	GroupPolicy       string       `json:"group_policy"`
	BotNames          []string     `json:"bot_names" split:"comma"`
	BotOpenID         string       `json:"bot_open_id"`
	ReactEmoji        string       `json:"react_emoji"`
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
