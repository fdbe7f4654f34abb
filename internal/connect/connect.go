// Package connect makes channels from the configuration, for the gateway, the
// wizard and doctor alike. It uses no network.
package connect

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/discord"
	"github.com/ohmo-dev/ohmo/channels/feishu"
	"github.com/ohmo-dev/ohmo/channels/slack"
	"github.com/ohmo-dev/ohmo/channels/telegram"
	"github.com/ohmo-dev/ohmo/internal/config"
	"github.com/ohmo-dev/ohmo/internal/network/httpclient"
)

// Bot is a channel, or the reason why its settings give none.
type Bot struct {
	Name    string
	Channel channels.Channel
	Err     error
	// ID tells this bot account from others, and reveals no credential.
	ID string
}

// All returns the enabled channels. It fails only if none of them can be used,
// since one broken channel must not hold up another.
func All(w config.Workspace, config *config.Config, log *slog.Logger) ([]Bot, error) {
	var bots []Bot
	var failures []error
	for _, name := range config.EnabledChannels {
		bot := One(w, name, config.Channels, log)
		if bots = append(bots, bot); bot.Err != nil {
			failures = append(failures, bot.Err)
		}
	}
	if len(failures) < len(bots) {
		return bots, nil
	}
	return bots, errors.Join(failures...)
}

// One returns the named channel, whose settings must be in c.
func One(w config.Workspace, name string, c config.Channels, log *slog.Logger) Bot {
	switch name {
	case "telegram":
		t := c.Telegram
		account, _, _ := strings.Cut(t.Token, ":")
		return open(name, account, t.Proxy, func(client *http.Client) (channels.Channel, error) {
			return telegram.New(telegram.Config{
				Token: t.Token, BaseURL: t.APIBaseURL, HTTPClient: client, Logger: log,
				ReplyToMessage: t.ReplyToMessage, WebhookURL: t.WebhookURL, WebhookSecret: t.WebhookSecret,
			})
		})
	case "slack":
		s := c.Slack
		return open(name, s.BotToken, s.Proxy, func(client *http.Client) (channels.Channel, error) {
			return slack.New(slack.Config{
				BotToken: s.BotToken, AppToken: s.AppToken, SigningSecret: s.SigningSecret, Events: s.Events,
				BaseURL: s.APIBaseURL, HTTPClient: client, Logger: log, ReplyInThread: s.ReplyInThread, IgnoreDMs: s.IgnoreDMs,
				GroupPolicy: s.GroupPolicy, GroupAllowFrom: s.GroupAllowFrom, ReactEmoji: s.ReactEmoji,
			})
		})
	case "discord":
		d := c.Discord
		account, _, _ := strings.Cut(d.Token, ".")
		return open(name, account, d.Proxy, func(client *http.Client) (channels.Channel, error) {
			return discord.New(discord.Config{
				Token: d.Token, BaseURL: d.APIBaseURL, GatewayURL: d.GatewayURL, HTTPClient: client, Logger: log,
				Intents: d.Intents, GroupPolicy: d.GroupPolicy,
			})
		})
	case "feishu":
		f := c.Feishu
		managed := func(chat string) bool {
			// A damaged record still counts: the turn then says what is wrong with it.
			group, err := w.Group(name, chat)
			return group != nil || err != nil
		}
		return open(name, f.AppID, f.Proxy, func(client *http.Client) (channels.Channel, error) {
			return feishu.New(feishu.Config{
				AppID: f.AppID, AppSecret: f.AppSecret, EncryptKey: f.EncryptKey, VerificationToken: f.VerificationToken,
				Webhook: f.Webhook, BaseURL: f.APIBaseURL, HTTPClient: client, Logger: log,
				GroupPolicy: f.GroupPolicy, Managed: managed, BotNames: f.BotNames, BotOpenID: f.BotOpenID, ReactEmoji: f.ReactEmoji,
			})
		})
	}
	return Bot{Name: name, Err: fmt.Errorf("there is no channel named %q", name)}
}

// open takes as account the part of the credentials that outlasts a new token,
// where there is one, so that a bot keeps its place in each chat's history.
func open(name, account, proxy string, create func(*http.Client) (channels.Channel, error)) Bot {
	sum := sha256.Sum256([]byte(account))
	bot := Bot{Name: name, ID: fmt.Sprintf("%s:%x", name, sum[:8])}
	client, err := httpclient.New(proxy)
	if err != nil {
		bot.Err = fmt.Errorf("channel_configs.%s.proxy: %w", name, err)
		return bot
	}
	if bot.Channel, bot.Err = create(client); bot.Err != nil {
		bot.Channel = nil
	}
	return bot
}

// Check is [channels.Checker], which all of these channels are. It does use the network.
func (b Bot) Check(ctx context.Context) (name string, err error) {
	if b.Err != nil {
		return "", b.Err
	}
	return b.Channel.(channels.Checker).Check(ctx)
}
