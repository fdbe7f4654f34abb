package discord

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/cache"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

type ready struct {
	Session   string         `json:"session_id"`
	ResumeURL string         `json:"resume_gateway_url"`
	User      discordgo.User `json:"user"`
	Guilds    []guild        `json:"guilds"`
}

type guild struct {
	ID       string    `json:"id"`
	JoinedAt time.Time `json:"joined_at"`
	Channels []room    `json:"channels"`
	Threads  []room    `json:"threads"`
	Roles    []role    `json:"roles"`
}

// handle deals with one event, and is repeated if it fails.
func (l *listener) handle(ctx context.Context, e event) error {
	if err := l.dispatch(ctx, e); err != nil {
		return err
	}
	if e.interaction != nil {
		told, err := l.interact(ctx, e.interaction)
		if err != nil {
			return notStored(err)
		}
		e.interaction.outcome <- told
		l.saveSoon()
	}
	l.taken.Store(max(e.Seq, l.taken.Load()))
	l.saveIfDue(ctx)
	return nil
}

// dispatch takes the events that matter, but for interactions. A test gives the reason why each other one is ignored.
func (l *listener) dispatch(ctx context.Context, e event) error {
	switch e.Type {
	case "READY":
		if r, ok := decode[ready](l, e); ok {
			l.at.Session, l.at.ResumeURL, l.at.Bot, l.at.Intents = r.Session, r.ResumeURL, r.User.ID, l.intents
			l.beginCatchUp(r.Guilds)
			l.receiver.Health(nil)
		}
	case "RESUMED":
		l.receiver.Health(nil)
	case "GUILD_CREATE":
		if g, ok := decode[guild](l, e); ok {
			l.noteGuild(g)
		}
	case "CHANNEL_CREATE", "CHANNEL_UPDATE", "THREAD_CREATE", "THREAD_UPDATE":
		if r, ok := decode[room](l, e); ok {
			l.rooms.Put(r.ID, r, cache.Forever)
		}
	case "MESSAGE_CREATE":
		if m, ok := decode[message](l, e); ok {
			return l.hearLive(ctx, &m)
		}
	case "MESSAGE_UPDATE":
		if m, ok := decode[message](l, e); ok {
			return l.edited(ctx, &m)
		}
	case "MESSAGE_DELETE", "MESSAGE_DELETE_BULK":
		if d, ok := decode[deletion](l, e); ok {
			return l.deleted(ctx, d)
		}
	case "MESSAGE_REACTION_ADD", "MESSAGE_REACTION_REMOVE":
		if r, ok := decode[reaction](l, e); ok {
			return l.reacted(ctx, e, r)
		}
	}
	return nil
}

func decode[T any](l *listener, e event) (data T, ok bool) {
	err := json.Unmarshal(e.Data, &data)
	if err != nil {
		l.log.Warn("skipped a Discord event that cannot be decoded", "type", e.Type, "error", clip.Line(err.Error(), 200))
	}
	return data, err == nil
}

// hearLive keeps a chat's order: what it missed comes first.
func (l *listener) hearLive(ctx context.Context, m *message) error {
	if err := l.fill(ctx, m.ChannelID); err != nil {
		return err
	}
	if l.catchUp.read[parseSnowflake(m.ID)] {
		return nil
	}
	return l.hear(ctx, m, l.catchUp.gaps[m.ChannelID] == nil)
}

// hear hands a human's message over. If it was for the bot, it then moves its chat's
// cursor, if the message is next in order and so no gap would be skipped.
func (l *listener) hear(ctx context.Context, m *message, next bool) error {
	heard, to, err := l.normalise(ctx, m, l.at.Bot)
	switch {
	case err != nil:
		return err
	case to == theBot:
		err = l.receiver.Message(ctx, heard)
		l.saveSoon()
	case to == theGroup:
		err = channels.ObserverOf(l.receiver).Overheard(ctx, heard)
	}
	if err != nil {
		return notStored(err)
	}
	if !m.Edited.IsZero() {
		l.edits.Put(m.ID, m.Edited, editLife)
	}
	// A bot cannot list its private chats, so one that it starts needs a cursor too.
	private := m.GuildID == ""
	if _, known := l.cursors[m.ChannelID]; next && (to == theBot || private && !known && m.Author.ID == l.at.Bot) {
		if err := l.moveCursor(ctx, m.ChannelID, cursor{After: parseSnowflake(m.ID), Private: private}); err != nil {
			return err
		}
	}
	l.at.Heard = max(l.at.Heard, parseSnowflake(m.ID))
	return nil
}

func notStored(err error) error {
	return fmt.Errorf("cannot store what Discord delivered, and will try again: %w", err)
}
