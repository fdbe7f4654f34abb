package config

import (
	"errors"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/ohmo-dev/ohmo/internal/platforms"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// gatewayJSON is gateway.json as it is written. The comments on its fields, at any
// depth, become docs/reference/configuration.md, with {channels} and {account} filled in.
type gatewayJSON struct {
	// The model's profile. `OPENHARNESS_PROFILE` beats it.
	ProviderProfile string `json:"provider_profile"`
	// Any of {channels}. Default: those with a token.
	EnabledChannels []channelName `json:"enabled_channels" split:"comma"`
	// The owner's accounts, as {account}.
	Owner []account `json:"owner" split:"comma" env:"OHMO_OWNER"`
	// `person` makes someone's private chats one conversation; `chat-thread` keeps them apart. Default: `person`.
	SessionRouting string `json:"session_routing" oneof:"person,chat-thread"`
	// A message during a turn joins it (`steer`), waits (`queue`) or ends it (`interrupt`). Default: `steer`.
	BusyMode string `json:"busy_mode" oneof:"steer,queue,interrupt"`
	// Beats `permission.mode` of settings.json.
	PermissionMode string `json:"permission_mode" oneof:"default,plan,full_auto"`
	// Show replies as they are written, and a line for the tools in use. Default: `true`.
	SendProgress  bool `json:"send_progress"`
	SendToolHints bool `json:"send_tool_hints"`
	// `false` turns the sandbox off, unless `sandbox.enabled` of settings.json is `true`. The `false` that the Python
	// version wrote for everyone does not count. Default: `true`.
	SandboxEnabled *bool `json:"sandbox_enabled"`
	// `DEBUG`, `INFO`, `WARNING` or `ERROR`. Default: `INFO`.
	LogLevel string `json:"log_level" oneof:"DEBUG,INFO,WARNING,WARN,ERROR,CRITICAL" env:"OPENHARNESS_LOG_LEVEL"`
	// `pairing` puts a stranger's first private message to the owner; `allowlist` ignores it. Default: `allowlist`.
	DMPolicy string `json:"dm_policy" oneof:"allowlist,pairing" env:"OHMO_DM_POLICY"`
	// For new people: `en` or `zh`. Default: `en`.
	Language language `json:"language" env:"OHMO_LANGUAGE"`
	// For new people and budgets, as `Europe/Lisbon`. Default: the machine's.
	Timezone timezone `json:"timezone" env:"OHMO_TIMEZONE"`
	// Where the agent works. A relative path starts at the workspace. Default: `work`.
	WorkingDir string `json:"working_dir"`
	// A `postgres://` URL. Default: `ohmo.db` in the workspace.
	DatabaseURL databaseURL `json:"database_url" env:"OHMO_DATABASE_URL"`
	HTTP        struct {
		// For the console, health checks, metrics and webhooks. Port 0 picks a free one. Default: `127.0.0.1:7420`.
		Listen listenAddress `json:"listen" env:"OHMO_HTTP_LISTEN"`
		// Where browsers reach the console, with no path.
		PublicURL publicURL `json:"public_url" env:"OHMO_HTTP_PUBLIC_URL"`
		// A bearer token that opens `/metrics`, and nothing else.
		MetricsToken string `json:"metrics_token" env:"OHMO_HTTP_METRICS_TOKEN"`
	} `json:"http"`
	Channels channelsJSON `json:"channel_configs"`
	// Turns voice notes into text.
	Transcription transcriptionJSON `json:"transcription"`
	// Makes the voice notes of `speak` and `/voice`.
	Speech speechJSON `json:"speech"`
	// What is done for memory in the background.
	Memory memoryJSON `json:"memory"`
	// The most that may be spent on models.
	Budget budgetJSON `json:"budget"`
	// The disk space for each member's files, in MB; 0 means no limit. Default: 1024.
	MemberQuota *count `json:"member_quota_mb"`
	// Lets members use the owner's subscription.
	ShareSubscription bool `json:"share_subscription"`
	Heartbeat         struct {
		// How often heartbeat.md is looked at. Default: `30m`.
		Every interval `json:"every"`
		// When it is not, as `22:00-08:00`.
		QuietHours quietHours `json:"quiet_hours"`
	} `json:"heartbeat"`
	Triggers map[string]Trigger `json:"triggers"`
	// What is older than this is removed every hour; 0 keeps it for ever. Conversations, memory and the audit log always
	// stay.
	Retention retentionJSON `json:"retention"`
	// The automatic backups.
	Backups backupsJSON `json:"backups"`
	// Of the log's lines. Default: `text`.
	LogFormat string `json:"log_format" oneof:"text,json" env:"OHMO_LOG_FORMAT"`

	// With both set, the owner may use the listed ones of `permissions`, `config` and `plugin` from a chat app.
	AllowRemoteAdminCommands   bool     `json:"allow_remote_admin_commands"`
	AllowedRemoteAdminCommands []string `json:"allowed_remote_admin_commands" split:"comma"`
}

type channelName string

func (n *channelName) UnmarshalText(text []byte) error {
	name, err := platforms.ParseName(string(text))
	*n = channelName(name)
	return err
}

// account is "channel:id". Only a built-in platform's ids can be checked while the file is decoded.
type account string

func (a *account) UnmarshalText(text []byte) error {
	parsed, err := platforms.Set(nil).ParseAccount(string(text))
	*a = account(parsed)
	return err
}

type language string

func (l *language) UnmarshalText(text []byte) error {
	known, ok := lang.Parse(string(text))
	if !ok {
		return errors.New(`must be "en" or "zh"`)
	}
	*l = language(known)
	return nil
}

// ParseTimezone finds a time zone by its name, in any letter case.
func ParseTimezone(name string) (*time.Location, error) {
	var z timezone
	err := z.UnmarshalText([]byte(name))
	return z.location, err
}

type timezone struct{ location *time.Location }

func (z *timezone) UnmarshalText(text []byte) error {
	name := strings.ReplaceAll(string(text), " ", "_")
	for _, spelling := range []string{name, titleCase(name), strings.ToUpper(name)} {
		if location, err := time.LoadLocation(spelling); err == nil {
			z.location = location
			return nil
		}
	}
	return errors.New("must be a time zone such as Europe/Lisbon, Asia/Shanghai or UTC")
}

func titleCase(name string) string {
	previous := '/'
	return strings.Map(func(r rune) rune {
		first := !unicode.IsLetter(previous)
		if previous = r; first {
			return unicode.ToUpper(r)
		}
		return unicode.ToLower(r)
	}, name)
}

type databaseURL string

func (u *databaseURL) UnmarshalText(text []byte) error {
	scheme, rest, _ := strings.Cut(string(text), "://")
	if scheme = strings.ToLower(scheme); scheme != "postgres" && scheme != "postgresql" {
		return errors.New("must be a URL such as postgres://user:password@host/ohmo, or unset for the embedded database")
	}
	*u = databaseURL(scheme + "://" + rest)
	return nil
}

type listenAddress string

func (a *listenAddress) UnmarshalText(text []byte) error {
	host, port, err := net.SplitHostPort(string(text))
	if err != nil {
		host, port = "127.0.0.1", string(text)
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return errors.New("must be an address and a port, such as 127.0.0.1:7420")
	}
	*a = listenAddress(net.JoinHostPort(host, port))
	return nil
}

// publicURL is an origin, spelt as a browser would send it.
type publicURL string

func (p *publicURL) UnmarshalText(text []byte) error {
	u, err := url.Parse(strings.TrimSpace(string(text)))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil || strings.Trim(u.Path, "/")+u.RawQuery+u.Fragment != "" {
		return errors.New("must be the address that you open in a browser, with no path, such as https://ohmo.example.com")
	}
	usualPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	*p = publicURL(u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), usualPort))
	return nil
}
