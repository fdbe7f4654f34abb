// Package connect makes channels from the configuration, for the gateway, the
// wizard and doctor alike. Only [Bot.Check] and [Register] use the network.
package connect

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"

	"github.com/ohmo-dev/ohmo/channels"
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

// All returns the enabled channels. given must be those that cfg was read with. It fails
// only if none can be used, since one broken channel must not hold up another.
func All(w config.Workspace, cfg *config.Config, log *slog.Logger, given ...channels.Channel) ([]Bot, error) {
	var bots []Bot
	var failures []error
	for _, name := range cfg.EnabledChannels {
		if i := slices.IndexFunc(given, func(c channels.Channel) bool { return c.Name() == name }); i >= 0 {
			bots = append(bots, Bot{Name: name, ID: name, Channel: given[i]})
			continue
		}
		bot := One(w, name, cfg.Channels[name], log)
		if bots = append(bots, bot); bot.Err != nil {
			failures = append(failures, bot.Err)
		}
	}
	if len(failures) < len(bots) {
		return bots, nil
	}
	return bots, errors.Join(failures...)
}

// One returns the channel of a built-in platform.
func One(w config.Workspace, name string, settings channels.Settings, log *slog.Logger) Bot {
	summary := settings.Summary()
	sum := sha256.Sum256([]byte(summary.Account))
	bot := Bot{Name: name, ID: fmt.Sprintf("%s:%x", name, sum[:8])}
	client, err := clientFor(name, settings)
	if err != nil {
		bot.Err = err
		return bot
	}
	managed := func(chat string) bool {
		// A damaged record still counts: the turn then says what is wrong with it.
		group, err := w.Group(name, chat)
		return group != nil || err != nil
	}
	if bot.Channel, bot.Err = settings.Open(channels.Host{HTTPClient: client, Logger: log, Managed: managed}); bot.Err != nil {
		bot.Channel = nil
	}
	return bot
}

// Check is [channels.Checker], which every built-in channel is. It does use the network.
func (b Bot) Check(ctx context.Context) (name string, err error) {
	if b.Err != nil {
		return "", b.Err
	}
	return b.Channel.(channels.Checker).Check(ctx)
}

// Register begins to create a bot, on a platform that has [channels.Setup.Register].
func Register(ctx context.Context, p channels.Platform, settings channels.Settings) (channels.Registration, error) {
	client, err := clientFor(p.Name, settings)
	if err != nil {
		return channels.Registration{}, err
	}
	return p.Setup.Register(ctx, settings, channels.Host{HTTPClient: client, Logger: slog.New(slog.DiscardHandler)})
}

func clientFor(name string, settings channels.Settings) (*http.Client, error) {
	client, err := httpclient.New(settings.Summary().Proxy)
	if err != nil {
		return nil, fmt.Errorf("channel_configs.%s.proxy: %w", name, err)
	}
	return client, nil
}
