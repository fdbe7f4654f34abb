package matrix

import (
	"context"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/keys"
	"github.com/ohmo-dev/ohmo/channels/matrix/internal/e2ee"
	"github.com/ohmo-dev/ohmo/internal/text/lang"
)

// Platform describes Matrix, whose apps keep commands that start with a slash for themselves.
func Platform() channels.Platform {
	return channels.Platform{
		Name: name, Title: "Matrix", ParseID: func(text string) (string, bool) { return text, isUserID(text) }, ExampleID: "@sam:example.org",
		CommandSign: "!", PublicThreads: true,
		NewSettings: func() channels.Settings { return &settings{} }, CredentialKey: "password",
		Setup: setup(lang.English), LocalSetup: keys.Local(setup),
	}
}

func setup(l lang.Lang) channels.Setup {
	return channels.Setup{
		Steps: []channels.Step{{Text: l.T("Make an account with a password for the bot, on any homeserver. Do not use your own.")}},
		Questions: []channels.Question{
			{Key: "user_id", Prompt: l.T("The bot's Matrix id, such as @ohmo:example.org"), Visible: true},
			{Key: "password", Prompt: l.T("Its password")},
			{Key: "recovery_key", Prompt: l.T("Its recovery key, if you have signed in to it with an app such as Element")},
			{Key: "api_base_url", Prompt: l.T("Its homeserver's address, if the id's domain does not name one"), Visible: true},
		},
		AfterCheck: func(context.Context, channels.Channel) string {
			if !e2ee.Available {
				return l.T("Most apps encrypt a new chat, and this build cannot read that. Use a release, or build with -tags goolm.")
			}
			return l.T("Start a direct chat with the bot in your Matrix app. It accepts the invitation while ohmo runs.")
		},
	}
}

// settings configures the Matrix bot.
type settings struct {
	keys.Common
	// User ids, such as `@sam:example.org`, or `*`.
	AllowFrom []string `json:"allow_from" split:"comma" env:"MATRIX_ALLOW_FROM"`
	// The bot's account, such as `@ohmo:example.org`.
	UserID string `json:"user_id" env:"MATRIX_USER_ID"`
	// Its password, with which ohmo signs in as a device of its own.
	Password string `json:"password" env:"MATRIX_PASSWORD"`
	// Its recovery key, if another app has set up the account's encryption.
	RecoveryKey string `json:"recovery_key" env:"MATRIX_RECOVERY_KEY"`
	// The homeserver. Default: the one that the domain of `user_id` names.
	APIBaseURL string `json:"api_base_url" env:"MATRIX_API_BASE_URL"`
	// What is answered in rooms: `mention`, what addresses the bot; `open`, everything. Default: `mention`.
	GroupPolicy string `json:"group_policy" oneof:"mention,open"`
	// The bot accounts of your own bridges. They may invite ohmo, and their chats with one person count as private.
	BridgeBots []string `json:"bridge_bots" split:"comma"`
}

func (s *settings) Summary() channels.Summary {
	return s.AddTo(channels.Summary{AllowFrom: s.AllowFrom, Account: s.UserID})
}

func (s *settings) Open(host channels.Host) (channels.Channel, error) {
	return New(Config{
		UserID: s.UserID, Password: s.Password, RecoveryKey: s.RecoveryKey, BaseURL: s.APIBaseURL,
		GroupPolicy: s.GroupPolicy, BridgeBots: s.BridgeBots, HTTPClient: host.HTTPClient, Logger: host.Logger,
	})
}
