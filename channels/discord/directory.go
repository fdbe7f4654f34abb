package discord

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"github.com/bwmarrin/discordgo"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/cache"
	"github.com/ohmo-dev/ohmo/channels/internal/pace"
)

// room is what Discord calls a channel: a private chat, a server's channel or a thread.
type room struct {
	ID            string                `json:"id"`
	Type          discordgo.ChannelType `json:"type"`
	Name          string                `json:"name"`
	GuildID       string                `json:"guild_id"`
	ParentID      string                `json:"parent_id"`
	LastMessageID string                `json:"last_message_id"`
}

func (r room) private() bool { return r.Type == discordgo.ChannelTypeDM }

func (r room) thread() bool { return (&discordgo.Channel{Type: r.Type}).IsThread() }

func (r room) holdsMessages() bool {
	return r.thread() || r.Type == discordgo.ChannelTypeGuildText || r.Type == discordgo.ChannelTypeGuildNews || r.Type == discordgo.ChannelTypeGuildVoice
}

func (c *Channel) room(ctx context.Context, id string) (room, error) {
	return c.rooms.Fetch(id, func() (r room, err error) {
		err = c.read(ctx, id, "/channels/"+parseSnowflake(id).String(), &r)
		return r, err
	})
}

// place is where something was said.
type place struct {
	in channels.Address
	// server and name are empty in a private chat.
	server, name string
}

// placeOf finds out where a channel is. An empty server means a private chat.
func (c *Channel) placeOf(ctx context.Context, channel, server string) (place, error) {
	at := place{in: channels.Address{Channel: name, Chat: channel}, server: server}
	if server == "" {
		c.rooms.Put(channel, room{ID: channel, Type: discordgo.ChannelTypeDM}, cache.Forever)
		return at, nil
	}
	r, err := c.room(ctx, channel)
	if r.thread() {
		at.in.Chat, at.in.Thread = r.ParentID, channel
		r, err = c.room(ctx, r.ParentID)
	}
	at.name = r.Name
	if isPermanent(err) {
		return at, nil // an answer needs only the id
	}
	return at, err
}

// destination returns the id of the channel that an address stands for.
func (c *Channel) destination(ctx context.Context, to channels.Address) (string, error) {
	id := cmp.Or(to.Thread, to.Chat, to.User)
	if parseSnowflake(id) == 0 {
		return "", permanent(fmt.Errorf("%q is not a Discord id, which is a long number", id))
	}
	if to.Thread != "" || to.Chat != "" {
		return id, nil
	}
	return c.privateChats.Fetch(id, func() (string, error) {
		var opened room
		err := c.call(ctx, "open "+id, pace.Cost{}, request{http.MethodPost, "/users/@me/channels", map[string]string{"recipient_id": id}, &opened})
		return opened.ID, sendError(err)
	})
}

type role struct {
	ID   string `json:"id"`
	Tags struct {
		BotID string `json:"bot_id"`
	} `json:"tags"`
}

// botRole returns the role that a server made for the bot, if it did. The role
// has the bot's name, so people mention it by mistake.
func (c *Channel) botRole(ctx context.Context, server, bot string) (string, error) {
	return c.botRoles.Fetch(server, func() (string, error) {
		var roles []role
		if err := c.read(ctx, server, "/guilds/"+parseSnowflake(server).String()+"/roles", &roles); err != nil && !isPermanent(err) {
			return "", err
		}
		return roleOf(bot, roles), nil
	})
}

func roleOf(bot string, roles []role) string {
	for _, r := range roles {
		if r.Tags.BotID == bot {
			return r.ID
		}
	}
	return ""
}
