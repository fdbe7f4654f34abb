// Package feishu connects ohmo to Feishu and Lark, by the long connection or
// the encrypted webhook.
package feishu

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	larkcore "github.com/larksuite/oapi-sdk-go/v3/core"
	larkcardkit "github.com/larksuite/oapi-sdk-go/v3/service/cardkit/v1"
	larkim "github.com/larksuite/oapi-sdk-go/v3/service/im/v1"
	"golang.org/x/sync/semaphore"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/cache"
	"github.com/ohmo-dev/ohmo/channels/internal/pace"
	"github.com/ohmo-dev/ohmo/internal/network/httpclient"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const (
	name = "feishu"

	// callTimeout bounds a call, since a dead connection gives no error by itself.
	callTimeout = 30 * time.Second
)

// Config sets up a [Channel]. Only AppID and AppSecret are required.
type Config struct {
	// AppID and AppSecret come from the developer console.
	AppID, AppSecret string
	// EncryptKey and VerificationToken serve the webhook. The token is checked if set.
	EncryptKey, VerificationToken string
	// Webhook takes events over HTTP instead of the long connection. It needs EncryptKey.
	Webhook bool
	// BaseURL defaults to https://open.feishu.cn. Lark's is https://open.larksuite.com.
	BaseURL string
	// HTTPClient carries all traffic, the socket's too. It defaults to one that
	// honours the proxy variables.
	HTTPClient *http.Client
	// GroupPolicy is "open", "mention", "managed" or, by default, "managed_or_mention".
	GroupPolicy string
	// Managed reports whether a group is a managed one. If it is nil, none is.
	Managed func(chat string) bool
	// BotNames address the bot when typed after "@" as plain text.
	BotNames []string
	// BotOpenID is asked of Feishu if empty.
	BotOpenID string
	// ReactEmoji, such as "OK", marks a message when its answer is begun. Empty means none.
	ReactEmoji string
	// Logger defaults to [slog.Default].
	Logger *slog.Logger
}

// Channel is the bot of one Feishu or Lark app.
type Channel struct {
	cfg     Config
	log     *slog.Logger
	api     *api
	im      *larkim.V1
	cardKit *larkcardkit.V1
	// limits paces each chat, and cardLimits each streaming card. appLimit only
	// holds the pauses that cover all chats.
	limits, cardLimits, appLimit *pace.Limits

	botID atomic.Pointer[string]
	// names holds those of people and groups, and privateChats each person's chat, by id.
	names, privateChats cache.Map[string, string]
	// unmarked holds each place's latest message, until it gets ReactEmoji.
	unmarked cache.Map[string, string]
	// heard holds the version of each human's message that was handed over, and posted the bot's own, by Feishu's id.
	heard  cache.Map[string, uint64]
	posted cache.Map[string, ownMessage]
	// getsEdits is set once an event has shown that the app subscribes to edits.
	getsEdits atomic.Bool
	streams   streams
	typedName *regexp.Regexp
	// uploading is full while a large file is being sent.
	uploading chan struct{}
}

var _ interface {
	channels.Channel
	channels.Editor
	channels.Typist
	channels.FileSender
	channels.Checker
	channels.Webhook
	channels.Downloader
	channels.ThreadReader
	channels.GroupCreator
} = (*Channel)(nil)

// New checks the form of cfg, and uses no network. The error for a missing id or
// secret wraps [channels.ErrCredentials].
func New(cfg Config) (*Channel, error) {
	if err := cfg.complete(); err != nil {
		return nil, err
	}
	api := &api{client: cfg.HTTPClient, base: cfg.BaseURL, appID: cfg.AppID, secret: cfg.AppSecret, renewing: semaphore.NewWeighted(1)}
	api.quota.changed = make(chan struct{}, 1)
	// With its token cache off the SDK sends no token, and api adds ours.
	sdk := &larkcore.Config{
		BaseUrl: cfg.BaseURL, AppId: cfg.AppID, AppSecret: cfg.AppSecret, AppType: larkcore.AppTypeSelfBuilt,
		HttpClient: api, Logger: discardLogger{},
	}
	larkcore.NewSerialization(sdk)
	return &Channel{
		cfg: cfg, log: cfg.Logger, api: api, im: larkim.New(sdk), cardKit: larkcardkit.New(sdk),
		limits: pace.New(appRate, each(chatRate)), cardLimits: pace.New(appRate, each(cardRate)), appLimit: pace.New(pace.Rate{}, each(pace.Rate{})),
		typedName: typedNames(cfg.BotNames), uploading: make(chan struct{}, 1),
	}, nil
}

// complete checks the settings and fills in the defaults.
func (cfg *Config) complete() error {
	cfg.AppID, cfg.AppSecret = strings.TrimSpace(cfg.AppID), strings.TrimSpace(cfg.AppSecret)
	if cfg.AppID == "" || cfg.AppSecret == "" {
		return fmt.Errorf("%w: Feishu needs both app_id and app_secret; copy them from Credentials & Basic Info in the developer console", channels.ErrCredentials)
	}
	if cfg.Webhook && cfg.EncryptKey == "" {
		return errors.New("the Feishu webhook needs encrypt_key, which signs its requests; set one under Events & Callbacks in the developer console")
	}
	cfg.BaseURL = cmp.Or(strings.TrimRight(strings.TrimSpace(cfg.BaseURL), "/"), "https://open.feishu.cn")
	if u, err := url.Parse(cfg.BaseURL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || strings.ContainsAny(cfg.BaseURL, "?#") {
		return errors.New("api_base_url for Feishu must be a URL such as https://open.feishu.cn")
	}
	switch cfg.GroupPolicy = cmp.Or(cfg.GroupPolicy, "managed_or_mention"); cfg.GroupPolicy {
	case "open", "mention", "managed", "managed_or_mention":
	default:
		return fmt.Errorf("group_policy for Feishu must be open, mention, managed or managed_or_mention, not %q", cfg.GroupPolicy)
	}
	if cfg.Managed == nil {
		cfg.Managed = func(string) bool { return false }
	}
	cfg.Logger, cfg.HTTPClient = cmp.Or(cfg.Logger, slog.Default()), cmp.Or(cfg.HTTPClient, httpclient.Default())
	return nil
}

// Name returns "feishu".
func (c *Channel) Name() string { return name }

// CreateGroup implements [channels.GroupCreator]. The user owns the group.
func (c *Channel) CreateGroup(ctx context.Context, title, user string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	resp, err := c.im.Chat.Create(ctx, larkim.NewCreateChatReqBuilder().UserIdType("open_id").SetBotManager(true).Body(&larkim.CreateChatReqBody{
		Name: new(clip.Line(title, 60)), OwnerId: &user, UserIdList: []string{user}, ChatMode: new("group"), ChatType: new("private"),
	}).Build())
	if err != nil {
		return "", err
	}
	return required(value(resp.Data).ChatId)
}

// discardLogger stands in for the SDK's logger, which writes to standard output.
type discardLogger struct{}

func (discardLogger) Debug(context.Context, ...any) {}
func (discardLogger) Info(context.Context, ...any)  {}
func (discardLogger) Warn(context.Context, ...any)  {}
func (discardLogger) Error(context.Context, ...any) {}
