package discord

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"sync"

	"github.com/bwmarrin/discordgo"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/pace"
)

const maxCached = 10_000

// cache holds what can be done without, and starts over when it is full.
type cache[V any] struct {
	mu     sync.Mutex
	values map[string]V
}

func (c *cache[V]) put(key string, value V) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.values == nil || len(c.values) >= maxCached {
		c.values = map[string]V{}
	}
	c.values[key] = value
}

func (c *cache[V]) peek(key string) (value V, known bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	value, known = c.values[key]
	return value, known
}

func (c *cache[V]) get(key string, fetch func() (V, error)) (value V, err error) {
	value, known := c.peek(key)
	if !known {
		if value, err = fetch(); err == nil {
			c.put(key, value)
		}
	}
	return value, err
}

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
	return c.rooms.get(id, func() (r room, err error) {
		err = c.read(ctx, id, "/channels/"+flake(id).String(), &r)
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
		c.rooms.put(channel, room{ID: channel, Type: discordgo.ChannelTypeDM})
		return at, nil
	}
	r, err := c.room(ctx, channel)
	if r.thread() {
		at.in.Chat, at.in.Thread = r.ParentID, channel
		r, err = c.room(ctx, r.ParentID)
	}
	at.name = r.Name
	if hopeless(err) {
		return at, nil // an answer needs only the id
	}
	return at, err
}

// destination returns the id of the channel that an address stands for.
func (c *Channel) destination(ctx context.Context, to channels.Address) (string, error) {
	id := cmp.Or(to.Thread, to.Chat, to.User)
	if flake(id) == 0 {
		return "", permanent(fmt.Errorf("%q is not a Discord id, which is a long number", id))
	}
	if to.Thread != "" || to.Chat != "" {
		return id, nil
	}
	return c.privates.get(id, func() (string, error) {
		var opened room
		err := c.call(ctx, "open "+id, pace.Cost{}, request{http.MethodPost, "/users/@me/channels", map[string]string{"recipient_id": id}, &opened})
		return opened.ID, verdict(err)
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
	return c.botRoles.get(server, func() (string, error) {
		var roles []role
		if err := c.read(ctx, server, "/guilds/"+flake(server).String()+"/roles", &roles); err != nil && !hopeless(err) {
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
