// Package slack connects ohmo to Slack, by Socket Mode or the Events API.
package slack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/slack-go/slack"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/cache"
	"github.com/ohmo-dev/ohmo/channels/internal/pace"
)

const (
	name = "slack"

	// callTimeout bounds a call, since a dead connection gives no error by itself.
	callTimeout = 20 * time.Second
)

// Config sets up a [Channel]. It needs BotToken, and AppToken or, with Events,
// SigningSecret.
type Config struct {
	// BotToken starts with "xoxb-", and AppToken with "xapp-".
	BotToken, AppToken, SigningSecret string
	// Events has Slack call [Channel.Handler], in place of Socket Mode.
	Events bool
	// BaseURL defaults to https://slack.com. It may end in /api.
	BaseURL string
	// HTTPClient carries all traffic, the websocket's too. It defaults to one that
	// honours the proxy variables.
	HTTPClient *http.Client
	// ReplyInThread answers a group's top-level message in a thread under it.
	ReplyInThread bool
	// GroupPolicy says what the bot answers in groups: "mention" (the default) is
	// what addresses it, "open" is everything, and "allowlist" is everything in the
	// chats whose ids are in GroupAllowFrom and nothing elsewhere.
	GroupPolicy    string
	GroupAllowFrom []string
	// IgnoreDMs drops what is said in private chats.
	IgnoreDMs bool
	// ReactEmoji, such as "eyes", is put on a message when its answer is begun, and stays.
	ReactEmoji string
	// Logger defaults to [slog.Default].
	Logger *slog.Logger
}

// Channel is one Slack app in one workspace.
type Channel struct {
	api    *api
	sdk    *slack.Client
	log    *slog.Logger
	policy policy
	names  *directory

	events        bool
	signingSecret string
	emoji         string

	posts, edits, streams, appends, stops *pace.Limits
	// privateChats holds each user's chat with the bot.
	privateChats cache.Map[string, string]
	previews     cache.Map[messageRef, preview]
	signs        signs

	me        atomic.Pointer[identity]
	menu      atomic.Pointer[[]channels.Command]
	listening atomic.Pointer[session]
}

var _ interface {
	channels.Channel
	channels.Editor
	channels.Typist
	channels.TypingStopper
	channels.Advisor
	channels.FileSender
	channels.MenuSetter
	channels.Checker
	channels.Webhook
	channels.Downloader
	channels.ThreadReader
} = (*Channel)(nil)

// New checks the form of cfg, and uses no network. The error for a missing or
// malformed credential wraps [channels.ErrCredentials].
func New(cfg Config) (*Channel, error) {
	for _, secret := range []*string{&cfg.BotToken, &cfg.AppToken, &cfg.SigningSecret} {
		*secret = strings.TrimSpace(*secret)
	}
	if err := checkCredentials(cfg); err != nil {
		return nil, err
	}
	policy, err := newPolicy(cfg)
	if err != nil {
		return nil, err
	}
	api, err := newAPI(cfg)
	if err != nil {
		return nil, err
	}
	sdk := slack.New(cfg.BotToken, slack.OptionAPIURL(api.root.String()), slack.OptionAppLevelToken(cfg.AppToken), slack.OptionHTTPClient(api))
	log := cmp.Or(cfg.Logger, slog.Default())
	return &Channel{
		api: api, sdk: sdk, log: log, policy: policy, names: &directory{sdk: sdk, log: log},
		events: cfg.Events, signingSecret: cfg.SigningSecret, emoji: strings.Trim(cfg.ReactEmoji, ": "),
		posts: newPostLimits(), edits: newEditLimits(),
		// Slack allows 20 starts and stops of streams in a minute, and 100 additions.
		streams: newLimit(6*time.Second, 10), appends: newLimit(750*time.Millisecond, 20), stops: newLimit(0, 2),
	}, nil
}

var (
	botTokenForm = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^xoxb-[\w.-]+$`) })
	appTokenForm = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^xapp-[\w.-]+$`) })
)

func checkCredentials(cfg Config) error {
	var fix string
	switch {
	case !botTokenForm().MatchString(cfg.BotToken):
		fix = "Slack's bot_token starts with xoxb-; copy all of it from the app's OAuth & Permissions page"
	case cfg.Events && cfg.SigningSecret == "":
		fix = "Slack's Events API needs signing_secret; copy it from the app's Basic Information page"
	case !cfg.Events && !appTokenForm().MatchString(cfg.AppToken):
		fix = "Slack's app_token starts with xapp-; make one with the scope connections:write on the app's Basic Information page"
	default:
		return nil
	}
	return fmt.Errorf("%w: %s", channels.ErrCredentials, fix)
}

// Name returns "slack".
func (c *Channel) Name() string { return name }

// SetMenu implements [channels.MenuSetter]. Slack's menu is fixed by the app's
// manifest, so this only teaches the channel which words are commands.
func (c *Channel) SetMenu(_ context.Context, commands []channels.Command) error {
	c.menu.Store(new(slices.Clone(commands)))
	return nil
}

// identity is the bot's own account.
type identity struct {
	user, bot, team, handle string
	// scopes is nil if Slack did not say.
	scopes []string
}

func (c *Channel) identify(ctx context.Context) (*identity, error) {
	auth, err := c.sdk.AuthTestContext(ctx)
	if err != nil {
		return nil, err
	}
	me := &identity{user: auth.UserID, bot: auth.BotID, team: auth.TeamID, handle: "@" + auth.User}
	if granted := auth.Header.Get("X-OAuth-Scopes"); granted != "" {
		me.scopes = strings.Fields(strings.ReplaceAll(granted, ",", " "))
	}
	c.me.Store(me)
	return me, nil
}

// self returns the bot's own account, which it asks the platform for only once.
func (c *Channel) self(ctx context.Context) (*identity, error) {
	if me := c.me.Load(); me != nil {
		return me, nil
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return c.identify(ctx)
}

var neededScopes = []string{
	"app_mentions:read", "channels:history", "channels:read", "chat:write", "commands", "files:read", "files:write",
	"groups:history", "groups:read", "im:history", "im:read", "im:write", "mpim:history", "mpim:read", "users:read",
}

// Check implements [channels.Checker].
func (c *Channel) Check(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	me, err := c.identify(ctx)
	if err != nil {
		return "", err
	}
	var appErr error
	if !c.events {
		// The address is never dialled, so no event is taken from a running gateway.
		if _, _, appErr = c.sdk.StartSocketModeContext(ctx); appErr != nil && !refused(appErr, "missing_scope") {
			return "", appErr
		}
	}
	return me.handle, errors.Join(c.checkScopes(me.scopes), appErr)
}

func (c *Channel) checkScopes(granted []string) error {
	missing := slices.Clone(neededScopes)
	if c.emoji != "" {
		missing = append(missing, "reactions:write")
	}
	missing = slices.DeleteFunc(missing, func(scope string) bool { return slices.Contains(granted, scope) })
	if granted == nil || len(missing) == 0 {
		return nil
	}
	return errors.New(lacksScopes(strings.Join(missing, ", ")))
}

// Advice implements [channels.Advisor].
func (c *Channel) Advice() string {
	me := c.me.Load()
	if me == nil || me.scopes == nil || slices.Contains(me.scopes, "reactions:read") {
		return ""
	}
	return "the bot does not see reactions; give the app the scope reactions:read and the events reaction_added and reaction_removed, and reinstall it"
}
