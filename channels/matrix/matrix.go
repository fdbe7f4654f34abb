// Package matrix connects ohmo to a Matrix homeserver, through its client API.
// Encrypted rooms need a build with the tag goolm.
package matrix

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/pace"
	"github.com/ohmo-dev/ohmo/channels/matrix/internal/e2ee"
	"github.com/ohmo-dev/ohmo/internal/network/httpclient"
)

const name = "matrix"

// Config sets up a [Channel]. UserID and Password are required.
type Config struct {
	// UserID is the bot's whole id, such as "@ohmo:example.org".
	UserID, Password string
	// RecoveryKey lets the bot sign its device, if its account has been set up in another app.
	RecoveryKey string
	// BaseURL is the homeserver. It defaults to the one that the id's domain names.
	BaseURL string
	// GroupPolicy is "mention", the default, or "open" to hear every message in a room.
	GroupPolicy string
	// BridgeBots are the accounts of the user's own bridges. They may invite the bot,
	// and a chat that one of them bridges to a single person counts as private.
	BridgeBots []string
	// HTTPClient defaults to one that honours the proxy variables.
	HTTPClient *http.Client
	// Logger defaults to [slog.Default].
	Logger *slog.Logger
}

// Channel is one Matrix account. Until it is attached to a gateway it keeps its device's
// keys in memory, and signs the device out when Check or Listen ends.
type Channel struct {
	config   Config
	client   *http.Client
	log      *slog.Logger
	limits   *pace.Limits
	services channels.Services
	attached bool
	menu     atomic.Pointer[[]channels.Command]

	mu sync.Mutex
	// login is the one in use, and refused the last that the server has ended.
	login, refused login
	// loginFailure is repeated until loginAfter, since servers allow few tries.
	loginFailure error
	loginAfter   time.Time
}

var _ interface {
	channels.Channel
	channels.Attacher
	channels.Editor
	channels.Typist
	channels.FileSender
	channels.FileStreamer
	channels.MenuSetter
	channels.Checker
	channels.Downloader
	channels.ThreadReader
} = (*Channel)(nil)

// New checks the form of cfg, and uses no network. The error for a malformed
// id or a missing password wraps [channels.ErrCredentials].
func New(cfg Config) (*Channel, error) {
	cfg.UserID, cfg.GroupPolicy = strings.TrimSpace(cfg.UserID), strings.ToLower(strings.TrimSpace(cfg.GroupPolicy))
	if cfg.BaseURL = strings.TrimRight(strings.TrimSpace(cfg.BaseURL), "/"); cfg.BaseURL != "" && !strings.Contains(cfg.BaseURL, "://") {
		cfg.BaseURL = "https://" + cfg.BaseURL
	}
	switch {
	case !isUserID(cfg.UserID):
		return nil, fmt.Errorf("%w: user_id for Matrix must be the bot's whole id, such as @ohmo:example.org", channels.ErrCredentials)
	case cfg.Password == "":
		return nil, fmt.Errorf("%w: Matrix needs the password of the bot's account", channels.ErrCredentials)
	case cfg.BaseURL != "" && !isURL(cfg.BaseURL, "http", "https"):
		return nil, errors.New("api_base_url for Matrix must be a URL such as https://matrix.example.org")
	case cfg.GroupPolicy != "" && cfg.GroupPolicy != "mention" && cfg.GroupPolicy != "open":
		return nil, fmt.Errorf(`group_policy for Matrix must be "mention" or "open", not %q`, cfg.GroupPolicy)
	case slices.ContainsFunc(cfg.BridgeBots, func(id string) bool { return !isUserID(id) }):
		return nil, errors.New("bridge_bots for Matrix must list whole ids, such as @signalbot:example.org")
	}
	// Synapse allows an account ten events at once and then one in five seconds, of which previews may use only some.
	previews := pace.Budget{Rate: pace.Rate{Gap: 6 * time.Second, Burst: 2}, PerMinute: 10}
	unlimited := pace.Rate{Burst: 4}
	return &Channel{
		config: cfg, client: cmp.Or(cfg.HTTPClient, httpclient.Default()), log: cmp.Or(cfg.Logger, slog.Default()),
		limits: pace.New(unlimited, func(string) pace.Rate { return unlimited }).WithBudget(previews), services: newStandalone(),
	}, nil
}

func isUserID(text string) bool {
	local, server, _ := strings.Cut(text, ":")
	return len(local) > 1 && local[0] == '@' && server != "" && !strings.ContainsFunc(text, unicode.IsSpace)
}

func isURL(address string, schemes ...string) bool {
	u, err := url.Parse(address)
	return err == nil && u.Host != "" && slices.Contains(schemes, u.Scheme) && !strings.ContainsAny(address, "?#")
}

// Name returns "matrix".
func (c *Channel) Name() string { return name }

// Attach implements [channels.Attacher].
func (c *Channel) Attach(s channels.Services) { c.services, c.attached = s, true }

// SetMenu implements [channels.MenuSetter]. Matrix has no menu, but the names tell which words after a "!" are commands.
func (c *Channel) SetMenu(_ context.Context, commands []channels.Command) error {
	c.menu.Store(&commands)
	return nil
}

// Check implements [channels.Checker].
func (c *Channel) Check(ctx context.Context) (string, error) {
	defer c.signOutUnlessAttached(ctx)
	if err := c.call(ctx, http.MethodGet, v3("account", "whoami"), nil, nil); err != nil {
		return "", err
	}
	if !e2ee.Available {
		return c.config.UserID + " (unencrypted rooms only: this build lacks the tag goolm)", nil
	}
	device, err := c.device(ctx)
	if err == nil {
		err = device.CheckRecoveryKey(ctx, c.config.RecoveryKey)
	}
	return c.config.UserID, err
}
