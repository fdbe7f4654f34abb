package config

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
)

// Channels holds the settings of the chat channels. In a [Config], one that is
// not enabled is nil.
type Channels struct {
	Telegram *TelegramConfig
	Slack    *SlackConfig
	Discord  *DiscordConfig
	Feishu   *FeishuConfig
}

// Credential returns the secret that switches a channel on, or "" if it has none.
func (c Channels) Credential(channel string) string {
	switch {
	case channel == "telegram" && c.Telegram != nil:
		return c.Telegram.Token
	case channel == "slack" && c.Slack != nil:
		return c.Slack.BotToken
	case channel == "discord" && c.Discord != nil:
		return c.Discord.Token
	case channel == "feishu" && c.Feishu != nil:
		return c.Feishu.AppSecret
	}
	return ""
}

// Connection is how a channel reaches its platform.
type Connection struct {
	// APIBaseURL is empty for the platform's own.
	APIBaseURL string
	Proxy      string
}

// TelegramConfig is the Telegram channel's part of the configuration.
type TelegramConfig struct {
	Connection
	Token          string
	ReplyToMessage bool
	// WebhookURL, if set, is where Telegram posts updates, in place of polling.
	WebhookURL, WebhookSecret string
}

// SlackConfig is the Slack channel's part of the configuration.
type SlackConfig struct {
	Connection
	BotToken, AppToken, SigningSecret string
	// Events means the Events API, in place of Socket Mode.
	Events, ReplyInThread, IgnoreDMs bool
	// GroupPolicy is "mention", "open" or "allowlist".
	GroupPolicy    string
	GroupAllowFrom []string
	ReactEmoji     string
}

// DiscordConfig is the Discord channel's part of the configuration.
type DiscordConfig struct {
	Connection
	Token, GatewayURL string
	Intents           int
	// GroupPolicy is "mention" or "open".
	GroupPolicy string
}

// FeishuConfig is the Feishu channel's part of the configuration.
type FeishuConfig struct {
	Connection
	AppID, AppSecret, EncryptKey, VerificationToken string
	Webhook                                         bool
	// GroupPolicy is "open", "mention", "managed" or "managed_or_mention".
	GroupPolicy           string
	BotNames              []string
	BotOpenID, ReactEmoji string
}

// channelKind is how a channel is switched on.
type channelKind struct {
	name, title string
	// key and variable hold the credential without which it cannot run.
	key, variable string
}

var channelKinds = []channelKind{
	{"telegram", "Telegram", "token", "TELEGRAM_BOT_TOKEN"},
	{"slack", "Slack", "bot_token", "SLACK_BOT_TOKEN"},
	{"discord", "Discord", "token", "DISCORD_BOT_TOKEN"},
	{"feishu", "Feishu", "app_secret", "FEISHU_APP_SECRET"},
}

func (k channelKind) credentialKey() jsonfile.Key {
	return jsonfile.Key{"channel_configs", k.name, k.key}
}

// Channels returns every channel's settings, also of those that are off or have
// no credentials yet, for setting them up. What cannot be read is left unset.
func (w Workspace) Channels() (Channels, error) {
	file, err := jsonfile.Read(w.path(configFile))
	if err != nil {
		return Channels{}, err
	}
	written, report := decode(file)
	return written.Channels.settings(), report.Err(unusedChannels()...)
}

// readChannels finds the enabled channels. One that lacks its credential is an
// error only if no other can run.
func (c *Config) readChannels(file *jsonfile.File, written gatewayJSON, report *jsonfile.Report) error {
	enabledChannels := jsonfile.Key{"enabled_channels"}
	// A token in the file does not beat a list that leaves its channel out,
	// because that is how a channel is switched off and its settings kept.
	wanted := written.EnabledChannels
	for _, kind := range channelKinds {
		common, credential := written.Channels.common(kind.name)
		given := credential != "" || report.ErrAt(kind.credentialKey()...) != nil
		switch {
		case slices.Contains(wanted, kind.name) || common.switchedOff():
		case strings.TrimSpace(os.Getenv(kind.variable)) != "", given && !file.Has(enabledChannels...):
			wanted = append(wanted, kind.name)
		case credential != "":
			c.warn(file.Errorf(enabledChannels, "%s has a token but stays off; add %q to this list to use it", kind.title, kind.name))
		}
	}
	var lacking []error
	c.access = map[string]access{}
	for _, name := range wanted {
		common, credential := written.Channels.common(name)
		i := slices.IndexFunc(channelKinds, func(k channelKind) bool { return k.name == name })
		switch {
		case i < 0:
			c.warn(file.Errorf(enabledChannels, "this version has no %s channel, so it stays off", name))
		case common.switchedOff() || slices.Contains(c.EnabledChannels, name):
		case credential == "":
			kind := channelKinds[i]
			lacking = append(lacking, file.Errorf(kind.credentialKey(), "%s is enabled but has no %s; run `ohmo config`, or set %s", kind.title, kind.key, kind.variable))
			c.listed = append(c.listed, name)
		default:
			c.EnabledChannels = append(c.EnabledChannels, name)
			c.access[name] = access{allowFrom: written.Channels.allowFrom(name), pairing: cmp.Or(common.DMPolicy, written.DMPolicy) == "pairing"}
		}
	}
	c.keepEnabled(written.Channels)
	if len(c.EnabledChannels) == 0 {
		return errors.Join(lacking...)
	}
	for _, problem := range lacking {
		c.warn(problem)
	}
	return nil
}

func (c *Config) keepEnabled(written channelsJSON) {
	all := written.settings()
	for _, name := range c.EnabledChannels {
		switch name {
		case "telegram":
			c.Telegram = all.Telegram
		case "slack":
			c.Slack = all.Slack
			if dm := written.Slack.DM; dm.Policy == "allowlist" {
				a := c.access[name]
				a.limitsDMs, a.dmFrom = true, dm.AllowFrom
				c.access[name] = a
			}
		case "discord":
			c.Discord = all.Discord
		case "feishu":
			c.Feishu = all.Feishu
		}
	}
}

// unusedChannels lists the parts of the file that belong to channels which will not run.
func unusedChannels(enabled ...string) []jsonfile.Key {
	var keys []jsonfile.Key
	for _, kind := range channelKinds {
		if !slices.Contains(enabled, kind.name) {
			keys = append(keys, jsonfile.Key{"channel_configs", kind.name})
		}
	}
	return keys
}
