package matrix

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/ohmo-dev/ohmo/channels"
	"github.com/ohmo-dev/ohmo/channels/internal/pace"
	"github.com/ohmo-dev/ohmo/channels/internal/supervise"
	"github.com/ohmo-dev/ohmo/channels/matrix/internal/e2ee"
	"github.com/ohmo-dev/ohmo/internal/text/clip"
)

// allRooms is the one chat under which events are paced, since servers limit an account as a whole.
const allRooms = "all"

// Send implements [channels.Channel]. Buttons become reactions to tap, which the text explains.
func (c *Channel) Send(ctx context.Context, m channels.Outgoing) (string, error) {
	return c.deliver(ctx, m, func(place) (content, error) {
		message := textOf(m.Part, m.Silent)
		message.offer(m.Buttons)
		return message, nil
	})
}

// deliver posts the message that compose makes, unless an earlier try has.
func (c *Channel) deliver(ctx context.Context, m channels.Outgoing, compose func(place) (content, error)) (id string, err error) {
	err = c.paced(ctx, m.Preview, func() error {
		at, err := c.placeFor(ctx, m.To)
		if err != nil {
			return err
		}
		if at.encryption() != nil && !e2ee.Available {
			return permanent(e2ee.ErrUnavailable)
		}
		if id, err = c.findSent(ctx, at.id, m); id != "" || err != nil {
			return err
		}
		message, err := compose(at)
		if err != nil {
			return err
		}
		message.Key, message.Relation = m.Key, at.relation(m.ReplyTo)
		sent, err := c.post(ctx, at.room, message)
		if statusOf(err) == http.StatusBadRequest && message.Relation != (relation{}) { // The thread may be gone.
			message.Relation = relation{}
			sent, err = c.post(ctx, at.room, message)
		}
		if err == nil {
			id = messageID(at.id, sent)
			c.addReactions(ctx, at.id, sent, message.Choices)
		}
		return err
	})
	return id, err
}

// paced runs send when the limits allow, and notes any pause that the server asks for.
func (c *Channel) paced(ctx context.Context, optional bool, send func() error) error {
	cost := pace.Cost{Optional: optional}
	if err := c.limits.Admit(ctx, allRooms, cost); err != nil {
		return err
	}
	err := send()
	if statusOf(err) == http.StatusTooManyRequests {
		c.limits.Throttled(allRooms, cost, supervise.RetryAfter(err))
	}
	return err
}

// relation puts a message in its thread. In a group's main timeline, it quotes the message that is answered.
func (p place) relation(replyTo string) (r relation) {
	room, answered := splitID(replyTo)
	if room != p.id {
		answered = ""
	}
	if p.thread != "" {
		r.Type, r.Event, r.FallingBack, r.ReplyTo.Event = relThread, p.thread, true, cmp.Or(answered, p.thread)
	} else if p.group {
		r.ReplyTo.Event = answered
	}
	return r
}

// post sends a message, encrypted if the room is. The server drops a repeat of one with a key.
func (c *Channel) post(ctx context.Context, r *room, message content) (id string, err error) {
	kind, body := typeMessage, json.RawMessage(encode(message))
	if settings := r.encryption(); settings != nil {
		device, err := c.device(ctx)
		if err == nil {
			body, err = device.Encrypt(ctx, e2ee.Room{ID: r.id, Readers: r.readers(), Settings: settings}, kind, body)
		}
		if err != nil {
			return "", fmt.Errorf("cannot encrypt the message: %w", err)
		}
		kind = typeEncrypted
	}
	var sent event
	err = c.call(ctx, http.MethodPut, v3("rooms", r.id, "send", kind, transactionID(message.Key)), body, &sent)
	return sent.ID, err
}

func transactionID(key string) string {
	sum := sha256.Sum256([]byte(cmp.Or(key, rand.Text())))
	return hex.EncodeToString(sum[:16])
}

// Edit implements [channels.Editor]. A message that is to gain buttons is deleted, so that a new one takes its place and notifies.
func (c *Channel) Edit(ctx context.Context, id string, m channels.Outgoing) error {
	if len(m.Buttons) > 0 {
		return cmp.Or(c.Delete(ctx, m.To, id), channels.ErrGone)
	}
	return c.paced(ctx, m.Preview, func() error {
		room, original := splitID(id)
		at, err := c.placeFor(ctx, m.To)
		if err != nil {
			return err
		}
		if at.id != room {
			return channels.ErrGone
		}
		// A server takes an edit of a deleted message, which nobody would then see.
		if !m.Preview {
			if e, err := c.readEvent(ctx, room, original); err == nil && e.isRedacted() {
				return channels.ErrGone
			} else if err != nil && !isMissing(err) {
				return err
			}
		}
		next := textOf(m.Part, m.Silent && m.Preview)
		_, err = c.post(ctx, at.room, content{
			Kind: next.Kind, Body: "* " + clip.Line(next.Body, 500), Mentions: &mentions{},
			New: &next, Relation: relation{Type: relReplace, Event: original},
		})
		return err
	})
}

// Delete implements [channels.Editor].
func (c *Channel) Delete(ctx context.Context, _ channels.Address, id string) error {
	room, event := splitID(id)
	err := c.paced(ctx, false, func() error {
		return c.call(ctx, http.MethodPut, v3("rooms", room, "redact", event, transactionID(id)), struct{}{}, nil)
	})
	if isPermanent(err) {
		return nil
	}
	return err
}

// Typing implements [channels.Typist].
func (c *Channel) Typing(ctx context.Context, in channels.Address) error {
	room, _ := splitID(in.Chat)
	if room == "" {
		return nil
	}
	return c.call(ctx, http.MethodPut, v3("rooms", room, "typing", c.config.UserID), json.RawMessage(`{"typing":true,"timeout":5000}`), nil)
}
