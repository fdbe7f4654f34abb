package feishu

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strings"

	larkim "github.com/larksuite/oapi-sdk-go/v3/service/im/v1"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/pace"
)

// messageBody is a message in Feishu's form.
type messageBody struct{ kind, content, uuid string }

// Send implements [channels.Channel].
func (c *Channel) Send(ctx context.Context, m channels.Outgoing) (id string, err error) {
	defer func() { c.notePosted(id, m.To) }()
	if m.Preview && c.streams.available() {
		if id, err := c.openStream(ctx, m); !errors.Is(err, errNoStream) {
			return id, sendError(err)
		}
	}
	uuid := uuidOf(m.Key)
	// History does not show a uuid, so the card carries part of it.
	mark := "m" + uuid[:16]
	id, err = c.earlierCopy(ctx, m, func(e envelope) bool {
		return e.kind == "interactive" && strings.Contains(e.content, mark) || e.kind == "post" && e.read().text == m.Part.Plain
	})
	if id != "" || err != nil {
		return id, err
	}
	// Every form has the same uuid, so at most one of them arrives.
	for _, card := range cardsFor(m, mark) {
		id, err = c.deliver(ctx, m, messageBody{"interactive", encode(card), uuid})
		if !hasCode(err, codeBadCard, codeTooLong, codeBadParameter, codeTypeNotAllowed) {
			return id, sendError(err)
		}
		c.log.Warn("Feishu refused a card, so the message goes in a plainer form", "error", err)
	}
	id, err = c.deliver(ctx, m, messageBody{"post", postOf(m.Part.Plain), uuid})
	return id, sendError(err)
}

// uuidOf returns what Feishu drops repeats by, within its 50 characters.
func uuidOf(key string) string {
	sum := sha256.Sum256([]byte(cmp.Or(key, rand.Text())))
	return hex.EncodeToString(sum[:16])
}

// sendError marks an error as permanent if no later try can succeed.
func sendError(err error) error {
	if refused(err) {
		return permanent(err)
	}
	return err
}

// deliver is post, tried twice for a preview whose outcome is unknown. Nobody else
// tries a preview again, and one that did arrive would stay unfinished.
func (c *Channel) deliver(ctx context.Context, m channels.Outgoing, l messageBody) (string, error) {
	id, err := c.post(ctx, m, l)
	if m.Preview && outcomeUnknown(err) {
		m.Preview = false
		return c.post(ctx, m, l)
	}
	return id, err
}

// post puts l in m's thread or as its reply, and in the chat itself if the
// message that it would follow is gone.
func (c *Channel) post(ctx context.Context, m channels.Outgoing, l messageBody) (string, error) {
	if chatOf(m.To) == "" {
		return "", permanent(errors.New("the Feishu address names no chat and no user"))
	}
	var id *string
	cost := pace.Cost{InChat: true, Optional: m.Preview}
	if parent := cmp.Or(m.To.Thread, c.quoted(m)); parent != "" {
		err := c.call(ctx, m.To, cost, func(ctx context.Context) error {
			resp, err := c.im.Message.Reply(ctx, larkim.NewReplyMessageReqBuilder().MessageId(parent).Body(&larkim.ReplyMessageReqBody{
				MsgType: &l.kind, Content: &l.content, Uuid: &l.uuid, ReplyInThread: new(m.To.Thread != ""),
			}).Build())
			id = value(value(resp).Data).MessageId
			return err
		})
		if err == nil {
			return required(id)
		}
		if !messageGone(err) && !hasCode(err, codeNoThread, codeNoThreadsHere) {
			return "", err
		}
	}
	receiver, kind := chatOf(m.To), "chat_id"
	if strings.HasPrefix(receiver, "ou_") {
		kind = "open_id"
	}
	err := c.call(ctx, m.To, cost, func(ctx context.Context) error {
		resp, err := c.im.Message.Create(ctx, larkim.NewCreateMessageReqBuilder().ReceiveIdType(kind).Body(&larkim.CreateMessageReqBody{
			ReceiveId: &receiver, MsgType: &l.kind, Content: &l.content, Uuid: &l.uuid,
		}).Build())
		sent := value(value(resp).Data)
		if id = sent.MessageId; kind == "open_id" && sent.ChatId != nil {
			c.notePrivate(*sent.ChatId, receiver)
		}
		return err
	})
	if err != nil {
		return "", err
	}
	return required(id)
}

// quoted returns the message that m should quote, which in a private chat is none.
func (c *Channel) quoted(m channels.Outgoing) string {
	if _, private := c.privateChats.Get(m.To.Chat); private || m.To.Chat == "" || !strings.HasPrefix(m.ReplyTo, "om_") {
		return ""
	}
	return parseID(m.ReplyTo).message
}

func chatOf(to channels.Address) string { return cmp.Or(to.Chat, to.User) }

// resolve is chatOf, with a person's private chat in place of the person if it is known.
func (c *Channel) resolve(to channels.Address) string {
	if private, ok := c.privateChats.Get(chatOf(to)); ok {
		return private
	}
	return chatOf(to)
}

// Edit implements [channels.Editor].
func (c *Channel) Edit(ctx context.Context, id string, m channels.Outgoing) error {
	var err error
	if sent := parseID(id); sent.card != "" {
		err = c.editStream(ctx, sent, m)
	} else {
		err = c.rewrite(m, func(content string) error {
			return c.call(ctx, m.To, pace.Cost{InChat: true, Optional: m.Preview}, func(ctx context.Context) error {
				_, err := c.im.Message.Patch(ctx, larkim.NewPatchMessageReqBuilder().MessageId(sent.message).Body(&larkim.PatchMessageReqBody{Content: &content}).Build())
				return err
			})
		})
	}
	if refused(err) || lacksRights(err) {
		c.log.Warn("Feishu refused an edit", "error", err)
		return channels.ErrGone
	}
	return err
}

// rewrite calls write with each of m's cards, until one is not refused.
func (c *Channel) rewrite(m channels.Outgoing, write func(card string) error) (err error) {
	for _, card := range cardsFor(m, textElement) {
		if err = write(encode(card)); !refused(err) || messageGone(err) {
			break
		}
	}
	return err
}

// Delete implements [channels.Editor]. Feishu leaves a note that a message was recalled.
func (c *Channel) Delete(ctx context.Context, in channels.Address, id string) error {
	err := c.call(ctx, in, pace.Cost{}, func(ctx context.Context) error {
		_, err := c.im.Message.Delete(ctx, larkim.NewDeleteMessageReqBuilder().MessageId(parseID(id).message).Build())
		return err
	})
	switch {
	case messageGone(err):
		return nil
	case lacksRights(err):
		return permanent(err) // tidying up must not hold back the chat's answers
	}
	return sendError(err)
}

// Typing implements [channels.Typist]. Feishu has no such sign for bots, so the
// latest message there gets ReactEmoji. Unlike a reaction on arrival, this shows
// nothing in the private chat of a sender whom the receiver ignores.
func (c *Channel) Typing(ctx context.Context, in channels.Address) error {
	message, waiting := c.unmarked.Take(placeOf(in))
	if !waiting || c.cfg.ReactEmoji == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_, err := c.im.MessageReaction.Create(ctx, larkim.NewCreateMessageReactionReqBuilder().MessageId(message).
		Body(&larkim.CreateMessageReactionReqBody{ReactionType: &larkim.Emoji{EmojiType: &c.cfg.ReactEmoji}}).Build())
	return err
}

func placeOf(a channels.Address) string { return a.Chat + "/" + a.Thread }
