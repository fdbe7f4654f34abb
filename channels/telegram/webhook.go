package telegram

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/go-telegram/bot"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/supervise"
	"github.com/ohmo-dev/ohmo/channels/internal/webhook"
	"github.com/ohmo-dev/ohmo/internal/network/backoff"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const (
	// watchEvery is how often Telegram is asked whether its calls get through.
	watchEvery = time.Minute
	// webhookNote is set while the bot's webhook is ours, so that polling may remove it.
	webhookNote = "webhook"
)

var secretForm = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z0-9_-]{1,256}$`) })

// webhookSecret derives a missing secret from the token, so that all replicas agree on it.
func webhookSecret(cfg Config, token string) (string, error) {
	secret := strings.TrimSpace(cfg.WebhookSecret)
	switch {
	case cfg.WebhookURL == "":
		return "", nil
	case !strings.HasPrefix(cfg.WebhookURL, "https://") && cfg.BaseURL == "":
		return "", errors.New("webhook_url for Telegram must start with https://")
	case secret == "":
		sum := sha256.Sum256([]byte("webhook " + token))
		return hex.EncodeToString(sum[:]), nil
	case !secretForm().MatchString(secret):
		return "", errors.New("webhook_secret for Telegram may hold only letters, digits, _ and -")
	}
	return secret, nil
}

// Handler implements [channels.Webhook]. The SDK's own answers 200 before the
// update is stored, and to a wrong secret too.
func (c *Channel) Handler(r channels.Receiver) http.Handler {
	if c.webhookURL == "" {
		return nil
	}
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if subtle.ConstantTimeCompare([]byte(req.Header.Get("X-Telegram-Bot-Api-Secret-Token")), []byte(c.webhookSecret)) != 1 {
			http.Error(w, "the secret token is wrong or missing", http.StatusUnauthorized)
			return
		}
		body, ok := webhook.Body(w, req)
		if !ok {
			return
		}
		answer, err := c.take(req.Context(), r, body)
		if err != nil {
			c.log.Warn("could not store a Telegram update; it will be sent again", "error", err)
			http.Error(w, "try again", http.StatusServiceUnavailable)
		} else if answer != nil {
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(struct { // the click is stored either way
				Method string `json:"method"`
				*bot.AnswerCallbackQueryParams
			}{"answerCallbackQuery", answer})
		}
	})
}

// keepWebhook registers the webhook, and reports when Telegram cannot reach it.
func (c *Channel) keepWebhook(ctx context.Context, r channels.Receiver) error {
	return supervise.Run(ctx, r, func(ctx context.Context) error {
		if err := r.Remember(ctx, webhookNote, "set"); err != nil {
			return err
		}
		if err := c.setWebhook(ctx); err != nil {
			return err
		}
		r.Health(nil)
		for {
			if err := backoff.Sleep(ctx, watchEvery); err != nil {
				return err
			}
			info, err := c.sdk.GetWebhookInfo(ctx)
			switch {
			case err != nil:
				return unwrapSDK(err)
			case info.URL != c.webhookURL:
				return errors.New("another program changed this bot's webhook; give each program its own bot")
			case info.PendingUpdateCount > 0 && time.Since(time.Unix(int64(info.LastErrorDate), 0)) < 2*watchEvery:
				r.Health(fmt.Errorf("webhook_url does not work (Telegram says: %s); check that it leads to /channels/telegram", clip.Line(info.LastErrorMessage, 200)))
			default:
				r.Health(nil)
			}
		}
	})
}

func (c *Channel) setWebhook(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, quickTimeout)
	defer cancel()
	// One connection keeps the updates in order.
	_, err := c.sdk.SetWebhook(ctx, &bot.SetWebhookParams{
		URL: c.webhookURL, SecretToken: c.webhookSecret, AllowedUpdates: updateKinds, MaxConnections: 1,
	})
	return unwrapSDK(err)
}

// dropOwnWebhook removes a webhook that an earlier configuration set. Another
// program's is left alone.
func (c *Channel) dropOwnWebhook(ctx context.Context, r channels.Receiver) error {
	if notes, err := r.Recall(ctx, webhookNote); err != nil || len(notes) == 0 {
		return err
	}
	callCtx, cancel := context.WithTimeout(ctx, quickTimeout)
	defer cancel()
	if _, err := c.sdk.DeleteWebhook(callCtx, &bot.DeleteWebhookParams{}); err != nil {
		return unwrapSDK(err)
	}
	return r.Remember(ctx, webhookNote, "")
}
