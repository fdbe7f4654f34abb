package telegram

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strconv"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/pace"
)

var noLinkPreview = &models.LinkPreviewOptions{IsDisabled: new(true)}

// Send implements [channels.Channel].
func (c *Channel) Send(ctx context.Context, m channels.Outgoing) (string, error) {
	asked, err := placeOf(m.To)
	if err != nil {
		return "", err
	}
	var number int
	reached, err := c.tryPlaces(asked, func(to place) error {
		var quoted *models.ReplyParameters
		if to.thread == asked.thread {
			quoted = c.quoting(m.ReplyTo, to.chat)
		}
		return c.write(ctx, to.chat, m, func(ctx context.Context, text content) (err error) {
			if text.rich != nil {
				number, err = c.api.writeRich(ctx, "sendRichMessage", richParams{
					Chat: to.chat, Thread: to.thread, Rich: text.rich, Silent: m.Silent, ReplyTo: quoted, Keyboard: keyboard(m.Buttons),
				})
				return err
			}
			sent, err := c.sdk.SendMessage(ctx, &bot.SendMessageParams{
				ChatID: to.chat, MessageThreadID: to.thread, ReplyParameters: quoted,
				Text: text.text, ParseMode: text.mode, Entities: text.entities, ReplyMarkup: keyboard(m.Buttons),
				LinkPreviewOptions: noLinkPreview, DisableNotification: m.Silent,
			})
			if err == nil {
				number = sent.ID
			}
			return err
		})
	})
	if err != nil {
		return "", err
	}
	return messageID(asked, reached, number), nil
}

// Edit implements [channels.Editor].
func (c *Channel) Edit(ctx context.Context, id string, m channels.Outgoing) error {
	chat, number, err := locate(m.To, id)
	if err != nil {
		return err
	}
	// Telegram can refuse edits for minutes while it takes new messages, so an answer does not wait for its preview.
	if throttled, fresh := c.throttledPreviews.Get(chat); fresh && throttled == number && !m.Preview {
		return cmp.Or(c.Delete(ctx, m.To, id), channels.ErrGone)
	}
	err = c.write(ctx, chat, m, func(ctx context.Context, text content) error {
		if text.rich != nil {
			_, err := c.api.writeRich(ctx, "editMessageText", richParams{Chat: chat, Message: number, Rich: text.rich, Keyboard: keyboard(m.Buttons)})
			return err
		}
		_, err := c.sdk.EditMessageText(ctx, &bot.EditMessageTextParams{
			ChatID: chat, MessageID: number,
			Text: text.text, ParseMode: text.mode, Entities: text.entities, ReplyMarkup: keyboard(m.Buttons),
			LinkPreviewOptions: noLinkPreview,
		})
		return err
	})
	if failure, ok := errors.AsType[*apiError](err); ok && m.Preview && failure.retryAfter > 0 {
		c.throttledPreviews.Put(chat, number, failure.retryAfter)
	}
	switch {
	case refused(err, "not modified"):
		return nil
	case refused(err, "to edit not found", "can't be edited", "no text in the message", "message_id_invalid"), migratedTo(err) != 0:
		return channels.ErrGone
	}
	return err
}

// Delete implements [channels.Editor].
func (c *Channel) Delete(ctx context.Context, in channels.Address, id string) error {
	chat, number, err := locate(in, id)
	if err != nil {
		return err
	}
	err = c.call(ctx, chat, pace.Cost{}, callTimeout, func(ctx context.Context) error {
		_, err := c.sdk.DeleteMessage(ctx, &bot.DeleteMessageParams{ChatID: chat, MessageID: number})
		return err
	})
	if refused(err, "to delete not found", "message_id_invalid") || migratedTo(err) != 0 {
		return nil
	}
	return err
}

// Typing implements [channels.Typist]. Like a preview, it fails at once if the
// rate limits are tight.
func (c *Channel) Typing(ctx context.Context, in channels.Address) error {
	asked, err := placeOf(in)
	if err != nil {
		return err
	}
	_, err = c.tryPlaces(asked, func(to place) error {
		return c.call(ctx, to.chat, pace.Cost{Optional: true}, quickTimeout, func(ctx context.Context) error {
			_, err := c.sdk.SendChatAction(ctx, &bot.SendChatActionParams{ChatID: to.chat, MessageThreadID: to.thread, Action: models.ChatActionTyping})
			return err
		})
	})
	return err
}

// content is the text to send: a part's rich form, its markup, or its plain form.
type content struct {
	rich     json.RawMessage
	text     string
	mode     models.ParseMode
	entities []models.MessageEntity
}

// write makes request with each form of m's part in turn, until one is not refused.
func (c *Channel) write(ctx context.Context, chat int64, m channels.Outgoing, request func(context.Context, content) error) error {
	try := func(text content) error {
		return c.call(ctx, chat, pace.Cost{InChat: true, Optional: m.Preview}, callTimeout, func(ctx context.Context) error {
			return request(ctx, text)
		})
	}
	if m.Part.Rich != "" && !m.Preview {
		err := try(content{rich: []byte(m.Part.Rich)})
		if !unavailable(err) || refused(err, "not modified") || migratedTo(err) != 0 {
			return err
		}
		c.log.Debug("Telegram refused a rich message, so its tables go in a fixed-width font", "error", err)
	}
	if m.Part.Markup != "" {
		err := try(content{text: m.Part.Markup, mode: models.ParseModeHTML})
		if !refused(err, "entities", "entity", "url") {
			return err
		}
		c.log.Warn("Telegram refused a message's markup, so it goes as plain text", "error", err)
	}
	return try(content{text: m.Part.Plain, entities: usernamesAsCode(m.Part.Plain)})
}

func (c *Channel) quoting(id string, chat int64) *models.ReplyParameters {
	number, err := strconv.Atoi(id)
	if err != nil || !c.replyToMessage && !isGroup(chat) {
		return nil
	}
	return &models.ReplyParameters{MessageID: number, AllowSendingWithoutReply: true}
}

// keyboard returns nil for no buttons, which on an edit removes those there were.
func keyboard(rows [][]channels.Button) models.ReplyMarkup {
	var markup models.InlineKeyboardMarkup
	for _, row := range rows {
		var buttons []models.InlineKeyboardButton
		for _, b := range row {
			buttons = append(buttons, models.InlineKeyboardButton{Text: b.Label, CallbackData: b.Data})
		}
		if buttons != nil {
			markup.InlineKeyboard = append(markup.InlineKeyboard, buttons)
		}
	}
	if markup.InlineKeyboard == nil {
		return nil
	}
	return &markup
}
