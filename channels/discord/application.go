package discord

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/bwmarrin/discordgo"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

const (
	permissions int64 = discordgo.PermissionViewChannel | discordgo.PermissionSendMessages | discordgo.PermissionSendMessagesInThreads |
		discordgo.PermissionReadMessageHistory | discordgo.PermissionAttachFiles

	argumentsOption = "arguments"
)

// privileged lists the intents that have a switch in the portal. Each has one
// flag for a verified application and one for a small one.
var privileged = []struct {
	intent discordgo.Intent
	flags  int64
	off    error
}{
	{discordgo.IntentMessageContent, 1<<18 | 1<<19, errContent},
	{discordgo.IntentGuildMembers, 1<<14 | 1<<15, intentError("Server Members")},
	{discordgo.IntentGuildPresences, 1<<12 | 1<<13, intentError("Presence")},
}

func intentError(title string) error {
	return fmt.Errorf("the %s intent is asked for, but is off in Discord's developer portal; ohmo does not need it, so remove intents from channel_configs.discord", title)
}

type application struct {
	ID    string `json:"id"`
	Flags int64  `json:"flags"`
}

func (c *Channel) application(ctx context.Context) (app application, err error) {
	err = c.api.get(ctx, "/applications/@me", &app)
	return app, err
}

// Check implements [channels.Checker].
func (c *Channel) Check(ctx context.Context) (string, error) {
	var me discordgo.User
	if err := c.api.get(ctx, "/users/@me", &me); err != nil {
		return "", err
	}
	app, err := c.application(ctx)
	if err != nil {
		return "", err
	}
	for _, p := range privileged {
		if c.intents&int(p.intent) != 0 && app.Flags&p.flags == 0 {
			err = errors.Join(err, p.off)
		}
	}
	return "@" + me.Username, err
}

// InviteURL returns the page that adds the bot to a server, with the permissions it needs.
func (c *Channel) InviteURL(ctx context.Context) (string, error) {
	app, err := c.application(ctx)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("https://discord.com/oauth2/authorize?client_id=%s&scope=bot+applications.commands&permissions=%d", url.QueryEscape(app.ID), permissions), nil
}

// slashCommand adds a field that the SDK lacks.
type slashCommand struct {
	discordgo.ApplicationCommand
	// Installs is set to servers alone. Installed by a user, a command would also be
	// offered in chats that the bot cannot answer in.
	Installs []int `json:"integration_types"`
}

var commandName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-z0-9_-]{1,32}$`) })

// SetMenu implements [channels.MenuSetter]. Discord refuses a whole menu for one
// bad entry, so those it cannot list are left out. They still work when typed.
func (c *Channel) SetMenu(ctx context.Context, commands []channels.Command) error {
	c.menu.Store(new(slices.Clone(commands)))
	app, err := c.application(ctx)
	if err != nil {
		return err
	}
	path := "/applications/" + url.PathEscape(app.ID) + "/commands"
	var registered []slashCommand
	if err := c.api.get(ctx, path, &registered); err != nil {
		return err
	}
	menu := menuOf(commands)
	if slices.Equal(outline(menu), outline(registered)) {
		return nil // Discord allows only 200 creations a day
	}
	_, err = c.api.do(ctx, request{method: http.MethodPut, path: path, body: menu})
	return err
}

func menuOf(commands []channels.Command) []slashCommand {
	menu, listed := []slashCommand{}, map[string]bool{}
	for _, command := range commands {
		if !commandName().MatchString(command.Name) || listed[command.Name] || len(menu) == 100 {
			continue
		}
		listed[command.Name] = true
		menu = append(menu, slashCommand{Installs: []int{0}, ApplicationCommand: discordgo.ApplicationCommand{
			Type: discordgo.ChatApplicationCommand, Name: command.Name, Description: cmp.Or(clip.Line(command.Description, 100), command.Name),
			Options: []*discordgo.ApplicationCommandOption{
				{Type: discordgo.ApplicationCommandOptionString, Name: argumentsOption, Description: "/" + command.Name + " …"},
			},
		}})
	}
	return menu
}

// outline is what we set in a menu, without the order and the fields that Discord adds.
func outline(menu []slashCommand) []string {
	var lines []string
	for _, command := range menu {
		fields := []string{command.Name, command.Description, fmt.Sprint(command.Installs)}
		for _, option := range command.Options {
			fields = append(fields, fmt.Sprint(option.Type, option.Required), option.Name, option.Description)
		}
		lines = append(lines, strings.Join(fields, "\n"))
	}
	slices.Sort(lines)
	return lines
}
