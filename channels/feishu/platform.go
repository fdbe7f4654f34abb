package feishu

import (
	"strings"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/keys"
	"github.com/ohmo-dev/ohmo/internal/files/jsonfile"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// Platform describes Feishu and Lark.
func Platform() channels.Platform {
	return channels.Platform{
		Name: name, Title: "Feishu", LocalTitles: map[string]string{"zh": "飞书"},
		ParseID: keys.IDs(`^ou_\w+$`), ExampleID: "ou_1001", PublicThreads: true, CreatesGroups: true,
		NewSettings: func() channels.Settings { return &settings{ReactEmoji: "OK"} }, CredentialKey: "app_secret",
		Setup: setup(lang.English), LocalSetup: keys.Local(setup),
	}
}

func setup(l lang.Lang) channels.Setup {
	return channels.Setup{
		Title: l.T("Feishu or Lark"), Register: register,
		Steps: []channels.Step{
			{Text: l.T("At https://open.feishu.cn/app (for Lark, https://open.larksuite.com/app), create a custom app and add the bot feature.")},
			{Text: l.T("Under Permissions & Scopes, import these:"), Paste: Scopes},
			{Text: l.T("Copy its id and its secret from Credentials & Basic Info.")},
		},
		Questions: []channels.Question{
			{Key: "domain", Prompt: l.T("Is the app on Lark (larksuite.com), and not on Feishu?"), Yes: "lark"},
			{Key: "app_id", Prompt: "App ID (cli_…)", Visible: true},
			{Key: "app_secret", Prompt: "App Secret"},
		},
		WhileConnected: l.T("Now, under Events & Callbacks, choose the long connection for both. Add the callback %s and these events, and publish a version:", clickEvent) +
			"\n  " + strings.Join(events(), "\n  "),
	}
}

// settings configures the Feishu or Lark app.
type settings struct {
	keys.Common
	// Open ids (`ou_…`), which differ for each app, or `*`.
	AllowFrom []string `json:"allow_from" split:"comma" env:"FEISHU_ALLOW_FROM"`
	// From Credentials & Basic Info.
	AppID     string `json:"app_id" env:"FEISHU_APP_ID"`
	AppSecret string `json:"app_secret" env:"FEISHU_APP_SECRET"`
	// For the webhook. The key is required, and the token is checked if set.
	EncryptKey        string `json:"encrypt_key"`
	VerificationToken string `json:"verification_token"`
	// Another server.
	APIBaseURL jsonfile.URL `json:"api_base_url" env:"FEISHU_API_BASE_URL"`
	// Where the app was made. Default: `feishu`.
	Domain string `json:"domain" oneof:"feishu,lark"`
	// How events arrive. Default: `socket`.
	Mode string `json:"mode" oneof:"socket,webhook"`
	// What is answered in groups: `mention`, what addresses the bot; `open`, everything; `managed`, everything in groups
	// made by /group and nothing elsewhere; or `managed_or_mention`. Default: `managed_or_mention`.
	GroupPolicy string `json:"group_policy"`
	// Names that address the bot when typed after @ as plain text. Default: `ohmo`, `openclaw`, `openharness`.
	BotNames []string `json:"bot_names" split:"comma"`
	// The bot's own id. Default: asked of Feishu.
	BotOpenID string `json:"bot_open_id"`
	// Put on a message when its answer is begun. Default: `OK`.
	ReactEmoji string `json:"react_emoji"`
}

func (s *settings) Summary() channels.Summary {
	return s.AddTo(channels.Summary{AllowFrom: s.AllowFrom, Account: s.AppID, Webhook: s.Mode == "webhook"})
}

func (s *settings) Open(host channels.Host) (channels.Channel, error) {
	cfg := Config{
		AppID: s.AppID, AppSecret: s.AppSecret, EncryptKey: s.EncryptKey, VerificationToken: s.VerificationToken,
		Webhook: s.Mode == "webhook", BaseURL: string(s.APIBaseURL), HTTPClient: host.HTTPClient, Logger: host.Logger,
		GroupPolicy: groupPolicy(s.GroupPolicy), Managed: host.Managed, BotNames: s.BotNames, BotOpenID: s.BotOpenID, ReactEmoji: s.ReactEmoji,
	}
	if cfg.BaseURL == "" && s.Domain == "lark" {
		cfg.BaseURL = "https://open.larksuite.com"
	}
	if cfg.BotNames == nil {
		cfg.BotNames = []string{"ohmo", "openclaw", "openharness"}
	}
	return New(cfg)
}

// groupPolicy takes the Python version's aliases, and its default for anything unknown.
func groupPolicy(written string) string {
	switch strings.ToLower(written) {
	case "open", "all", "always", "always_reply":
		return "open"
	case "mention", "at", "mentions":
		return "mention"
	case "managed":
		return "managed"
	}
	return "managed_or_mention"
}
