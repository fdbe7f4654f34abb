// Package telegram connects ohmo to Telegram's Bot API by long polling or a webhook.
package telegram

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/cache"
	"github.com/ohmo-dev/ohmo/channels/internal/pace"
	"github.com/ohmo-dev/ohmo/internal/network/httpclient"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const (
	name = "telegram"

	// callTimeout bounds a call, since a dead connection gives no error by itself.
	callTimeout = 30 * time.Second
)

// Config sets up a [Channel]. Only Token is required.
type Config struct {
	// Token comes from @BotFather.
	Token string
	// BaseURL defaults to https://api.telegram.org.
	BaseURL string
	// HTTPClient defaults to one that honours the proxy variables. It must allow
	// a request at least 30 s.
	HTTPClient *http.Client
	// ReplyToMessage quotes the message being answered in private chats too.
	ReplyToMessage bool
	// WebhookURL, if set, is the public address of [Channel.Handler], and
	// replaces polling. WebhookSecret defaults to one derived from Token.
	WebhookURL, WebhookSecret string
	// Logger defaults to [slog.Default].
	Logger *slog.Logger
}

// Channel is one Telegram bot.
type Channel struct {
	api            *api
	sdk            *bot.Bot
	limits         *pace.Limits
	log            *slog.Logger
	replyToMessage bool

	webhookURL, webhookSecret string
	me                        atomic.Pointer[models.User]

	// versions holds what recent messages last said, by their keys.
	versions cache.Map[string, [sha256.Size]byte]
	// successors holds the supergroup that a group became. After a restart, Telegram's refusal names it again.
	successors cache.Map[int64, int64]
	// throttledPreviews holds each chat's preview that may not be edited for now.
	throttledPreviews cache.Map[int64, int]
}

var _ interface {
	channels.Channel
	channels.Editor
	channels.Typist
	channels.Drafter
	channels.Advisor
	channels.FileSender
	channels.MenuSetter
	channels.Checker
	channels.Webhook
	channels.Downloader
} = (*Channel)(nil)

var tokenForm = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[0-9]+:([A-Za-z0-9_-]+)$`) })

// New checks the form of cfg, and uses no network. The error for a malformed
// token wraps [channels.ErrCredentials].
func New(cfg Config) (*Channel, error) {
	token := tokenForm().FindStringSubmatch(strings.TrimSpace(cfg.Token))
	if token == nil {
		return nil, fmt.Errorf("%w: a Telegram bot token is digits, a colon, then letters and digits; copy all of it from @BotFather", channels.ErrCredentials)
	}
	base := cmp.Or(strings.TrimRight(strings.TrimSpace(cfg.BaseURL), "/"), "https://api.telegram.org")
	if u, err := url.Parse(base); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || strings.ContainsAny(base, "?#") {
		return nil, errors.New("api_base_url for Telegram must be a URL such as https://api.telegram.org")
	}
	secret, err := webhookSecret(cfg, token[0])
	if err != nil {
		return nil, err
	}
	api := &api{client: cmp.Or(cfg.HTTPClient, httpclient.Default()), root: base + "/bot" + token[0] + "/", files: base + "/file/bot" + token[0] + "/", token: token[0], secret: token[1]}
	sdk, err := bot.New(token[0], bot.WithServerURL(base), bot.WithHTTPClient(callTimeout, api), bot.WithSkipGetMe())
	if err != nil {
		return nil, err
	}
	return &Channel{
		api:            api,
		sdk:            sdk,
		limits:         newLimits(),
		log:            cmp.Or(cfg.Logger, slog.Default()),
		replyToMessage: cfg.ReplyToMessage,
		webhookURL:     cfg.WebhookURL,
		webhookSecret:  secret,
	}, nil
}

// Name returns "telegram".
func (c *Channel) Name() string { return name }

// Check implements [channels.Checker].
func (c *Channel) Check(ctx context.Context) (string, error) {
	me, err := c.identify(ctx)
	if err != nil {
		return "", err
	}
	c.me.Store(me)
	return "@" + me.Username, nil
}

// Advice implements [channels.Advisor].
func (c *Channel) Advice() string {
	if me := c.me.Load(); me == nil || !me.CanJoinGroups || me.CanReadAllGroupMessages {
		return ""
	}
	return "privacy mode is on, so in a group where it is no admin the bot hears none of the talk, and may miss mentions; " +
		"to change that, send /setprivacy to @BotFather, choose Disable, and add the bot to its groups again"
}

func (c *Channel) identify(ctx context.Context) (*models.User, error) {
	ctx, cancel := context.WithTimeout(ctx, quickTimeout)
	defer cancel()
	me, err := c.sdk.GetMe(ctx)
	return me, unwrapSDK(err)
}

// self returns the bot's own account, which it asks the platform for only once.
func (c *Channel) self(ctx context.Context) (*models.User, error) {
	if me := c.me.Load(); me != nil {
		return me, nil
	}
	me, err := c.identify(ctx)
	if err == nil {
		c.me.Store(me)
	}
	return me, err
}

var commandName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-z0-9_]{1,32}$`) })

// SetMenu implements [channels.MenuSetter]. Telegram refuses a whole menu for
// one bad entry, so those it cannot list are left out. They still work when typed.
func (c *Channel) SetMenu(ctx context.Context, commands []channels.Command) error {
	menu := []models.BotCommand{}
	for _, command := range commands {
		if commandName().MatchString(command.Name) && len(menu) < 100 {
			menu = append(menu, models.BotCommand{Command: command.Name, Description: cmp.Or(clip.Line(command.Description, 256), command.Name)})
		}
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_, err := c.sdk.SetMyCommands(ctx, &bot.SetMyCommandsParams{Commands: menu})
	return unwrapSDK(err)
}
