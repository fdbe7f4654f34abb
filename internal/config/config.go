package config

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
	"github.com/ohmo-dev/ohmo/internal/files/paths"
	"github.com/ohmo-dev/ohmo/internal/platforms"
	"github.com/ohmo-dev/ohmo/internal/python/defaults"
	"github.com/ohmo-dev/ohmo/internal/text/redact"
)

// Config is gateway.json with the defaults and the environment applied.
type Config struct {
	// ProviderProfile is empty if the model settings are to choose.
	ProviderProfile string
	// SessionRouting is "person" or "chat-thread".
	SessionRouting string
	// BusyMode is "steer", "queue" or "interrupt".
	BusyMode string
	// PermissionMode is "default", "plan" or "full_auto", or empty if it is unset.
	PermissionMode string
	// Language is "en" or "zh".
	Language string
	// DatabaseURL is empty for the embedded database.
	DatabaseURL string
	// WorkingDir is absolute. It may not exist.
	WorkingDir string

	SendProgress, SendToolHints bool
	// SandboxEnabled is nil if the user has not chosen.
	SandboxEnabled *bool

	LogLevel slog.Level
	Location *time.Location
	HTTP     HTTPConfig
	// Owner lists the owner's accounts, as CHANNEL:ID.
	Owner []string
	// EnabledChannels names the channels that run, in the file's order.
	EnabledChannels []string
	Channels        Channels
	// Platforms describes any channel by its name.
	Platforms platforms.Set
	// Transcription and Speech are as they were written, with no defaults.
	Transcription Service
	Speech        Speech
	Budget        Budget
	Heartbeat     HeartbeatConfig
	Memory        MemoryConfig
	Retention     Retention
	// KeptBackups is how many automatic backups of each kind stay.
	KeptBackups int
	// MemberQuota is the bytes that each member's files may take, or 0 for no limit.
	MemberQuota int64
	// LogJSON means a JSON object for each line of the log.
	LogJSON  bool
	Triggers map[string]Trigger
	// RemoteAdmin names the commands for configuration, plugins and permissions that the owner may use from a chat app.
	RemoteAdmin []string
	// ShareSubscription lets members use the owner's model subscription.
	ShareSubscription bool
	// Revision differs between two files if a gateway must restart to go from one to the other.
	Revision string

	// access says who may write to each enabled channel.
	access   map[string]channels.Summary
	secrets  []string
	warnings []string
	// addedElsewhere holds the channels that the file names, but that only another program can have.
	addedElsewhere []string
}

// HTTPConfig is where the gateway is reached.
type HTTPConfig struct {
	Listen string
	// PublicURL is the console's origin as browsers see it, such as "https://ohmo.example.com". It may be empty.
	PublicURL string
	// MetricsToken is for a scraper. It may be empty.
	MetricsToken string
}

// Service is an OpenAI-compatible endpoint beside the model's.
type Service struct {
	BaseURL, APIKey, Model, Proxy string
}

var logLevels = map[string]slog.Level{
	"DEBUG": slog.LevelDebug, "INFO": slog.LevelInfo, "WARN": slog.LevelWarn, "WARNING": slog.LevelWarn,
	"ERROR": slog.LevelError, "CRITICAL": slog.LevelError,
}

// Config reads gateway.json, which may be missing. An error names the file,
// the line and the key. A fault in a channel that is not in use is only a warning.
// If channels are given, they are enabled in place of the configured ones.
func (w Workspace) Config(given ...channels.Channel) (*Config, error) {
	file, err := jsonfile.Read(w.path(configFile))
	if err != nil {
		return nil, err
	}
	return w.configIn(file, given)
}

