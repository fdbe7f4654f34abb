// Package discord connects ohmo to Discord, through its gateway and REST API.
package discord

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/bwmarrin/discordgo"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/cache"
	"github.com/ohmo-dev/ohmo/internal/network/httpclient"
)

const (
	name       = "discord"
	apiVersion = "10"

	neededIntents = int(discordgo.IntentGuilds | discordgo.IntentGuildMessages | discordgo.IntentDirectMessages | discordgo.IntentMessageContent |
		discordgo.IntentGuildMessageReactions | discordgo.IntentDirectMessageReactions)
)

// Config sets up a [Channel]. Only Token is required.
type Config struct {
	// Token comes from the Bot page of Discord's developer portal.
	Token string
	// BaseURL defaults to https://discord.com. It may end in /api or /api/vN.
	BaseURL string
	// GatewayURL replaces the websocket address that Discord gives. It is ignored
	// when BaseURL is set.
	GatewayURL string
	// Intents are asked for on top of those that the channel needs.
	Intents int
	// GroupPolicy is "mention", the default, or "open" to hear every message in a server.
	GroupPolicy string
	// HTTPClient carries all traffic, the websocket too. It defaults to one that
	// honours the proxy variables.
	HTTPClient *http.Client
	// Logger defaults to [slog.Default].
	Logger *slog.Logger
}

// Channel is one Discord bot.
type Channel struct {
	api        *api
	limits     limits
	log        *slog.Logger
	gatewayURL string
	intents    int
	open       bool

	rooms        cache.Map[string, room]   // by channel id
	privateChats cache.Map[string, string] // channel ids by user id
	botRoles     cache.Map[string, string] // role ids by server id
	posted       cache.Map[string, string] // nonces by message id
	menu         atomic.Pointer[[]channels.Command]
}

var _ interface {
	channels.Channel
	channels.Editor
	channels.Typist
	channels.FileSender
	channels.MenuSetter
	channels.Checker
	channels.Downloader
	channels.ThreadReader
} = (*Channel)(nil)

var (
	tokenForm = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:Bot +)?([A-Za-z0-9_.=+/-]+)$`) })
	apiSuffix = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(/api(/v[0-9]+)?)?/*$`) })
)

// New checks the form of cfg, and uses no network. The error for a malformed
// token wraps [channels.ErrCredentials].
func New(cfg Config) (*Channel, error) {
	token := tokenForm().FindStringSubmatch(strings.TrimSpace(cfg.Token))
	if token == nil {
		return nil, fmt.Errorf("%w: a Discord bot token is letters, digits and dots, with no spaces; copy all of it from the Bot page of the developer portal", channels.ErrCredentials)
	}
	base, gateway := strings.TrimSpace(cfg.BaseURL), strings.TrimSpace(cfg.GatewayURL)
	if base != "" {
		gateway = ""
	}
	base = cmp.Or(base, "https://discord.com")
	policy := strings.ToLower(strings.TrimSpace(cfg.GroupPolicy))
	switch {
	case !isURL(base, "http") || strings.ContainsAny(base, "?#"):
		return nil, errors.New("api_base_url for Discord must be a URL such as https://discord.com")
	case gateway != "" && !isURL(gateway, "ws"):
		return nil, errors.New("gateway_url for Discord must be a URL such as wss://gateway.discord.gg; remove it to use the one that Discord gives")
	case policy != "" && policy != "mention" && policy != "open":
		return nil, fmt.Errorf(`group_policy for Discord must be "mention" or "open", not %q`, cfg.GroupPolicy)
	case cfg.Intents < 0:
		return nil, errors.New("intents for Discord cannot be negative; remove it, since ohmo asks for those that it needs")
	}
	return &Channel{
		api:        &api{client: cmp.Or(cfg.HTTPClient, httpclient.Default()), root: apiSuffix().ReplaceAllString(base, "") + "/api/v" + apiVersion, token: token[1]},
		limits:     newLimits(),
		log:        cmp.Or(cfg.Logger, slog.Default()),
		gatewayURL: gateway,
		intents:    neededIntents | cfg.Intents,
		open:       policy == "open",
	}, nil
}

// isURL accepts a scheme and its secure twin.
func isURL(address, scheme string) bool {
	u, err := url.Parse(address)
	return err == nil && u.Host != "" && (u.Scheme == scheme || u.Scheme == scheme+"s")
}

// Name returns "discord".
func (c *Channel) Name() string { return name }
