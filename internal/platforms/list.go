// Package platforms holds the list of chat apps, and answers the questions that the
// rest of ohmo has about a channel's name. It alone imports the adapters.
package platforms

import (
	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/discord"
	"github.com/ohmo-dev/ohmo/channels/feishu"
	"github.com/ohmo-dev/ohmo/channels/matrix"
	"github.com/ohmo-dev/ohmo/channels/slack"
	"github.com/ohmo-dev/ohmo/channels/telegram"
)

// BuiltIn is in the order of the wizard's menu and the manual. Help texts take their examples from the first.
var BuiltIn = []channels.Platform{
	telegram.Platform(),
	slack.Platform(),
	discord.Platform(),
	feishu.Platform(),
	matrix.Platform(),
}

// GroupTool names the hidden tool behind /group, on any platform. Stored transcripts
// and users' rules hold this name, so it stays.
const GroupTool = "ohmo_create_feishu_group"
