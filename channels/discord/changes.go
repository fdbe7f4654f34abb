package discord

import (
	"context"
	"fmt"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/ohmo-dev/ohmo/channels"
)

// editLife is how long an edit counts as news. Discord also sends an update when a message is
// pinned or its links unfurl, with the time of its last edit, however long ago that was.
const editLife = time.Hour

func (l *listener) edited(ctx context.Context, m *message) error {
	if known, _ := l.edits.Get(m.ID); time.Since(m.Edited) > editLife || !m.Edited.After(known) {
		return nil
	}
	if err := l.fill(ctx, m.ChannelID); err != nil {
		return err
	}
	heard, to, err := l.normalise(ctx, m, l.at.Bot)
	if to == nobody {
		return err
	}
	heard.Edited = m.Edited
	if err := channels.ObserverOf(l.receiver).Edited(ctx, heard); err != nil {
		return notStored(err)
	}
	l.edits.Put(m.ID, m.Edited, editLife)
	return nil
}

// deletion is that of one message, or of several.
type deletion struct {
	ID        string   `json:"id"`
	IDs       []string `json:"ids"`
	ChannelID string   `json:"channel_id"`
	GuildID   string   `json:"guild_id"`
}

func (l *listener) deleted(ctx context.Context, d deletion) error {
	at, err := l.placeOf(ctx, d.ChannelID, d.GuildID)
	if err != nil {
		return err
	}
	for _, id := range append(d.IDs, d.ID) {
		if _, own := l.posted.Get(id); own || id == "" {
			continue
		}
		if err := channels.ObserverOf(l.receiver).Deleted(ctx, at.in, id); err != nil {
			return notStored(err)
		}
	}
	return nil
}

// reaction has no author and no member when it is taken off.
type reaction struct {
	UserID    string                        `json:"user_id"`
	ChannelID string                        `json:"channel_id"`
	GuildID   string                        `json:"guild_id"`
	MessageID string                        `json:"message_id"`
	AuthorID  string                        `json:"message_author_id"`
	Member    struct{ User discordgo.User } `json:"member"`
	Emoji     struct{ Name string }         `json:"emoji"`
}

func (l *listener) reacted(ctx context.Context, e event, r reaction) error {
	r.Member.User.ID = r.UserID
	if !isHuman(r.Member.User) || r.UserID == l.at.Bot || r.AuthorID != "" && r.AuthorID != l.at.Bot {
		return nil
	}
	at, err := l.placeOf(ctx, r.ChannelID, r.GuildID)
	if err != nil {
		return err
	}
	_, own := l.posted.Get(r.MessageID)
	// A reaction has no id, but keeps its number when a session is resumed.
	err = channels.ObserverOf(l.receiver).Reacted(ctx, channels.Reaction{
		Key: fmt.Sprint(l.at.Bot, ":", l.at.Session, ":", e.Seq), From: senderOf(r.Member.User), In: at.in,
		Message: r.MessageID, OnBot: own || r.AuthorID != "", Emoji: r.Emoji.Name, Removed: e.Type == "MESSAGE_REACTION_REMOVE",
	})
	if err != nil {
		return notStored(err)
	}
	return nil
}
