package workspace

import (
	"os"
	"slices"
	"strings"

	"github.com/ohmo-dev/ohmo/internal/jsonfile"
)

// TelegramConfig is the Telegram channel's part of the configuration.
type TelegramConfig struct {
	Token string
	// APIBaseURL is empty for Telegram's own.
	APIBaseURL     string
	Proxy          string
	ReplyToMessage bool
	AllowFrom      []string
}

var telegramToken = jsonfile.Key{"channel_configs", "telegram", "token"}

// Telegram returns the channel's settings even if it is off or has no token
// yet, for setting it up.
func (w Workspace) Telegram() (*TelegramConfig, error) {
	file, err := jsonfile.Read(w.path(configFile))
	if err != nil {
		return nil, err
	}
	written, report := decode(file)
	if err := report.Err(append(unusedChannels("telegram"), telegramToken)...); err != nil {
		return nil, err
	}
	return written.Channels.Telegram.config(), nil
}

func (t telegramJSON) config() *TelegramConfig {
	return &TelegramConfig{
		Token: t.Token, APIBaseURL: string(t.APIBaseURL), Proxy: string(t.Proxy),
		ReplyToMessage: t.ReplyToMessage, AllowFrom: t.AllowFrom,
	}
}

func (c *Config) readChannels(file *jsonfile.File, written gatewayJSON) {
	telegram := written.Channels.Telegram
	channels := map[string]channelJSON{
		"telegram": telegram.channelJSON, "slack": written.Channels.Slack,
		"discord": written.Channels.Discord, "feishu": written.Channels.Feishu,
	}
	// A token in the file does not beat a list that leaves its channel out,
	// because that is how a channel is switched off and its settings kept.
	wanted := written.EnabledChannels
	tokenInFile := file.Has(telegramToken...)
	if strings.TrimSpace(os.Getenv("TELEGRAM_BOT_TOKEN")) != "" || tokenInFile && !file.Has("enabled_channels") {
		wanted = append(wanted, "telegram")
	}
	c.allowFrom = map[string][]string{}
	for _, name := range wanted {
		if channels[name].switchedOff() || slices.Contains(c.enabled, name) {
			continue
		}
		c.enabled = append(c.enabled, name)
		c.allowFrom[name] = channels[name].AllowFrom
		if name != "telegram" {
			c.warn(file.Errorf(jsonfile.Key{"enabled_channels"}, "this version has no %s channel, so it stays off", name))
		}
	}
	if slices.Contains(c.enabled, "telegram") {
		c.Telegram = telegram.config()
	} else if telegram.Token != "" && !telegram.switchedOff() {
		c.warn(file.Errorf(jsonfile.Key{"enabled_channels"}, `Telegram has a token but stays off; add "telegram" to this list to use it`))
	}
}

// unusedChannels lists the parts of the file that belong to channels which will not run.
func unusedChannels(enabled ...string) []jsonfile.Key {
	var keys []jsonfile.Key
	for name := range stableID {
		if name != "telegram" || !slices.Contains(enabled, name) {
			keys = append(keys, jsonfile.Key{"channel_configs", name})
		}
	}
	return keys
}

// Admits reports whether an enabled channel's allow_from lets a sender in. An
// entry is "*", an id, "id|username" (of which the id counts) or, on Telegram, a
// username. It does not look at Owner.
func (c *Config) Admits(channel, id, username string) bool {
	username = strings.TrimPrefix(username, "@")
	return id != "" && slices.ContainsFunc(c.allowFrom[channel], func(entry string) bool {
		switch entry = subject(entry); {
		case entry == "*", entry == id:
			return true
		case channel != "telegram", username == "", stableID[channel].MatchString(entry):
			return false
		}
		return strings.EqualFold(strings.TrimPrefix(entry, "@"), username)
	})
}

// InferredOwner returns the account that is the owner's when Owner is empty:
// the first user id in the first enabled channel's allow_from. It is "" if there
// is none, or if Owner is set.
func (c *Config) InferredOwner() string {
	if len(c.Owner) > 0 || len(c.enabled) == 0 {
		return ""
	}
	channel := c.enabled[0]
	for _, entry := range c.allowFrom[channel] {
		if id := subject(entry); stableID[channel].MatchString(id) {
			return channel + ":" + id
		}
	}
	return ""
}

// subject is the part of an allow_from entry that says who is meant.
func subject(entry string) string {
	first, _, _ := strings.Cut(entry, "|")
	return strings.TrimSpace(first)
}