func (w Workspace) configIn(file *jsonfile.File, given []channels.Channel) (*Config, error) {
	known, err := platforms.Of(given)
	if err != nil {
		return nil, err
	}
	written, report := decode(file)
	c := &Config{
		Platforms:         known,
		Revision:          revisionOf(file),
		ProviderProfile:   written.ProviderProfile,
		SessionRouting:    cmp.Or(written.SessionRouting, "person"),
		BusyMode:          cmp.Or(written.BusyMode, "steer"),
		PermissionMode:    written.PermissionMode,
		Language:          cmp.Or(string(written.Language), "en"),
		DatabaseURL:       string(written.DatabaseURL),
		SendProgress:      written.SendProgress,
		SendToolHints:     written.SendToolHints,
		SandboxEnabled:    written.SandboxEnabled,
		ShareSubscription: written.ShareSubscription,
		LogLevel:          logLevels[written.LogLevel],
		Location:          cmp.Or(written.Timezone.location, time.Local),
		secrets:           slices.Concat(file.Secrets(), secretsInEnvironment()),
		warnings:          report.Warnings(),
	}
	c.HTTP = HTTPConfig{cmp.Or(string(written.HTTP.Listen), "127.0.0.1:7420"), string(written.HTTP.PublicURL), written.HTTP.MetricsToken}
	c.Transcription, c.Speech, c.Memory = written.Transcription.read(), written.Speech.read(), written.Memory.read()
	if err := c.readChannels(file, written, report); err != nil {
		return nil, err
	}
	for _, written := range written.Owner {
		owner, err := known.ParseAccount(string(written))
		if err != nil {
			return nil, file.Errorf(jsonfile.Key{"owner"}, "%v", err)
		}
		c.Owner = append(c.Owner, owner)
		channel, _, _ := strings.Cut(owner, ":")
		c.warnIfUnknown(file, jsonfile.Key{"owner"}, channel)
	}
	c.Heartbeat = HeartbeatConfig{cmp.Or(time.Duration(written.Heartbeat.Every), 30*time.Minute), written.Heartbeat.QuietHours}
	c.KeptBackups = int(written.Backups.Keep)
	c.Triggers, c.Retention, c.LogJSON = written.Triggers, written.Retention.read(), written.LogFormat == "json"
	for _, name := range written.AllowedRemoteAdminCommands {
		if written.AllowRemoteAdminCommands {
			c.RemoteAdmin = append(c.RemoteAdmin, strings.ToLower(strings.TrimPrefix(name, "/")))
		}
	}
	if err := checkTriggers(file, c.Triggers); err != nil {
		return nil, err
	}
	c.MemberQuota = int64(*cmp.Or(written.MemberQuota, new(count(defaultQuotaMB)))) << 20
	if c.Budget, err = written.Budget.read(file, known); err != nil {
		return nil, err
	}
	for _, account := range slices.Sorted(maps.Keys(c.Budget.People)) {
		channel, _, _ := strings.Cut(account, ":")
		c.warnIfUnknown(file, jsonfile.Key{"budget", "people", account}, channel)
	}
	if c.WorkingDir, err = paths.ExpandHome(cmp.Or(written.WorkingDir, workDir)); err != nil {
		return nil, file.Errorf(jsonfile.Key{"working_dir"}, "%v; give the full path", err)
	}
	if !filepath.IsAbs(c.WorkingDir) {
		c.WorkingDir = w.path(c.WorkingDir)
	}
	return c, nil
}

func decode(file *jsonfile.File) (gatewayJSON, *jsonfile.Report) {
	written := gatewayJSON{SendProgress: true, SendToolHints: true, Retention: defaultRetention, Backups: defaultBackups}
	report := file.Decode(&written)
	if on := written.SandboxEnabled; on != nil && !*on && defaults.WroteGateway(file) {
		written.SandboxEnabled = nil
	}
	return written, report
}

// revisionOf leaves out permission_mode, which each turn reads anew.
func revisionOf(file *jsonfile.File) string {
	var values map[string]json.RawMessage
	_ = json.Unmarshal(file.JSON(), &values) // A file is always one object.
	delete(values, "permission_mode")
	rest, _ := json.Marshal(values)
	return fmt.Sprintf("%x", sha256.Sum256(rest))
}

func secretsInEnvironment() []string {
	secrets := redact.InEnviron(os.Environ())
	urls := []string{"OHMO_DATABASE_URL", "HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"}
	for _, p := range platforms.BuiltIn {
		_, variable := platforms.Key(p.NewSettings(), "api_base_url")
		urls = append(urls, variable)
	}
	for _, name := range urls {
		secrets = append(secrets, jsonfile.Passwords(os.Getenv(name))...)
	}
	return secrets
}

func (c *Config) warn(problem error) { c.warnings = append(c.warnings, problem.Error()) }

// Secrets returns every credential in the file or the environment, used or not.
func (c *Config) Secrets() []string { return slices.Clone(c.secrets) }

// Warnings lists what in the file does not do what it seems to.
func (c *Config) Warnings() []string { return slices.Clone(c.warnings) }

// ConfigStamp differs whenever gateway.json has been written.
func (w Workspace) ConfigStamp() string {
	info, err := os.Stat(w.path(configFile))
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}

// ConfigKeys lists the dotted keys of gateway.json.
func ConfigKeys() []string { return jsonfile.Keys[gatewayJSON]() }

// Fields lists the keys of gateway.json for a form.
func (w Workspace) Fields() ([]jsonfile.Field, error) {
	return jsonfile.Fields[gatewayJSON](w.path(configFile))
}

// Get returns what gateway.json holds for a dotted key, or "" if it is unset.
// Secrets are masked, and ${VAR} is not filled in.
func (w Workspace) Get(key string) (string, error) {
	return jsonfile.Get[gatewayJSON](w.path(configFile), key)
}

// Set changes dotted keys of gateway.json together, and keeps the rest as it
// was written. Values are given as text, and "null" unsets a key. Nothing is
// written unless the result is valid.
func (w Workspace) Set(values map[string]string) error {
	if file, err := jsonfile.Read(w.path(configFile)); err == nil && defaults.WroteGateway(file) && defaults.TurnsOff(values["sandbox_enabled"]) {
		return defaults.ErrSandboxStaysOn
	}
	return jsonfile.Set[gatewayJSON](w.path(configFile), values)
}

// Check returns why [Workspace.Config] would fail once values were set. It writes nothing.
func (w Workspace) Check(values map[string]string, given ...channels.Channel) error {
	file, err := jsonfile.Try[gatewayJSON]([]string{w.path(configFile)}, values)
	if err == nil {
		_, err = w.configIn(file, given)
	}
	return err
}
