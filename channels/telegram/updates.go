package telegram

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/cache"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

// update has a field for each of updateKinds.
type update struct {
	ID       int64                            `json:"update_id"`
	Message  json.RawMessage                  `json:"message"`
	Edited   json.RawMessage                  `json:"edited_message"`
	Reaction *models.MessageReactionUpdated   `json:"message_reaction"`
	Click    *click                           `json:"callback_query"`
	Stop     *models.MessageGenerationStopped `json:"stopped_message_generation"`
}

// click leaves out the message with the button, so that nothing in that can spoil it.
type click struct {
	ID, Data string
	From     models.User
}

// take hands an update to r, and returns the answer to it if it is a click. An
// error means that the update must be offered again.
func (c *Channel) take(ctx context.Context, r channels.Receiver, raw json.RawMessage) (*bot.AnswerCallbackQueryParams, error) {
	var u update
	if err := json.Unmarshal(raw, &u); err != nil {
		c.log.Warn("skipped a Telegram update that cannot be decoded", "update", offsetAfter(raw)-1, "error", clip.Line(err.Error(), 200))
		return nil, nil
	}
	if u.Click != nil && isHuman(&u.Click.From) {
		toast, err := r.Click(ctx, channels.Click{From: senderOf(&u.Click.From), Data: u.Click.Data})
		return &bot.AnswerCallbackQueryParams{CallbackQueryID: u.Click.ID, Text: clip.Line(toast, 200)}, err
	}
	me, err := c.self(ctx)
	switch {
	case err != nil:
	case u.Message != nil:
		m := decodeMessage(u.Message)
		if m != nil && len(m.broken) > 0 {
			c.log.Warn("a part of a Telegram update cannot be decoded", "update", u.ID, "fields", m.broken)
		}
		err = c.takeMessage(ctx, r, m, me)
	case u.Edited != nil:
		err = c.takeEdit(ctx, r, decodeMessage(u.Edited), me)
	case u.Reaction != nil:
		err = takeReaction(ctx, r, u, me)
	case u.Stop != nil && u.Stop.Chat.Type == models.ChatTypePrivate:
		err = r.Message(ctx, stopCommand(u.Stop, me))
	}
	return nil, err
}

func (c *Channel) takeMessage(ctx context.Context, r channels.Receiver, m *message, me *models.User) error {
	// Both chats get a notice, in either order.
	switch {
	case m != nil && m.MigrateToChatID != 0:
		return c.takeMove(ctx, r, m.Chat.ID, m.MigrateToChatID)
	case m != nil && m.MigrateFromChatID != 0:
		return c.takeMove(ctx, r, m.MigrateFromChatID, m.Chat.ID)
	}
	heard, to := normalise(m, me)
	if to == nobody {
		return nil
	}
	c.versions.Put(heard.Key, versionOf(heard), cache.Forever)
	if to == others {
		heard.Unaddressed = false
		return channels.ObserverOf(r).Overheard(ctx, heard)
	}
	return r.Message(ctx, heard)
}

// takeEdit passes over what Telegram also calls an edit: a live location's move, a tick
// in a checklist, and a link's preview or a reaction arriving.
func (c *Channel) takeEdit(ctx context.Context, r channels.Receiver, m *message, me *models.User) error {
	heard, to := normalise(m, me)
	if to == nobody || m.EditDate == 0 || m.Location != nil || m.Checklist != nil || m.Poll != nil {
		return nil
	}
	version := versionOf(heard)
	if last, _ := c.versions.Get(heard.Key); last == version {
		return nil
	}
	heard.Edited, heard.Unfinished = time.Unix(int64(m.EditDate), 0), false
	heard.Unaddressed = heard.Unaddressed || heard.ForAnyBot
	err := channels.ObserverOf(r).Edited(ctx, heard)
	if err == nil {
		c.versions.Put(heard.Key, version, cache.Forever)
	}
	return err
}

// versionOf tells a message's versions apart. It leaves out file ids, which change by themselves.
func versionOf(m channels.Message) [sha256.Size]byte {
	content := fmt.Append(nil, m.Unaddressed, m.Text)
	for _, a := range m.Attachments {
		content = fmt.Append(content, a.Kind, a.Name, a.Size)
	}
	return sha256.Sum256(content)
}

// movedNote, then a supergroup's id, is set if that was once a group.
const movedNote = "moved/"

func (c *Channel) takeMove(ctx context.Context, r channels.Receiver, from, to int64) error {
	c.successors.Put(from, to, cache.Forever)
	if err := r.Remember(ctx, fmt.Sprint(movedNote, to), strconv.FormatInt(from, 10)); err != nil {
		return err
	}
	return channels.ObserverOf(r).Moved(ctx, addressOf(from, 0), addressOf(to, 0))
}

func takeReaction(ctx context.Context, r channels.Receiver, u update, me *models.User) error {
	change := u.Reaction
	if !isHuman(change.User) {
		return nil
	}
	note := fmt.Sprint(movedNote, change.Chat.ID)
	notes, err := r.Recall(ctx, note)
	if err != nil {
		return err
	}
	// The id is the one that Send returned, which was asked for the old chat if there is one.
	reached := place{chat: change.Chat.ID}
	asked := reached
	if old, err := strconv.ParseInt(notes[note], 10, 64); err == nil {
		asked.chat = old
	}
	before, after := emojiOf(change.OldReaction), emojiOf(change.NewReaction)
	for _, emoji := range slices.Concat(before, after) {
		removed := !slices.Contains(after, emoji)
		if !removed && slices.Contains(before, emoji) {
			continue
		}
		err := channels.ObserverOf(r).Reacted(ctx, channels.Reaction{
			Key:  fmt.Sprintf("%d:reaction:%d:%d:%s", me.ID, change.Date, u.ID, emoji),
			From: senderOf(change.User), In: addressOf(change.Chat.ID, 0), Message: messageID(asked, reached, change.MessageID),
			Emoji: emoji, Removed: removed,
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func emojiOf(reactions []models.ReactionType) (all []string) {
	for _, reaction := range reactions {
		if reaction.ReactionTypeEmoji != nil {
			all = append(all, reaction.ReactionTypeEmoji.Emoji)
		} else {
			all = append(all, string(reaction.Type))
		}
	}
	return all
}

// stopCommand is what a draft's Stop button means. It names no user, but a private chat has its user's id and names.
func stopCommand(stop *models.MessageGenerationStopped, me *models.User) channels.Message {
	chat := stop.Chat
	return channels.Message{
		Key:  fmt.Sprintf("%d:%d:stop:%d", me.ID, chat.ID, stop.DraftID),
		From: senderOf(&models.User{ID: chat.ID, Username: chat.Username, FirstName: chat.FirstName, LastName: chat.LastName}),
		In:   addressOf(chat.ID, stop.MessageThreadID),
		Text: "/stop",
	}
}
