package telegram

import (
	"context"
	"errors"
	"hash/crc32"
	"strconv"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/pace"
)

// Draft implements [channels.Drafter]. Only private chats have drafts. Their Stop button sends /stop.
func (c *Channel) Draft(ctx context.Context, m channels.Outgoing) error {
	to, err := placeOf(m.To)
	if err != nil || isGroup(to.chat) {
		return errors.ErrUnsupported
	}
	id := crc32.ChecksumIEEE([]byte(m.Key))>>1 | 1 // never 0, and within 31 bits
	err = c.call(ctx, to.chat, pace.Cost{Optional: true}, quickTimeout, func(ctx context.Context) error {
		_, err := c.sdk.SendMessageDraft(ctx, &bot.SendMessageDraftParams{
			ChatID: to.chat, MessageThreadID: to.thread, DraftID: strconv.Itoa(int(id)),
			Text: m.Part.Markup, ParseMode: models.ParseModeHTML, CanStop: true,
		})
		return err
	})
	if unavailable(err) {
		return errors.ErrUnsupported
	}
	return err
}
