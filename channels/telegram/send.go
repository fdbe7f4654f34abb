package telegram

import (
	"context"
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
	var sent *models.Message
	reached, err := c.tryPlaces(asked, func(to place) error {
		return c.write(ctx, to.chat, m, func(ctx context.Context, text content) (err error) {
			params := &bot.SendMessageParams{
				ChatID: to.chat, MessageThreadID: to.thread,
				Text: text.text, ParseMode: text.mode, Entities: text.entities, ReplyMarkup: keyboard(m.Buttons),
				LinkPreviewOptions: noLinkPreview, DisableNotification: m.Silent,
			}
			if to.thread == asked.thread {
				params.ReplyParameters = c.quoting(m.ReplyTo, to.chat)
			}
			sent, err = c.sdk.SendMessage(ctx, params)
			return err
		})
	})
	if err != nil {
		return "", err
	}
	return messageID(asked, reached, sent.ID), nil
}

// Edit implements [channels.Editor].
func (c *Channel) Edit(ctx context.Context, id string, m channels.Outgoing) error {
	chat, number, err := locate(m.To, id)
	if err != nil {
		return err
	}
	err = c.write(ctx, chat, m, func(ctx context.Context, text content) error {
		_, err := c.sdk.EditMessageText(ctx, &bot.EditMessageTextParams{
			ChatID: chat, MessageID: number,
			Text: text.text, ParseMode: text.mode, Entities: text.entities, ReplyMarkup: keyboard(m.Buttons),
			LinkPreviewOptions: noLinkPreview,
		})
		return err
	})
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

// content is the text to send: a part's markup, or its plain form.
type content struct {
	text     string
	mode     models.ParseMode
	entities []models.MessageEntity
}

// write makes request with m's markup and, if that is refused, once with its plain text.
func (c *Channel) write(ctx context.Context, chat int64, m channels.Outgoing, request func(context.Context, content) error) error {
	try := func(text content) error {
		return c.call(ctx, chat, pace.Cost{InChat: true, Optional: m.Preview}, callTimeout, func(ctx context.Context) error {
			return request(ctx, text)
		})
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
