//go:build unix

package e2e

import (
	"testing"

	"github.com/ohmo-dev/ohmo/internal/standin/chattest"
	"github.com/ohmo-dev/ohmo/internal/standin/discordtest"
	"github.com/ohmo-dev/ohmo/internal/standin/feishutest"
	"github.com/ohmo-dev/ohmo/internal/standin/slacktest"
	"github.com/ohmo-dev/ohmo/internal/standin/telegramtest"
)

var platforms = map[string]func(testing.TB) chattest.Platform{
	"telegram": telegramtest.Platform, "slack": slacktest.Platform, "discord": discordtest.Platform, "feishu": feishutest.Platform,
}
