//go:build unix

package e2e

import (
	"testing"

	"github.com/ohmo-dev/ohmo/internal/testing/matrixtest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/chattest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/discordtest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/feishutest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/slacktest"
	"github.com/ohmo-dev/ohmo/internal/testing/standin/telegramtest"
)

var platforms = map[string]func(testing.TB) chattest.Platform{
	"telegram": telegramtest.Platform, "slack": slacktest.Platform, "discord": discordtest.Platform, "feishu": feishutest.Platform,
	"matrix": matrixtest.Platform,
}
