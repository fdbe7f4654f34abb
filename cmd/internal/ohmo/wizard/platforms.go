package wizard

import (
	"github.com/ohmo-dev/ohmo/channels/feishu"
	"github.com/ohmo-dev/ohmo/configs"
	"github.com/ohmo-dev/ohmo/internal/config"
)

// platform is what differs in setting up each chat app.
type platform struct {
	name, title string
	// before is how to get the credentials, and connected what is left to do in
	// the app's console while the wizard holds the connection open.
	before, connected string
	credentials       []credential
}

type credential struct {
	key, variable, title string
	// visible ones are no secret.
	visible bool
	in      func(config.Channels) *string
}

var platforms = []platform{
	{
		name: "telegram", title: "Telegram",
		before: "Send /newbot to @BotFather to get a token.",
		credentials: []credential{
			{key: "token", variable: "TELEGRAM_BOT_TOKEN", title: "Telegram bot token", in: func(c config.Channels) *string { return &c.Telegram.Token }},
		},
	},
	{
		name: "slack", title: "Slack",
		before: "At https://api.slack.com/apps, create an app from this manifest:\n\n" + configs.SlackManifest +
			"\nInstall it to get the bot token. Under Basic Information, add an app-level token with connections:write.",
		credentials: []credential{
			{key: "bot_token", variable: "SLACK_BOT_TOKEN", title: "Slack bot token (xoxb-…)", in: func(c config.Channels) *string { return &c.Slack.BotToken }},
			{key: "app_token", variable: "SLACK_APP_TOKEN", title: "Slack app token (xapp-…)", in: func(c config.Channels) *string { return &c.Slack.AppToken }},
		},
	},
	{
		name: "discord", title: "Discord",
		before: "At https://discord.com/developers/applications, create an application. On its Bot page, switch on the\n" +
			"Message Content intent, and reset the token to see it.",
		credentials: []credential{
			{key: "token", variable: "DISCORD_BOT_TOKEN", title: "Discord bot token", in: func(c config.Channels) *string { return &c.Discord.Token }},
		},
	},
	{
		name: "feishu", title: "Feishu or Lark",
		before: "At https://open.feishu.cn/app (for Lark, https://open.larksuite.com/app), create a custom app and add the bot\n" +
			"feature. Under Permissions & Scopes, import these:\n\n" + feishu.Scopes + "\n",
		connected: "Now, under Events & Callbacks, choose the long connection for both. Add the event im.message.receive_v1\n" +
			"and the callback card.action.trigger, and publish a version.",
		credentials: []credential{
			{key: "app_id", variable: "FEISHU_APP_ID", title: "App ID (cli_…)", visible: true, in: func(c config.Channels) *string { return &c.Feishu.AppID }},
			{key: "app_secret", variable: "FEISHU_APP_SECRET", title: "App Secret", in: func(c config.Channels) *string { return &c.Feishu.AppSecret }},
		},
	},
}

func (p platform) key(name string) string { return "channel_configs." + p.name + "." + name }
