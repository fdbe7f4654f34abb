package wizard

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"

	"charm.land/huh/v2"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/telegram"
	"github.com/ohmo-dev/ohmo/internal/httpclient"
)

const telegramKey = "channel_configs.telegram."

func (w *wizard) askTelegram(ctx context.Context) error {
	for {
		typed, err := w.askToken(ctx)
		token := cmp.Or(typed, w.telegram.Token)
		if err != nil || token == "" {
			return err
		}
		w.secrets.Add(token)
		verdict, err := w.check(ctx, "the token with Telegram", func(ctx context.Context) (string, error) { return w.checkToken(ctx, token) })
		switch {
		case err != nil, verdict == skip:
			return err
		case verdict == tryAgain:
			continue
		case typed != "":
			w.changes[telegramKey+"token"] = typed
		}
		if err := w.enableTelegram(ctx, typed != ""); err != nil {
			return err
		}
		return w.askWhoMayWrite(ctx)
	}
}

// askToken returns "" to keep the token that there is.
func (w *wizard) askToken(ctx context.Context) (string, error) {
	help := "Send /newbot to @BotFather to get one. Press Enter to skip Telegram."
	switch {
	case tokenInEnvironment():
		w.say("The bot's token is in TELEGRAM_BOT_TOKEN, which beats any that is saved.")
		return "", nil
	case w.telegram.Token != "":
		help = "Press Enter to keep the saved one."
	}
	return secret(ctx, "Telegram bot token", help)
}

func tokenInEnvironment() bool { return strings.TrimSpace(os.Getenv("TELEGRAM_BOT_TOKEN")) != "" }

func (w *wizard) checkToken(ctx context.Context, token string) (string, error) {
	client, err := httpclient.New(w.telegram.Proxy)
	if err != nil {
		return "", err
	}
	channel, err := telegram.New(telegram.Config{Token: token, BaseURL: w.telegram.APIBaseURL, HTTPClient: client})
	if err != nil {
		return "", err
	}
	bot, err := channel.Check(ctx)
	if errors.Is(err, channels.ErrCredentials) {
		err = errors.New("the token was rejected; copy all of it from @BotFather")
	}
	return "The bot is " + bot + ".", err
}

// enableTelegram switches the channel on. One that was switched off comes back
// only with a new token, or when the user says so.
func (w *wizard) enableTelegram(ctx context.Context, newToken bool) error {
	if config, err := w.Workspace.Config(); err == nil && config.Telegram != nil {
		return nil
	}
	if !newToken {
		if yes, err := confirm(ctx, "Telegram is switched off. Switch it on?", true); !yes || err != nil {
			return err
		}
	}
	if flag, _ := w.Workspace.Get(telegramKey + "enabled"); flag != "" {
		w.changes[telegramKey+"enabled"] = "true"
	}
	names, err := w.list("enabled_channels")
	if !slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, "telegram") }) {
		w.changes["enabled_channels"] = strings.Join(append(names, "telegram"), ",")
	}
	return err
}

func (w *wizard) askWhoMayWrite(ctx context.Context) error {
	entries, err := w.list(telegramKey + "allow_from")
	if err != nil {
		return err
	}
	current := strings.Join(entries, ", ")
	answer, err := text(ctx, huh.NewInput().Title("Who may write to the bot?").Description(
		"User ids or @usernames, with commas. Unless an owner is set, the first id is the owner's.\nLeave it empty to claim the bot with a one-time code."), current)
	if answer != current {
		w.changes[telegramKey+"allow_from"] = answer
	}
	return err
}

// list returns a list in gateway.json as it is written, so that a ${VAR} in it survives.
func (w *wizard) list(key string) ([]string, error) {
	written, err := w.Workspace.Get(key)
	if err != nil || written == "" {
		return nil, err
	}
	var elements []json.RawMessage
	if !strings.HasPrefix(written, "[") {
		return []string{written}, nil
	}
	if err := json.Unmarshal([]byte(written), &elements); err != nil {
		return nil, err
	}
	entries := make([]string, len(elements))
	for i, element := range elements {
		if json.Unmarshal(element, &entries[i]) != nil {
			entries[i] = string(element) // It is a number.
		}
	}
	return entries, nil
}
