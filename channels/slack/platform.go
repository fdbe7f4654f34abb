package slack

import (
	"regexp"
	"strings"
	"sync"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/keys"
	"github.com/ohmo-dev/ohmo/configs"
	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// Platform describes Slack.
func Platform() channels.Platform {
	return channels.Platform{
		Name: name, Title: "Slack", ParseID: parseID, ExampleID: "U01", PublicThreads: true, ReplyThreads: true,
		// Slack keeps text that starts with "/" for itself.
		CommandSign: "!",
		NewSettings: newSettings, CredentialKey: "bot_token",
		Setup: setup(lang.English), LocalSetup: keys.Local(setup),
	}
}

func setup(l lang.Lang) channels.Setup {
	return channels.Setup{
		Steps: []channels.Step{
			{Text: l.T("At https://api.slack.com/apps, create an app from this manifest:"), Paste: configs.SlackManifest},
			{Text: l.T("Install it to get the bot token.")},
			{Text: l.T("Under Basic Information, add an app-level token with connections:write.")},
		},
		Questions: []channels.Question{
			{Key: "bot_token", Prompt: l.T("Slack bot token (xoxb-…)")},
			{Key: "app_token", Prompt: l.T("Slack app token (xapp-…)")},
		},
	}
}

var userIDForm = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[UW][A-Z0-9]+$`) })

// parseID also takes an id in lower case if its second character is a digit, as that of few usernames is.
func parseID(text string) (string, bool) {
	if strings.IndexAny(text, "0123456789") == 1 {
		text = strings.ToUpper(text)
	}
	return text, userIDForm().MatchString(text)
}

// settings configures the Slack app.
type settings struct {
	keys.Common
	// Member ids such as `U012AB3CD`, or `*`.
	AllowFrom []string `json:"allow_from" split:"comma" env:"SLACK_ALLOW_FROM"`
	// `xoxb-…`.
	BotToken string `json:"bot_token" env:"SLACK_BOT_TOKEN"`
	// `xapp-…`, for Socket Mode.
	AppToken string `json:"app_token" env:"SLACK_APP_TOKEN"`
	// For the Events API.
	SigningSecret string `json:"signing_secret" env:"SLACK_SIGNING_SECRET"`
	// Another server.
	APIBaseURL jsonfile.URL `json:"api_base_url" env:"SLACK_API_BASE_URL"`
	// How events arrive. Default: `socket`.
	Mode string `json:"mode" oneof:"socket,events"`
	// Answer a channel's top-level message in a thread. Default: `true`.
	ReplyInThread bool `json:"reply_in_thread"`
	// What is answered in channels: `mention`, what addresses the bot; `open`, everything; `allowlist`, everything in the
	// listed channel ids and nothing elsewhere. Default: `mention`.
	GroupPolicy    string   `json:"group_policy" oneof:"mention,open,allowlist"`
	GroupAllowFrom []string `json:"group_allow_from" split:"comma"`
	// An emoji's name, put on a message when its answer is begun.
	ReactEmoji string `json:"react_emoji"`
	DM         struct {
		// `false` ignores all DMs. Default: `true`.
		Enabled bool `json:"enabled"`
		// With `allowlist`, only the owner and the listed members may write in private. Default: `open`.
		Policy    string   `json:"policy" oneof:"open,allowlist"`
		AllowFrom []string `json:"allow_from" split:"comma"`
	} `json:"dm"`
}

func newSettings() channels.Settings {
	s := &settings{ReplyInThread: true}
	s.DM.Enabled = true
	return s
}

func (s *settings) Summary() channels.Summary {
	return s.AddTo(channels.Summary{
		AllowFrom: s.AllowFrom, LimitsDMs: s.DM.Policy == "allowlist", DMFrom: s.DM.AllowFrom, Account: s.BotToken, Webhook: s.Mode == "events",
	})
}

func (s *settings) Open(host channels.Host) (channels.Channel, error) {
	return New(Config{
		BotToken: s.BotToken, AppToken: s.AppToken, SigningSecret: s.SigningSecret, Events: s.Mode == "events",
		BaseURL: string(s.APIBaseURL), HTTPClient: host.HTTPClient, Logger: host.Logger, ReplyInThread: s.ReplyInThread, IgnoreDMs: !s.DM.Enabled,
		GroupPolicy: s.GroupPolicy, GroupAllowFrom: s.GroupAllowFrom, ReactEmoji: s.ReactEmoji,
	})
}
